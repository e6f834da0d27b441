//! Internal to warpfold: the data that passes between its stages. Use the `warpfold` crate.
//!
//! A [`graph::Graph`] says what is computed. The compiler turns it into a [`plan::Plan`] for a
//! [`target::Target`], and each launch of a plan runs one [`kernel::Kernel`].

#![forbid(unsafe_code)]

pub mod graph;
pub mod kernel;
pub mod plan;
pub mod scalar;
mod shown;
pub mod target;

pub use cranelift_entity::EntityRef;
pub use shown::Shown;

/// An IR broke one of its own rules, which is always a bug in warpfold.
#[derive(Clone, Debug, thiserror::Error)]
#[error("malformed IR: {0}")]
pub struct VerifyError(pub String);

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);
        const _: () = {
            use cranelift_entity::entity_impl;
            entity_impl!($name, $prefix);
        };
    };
}
pub(crate) use handle;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::VerifyError(format!($($message)*)));
        }
    };
}
pub(crate) use ensure;
