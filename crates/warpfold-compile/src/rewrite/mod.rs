//! Rewrites of the graph's arithmetic. Each is made once, so that a value has the same bits wherever it is used.

mod arithmetic;
mod centred;
mod division;
mod guards;
mod monotone;
mod narrowing;
mod nibbles;
mod online;
mod sums;
mod weighted;

pub(crate) use arithmetic::{fuse_multiply_adds, order_operands};
pub(crate) use centred::merge_centred_sums;
pub(crate) use division::{share_exact_reciprocals, use_fast_division};
pub(crate) use guards::{Limit, guard_loads};
pub(crate) use monotone::hoist_rising_functions;
pub(crate) use narrowing::narrow_running_sums;
pub(crate) use nibbles::pairs_as_bytes;
pub(crate) use online::{merge_max_and_sum_of_exp, plain_reduction, scaled_exponentials};
pub(crate) use sums::HELD_ROW;
pub(crate) use weighted::merge_weighted_sums;
