//! The language: handles whose methods record a graph.
//!
//! While [`crate::Program::build`] runs its closure, the thread holds a [`draft::Draft`], and each method
//! of a handle is one step on it. That keeps the handles `Copy` and free of lifetimes. A handle carries its
//! draft's id, so it is refused anywhere else. After the first mistake every step does nothing.

mod axis;
mod builder;
mod by_key;
mod cast;
mod compaction;
mod draft;
mod finish;
mod gradient;
mod indexing;
mod length;
mod limits;
mod lists;
mod maths;
mod mistake;
mod monoid;
mod named;
mod operators;
mod own_segments;
mod pairs;
mod promotion;
mod ragged;
mod random;
mod ranking;
mod recording;
mod reductions;
mod scans;
mod sharding;
mod sorting;
mod split;
mod summary;
#[cfg(test)]
mod tests;
mod value;
mod writes;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/language.md")]
struct LanguageReference;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/tutorial.md")]
struct Tutorial;

pub use axis::Axis;
pub use builder::{Builder, InOut};
pub(crate) use gradient::Adjoint;
pub(crate) use mistake::{Mistake, Name};
pub use monoid::{Monoid, Tile};
pub use random::Random;
pub(crate) use recording::{as_one_step, record, report};
pub use scans::Along;
pub use value::Val;
