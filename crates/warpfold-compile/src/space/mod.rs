//! The legal schedules of a region. Nothing here knows which is best.
//!
//! A [`Problem`] groups a region's axes into dims. A [`Schedule`] gives each dim a tile, and says how blocks and loops
//! cover it. [`Problem::map`] is the one judge of a schedule, and what it works out on the way, the [`Mapping`], is what
//! the cost model prices and the tile builder follows. The space itself is the `seeds` and all that `steps` reach from
//! them, for the search, the tuner and the fuzzer alike.

/// Refuses a schedule, with the rule that it breaks.
macro_rules! require {
    ($condition:expr, $reason:literal) => {
        if !$condition {
            return Err($reason);
        }
    };
}

mod access;
mod cutoff;
mod dims;
mod fixed_order;
mod geometry;
mod grouping;
mod legality;
mod matrix;
mod nest;
mod network;
mod overlap;
mod problem;
mod products;
mod rblock;
mod relay;
mod ring;
mod scan;
mod schedule;
mod seeds;
mod steps;
mod tally;
mod team;
mod text;
mod window;

pub(crate) use access::{Access, Width};
pub(crate) use cutoff::Cutoff;
pub(crate) use dims::{Dim, Dims, MAX_DIMS, PerDim};
pub(crate) use geometry::{Count, Geometry, MAX_CHAIN};
pub(crate) use legality::{MAX_BUFFERS, Mapping};
pub(crate) use matrix::{CHAINED_STEPS, Contraction, STEP_ELEMENTS};
pub(crate) use nest::{Kind, Loop, Meeting, Nest, Round, Scope};
pub(crate) use network::{Network, Stage};
pub(crate) use overlap::SECTOR_BYTES;
pub(crate) use problem::{Fold, Problem};
pub(crate) use products::PRODUCTS_PER_CHAIN;
pub(crate) use rblock::{MAX_PERSISTENT_RBLOCK, RowBound};
pub(crate) use relay::{LAG_BYTES, TICKET_BYTES};
pub(crate) use ring::Ring;
pub(crate) use scan::Ladder;
pub use schedule::Schedule;
pub(crate) use schedule::{AHEAD_BYTES, Cover, Exchange, Prefetch, Staging, Tile};
pub(crate) use tally::Table;
pub(crate) use team::{Digit, Team};
pub use text::ParseScheduleError;
pub(crate) use window::{Extent, Window};
