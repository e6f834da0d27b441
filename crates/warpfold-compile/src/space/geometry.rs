//! How a schedule divides the dims among blocks. The same formulas give the cost model numbers, and the host the sizes
//! that it evaluates at each launch.

use warpfold_size::Size;

use super::{Cover, PerDim, Problem, Schedule};

/// No thread combines more states than this one after another, which bounds a sum's rounding error.
pub(crate) const MAX_CHAIN: i64 = 256;
/// A cluster's shares of the contiguous dim are whole multiples of this many vectors, so that each starts on a line.
const SHARE_GRAIN: u32 = 8;

/// A number that is never negative, known now or only at a call.
pub(crate) trait Count: Clone + From<i64> {
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn over(&self, other: &Self) -> Self;
    fn ceil_over(&self, other: &Self) -> Self;
    fn at_least(&self, other: i64) -> Self;
    fn at_most(&self, other: i64) -> Self;

    fn rounded_up(&self, grain: i64) -> Self {
        self.ceil_over(&grain.into()).times(&grain.into())
    }
}

impl Count for i64 {
    fn plus(&self, other: &i64) -> i64 {
        self.saturating_add(*other)
    }

    fn times(&self, other: &i64) -> i64 {
        self.saturating_mul(*other)
    }

    fn over(&self, other: &i64) -> i64 {
        self / other
    }

    fn ceil_over(&self, other: &i64) -> i64 {
        (*self as u64).div_ceil(*other as u64) as i64
    }

    fn at_least(&self, other: i64) -> i64 {
        other.max(*self)
    }

    fn at_most(&self, other: i64) -> i64 {
        other.min(*self)
    }
}

impl Count for Size {
    fn plus(&self, other: &Size) -> Size {
        self + other
    }

    fn times(&self, other: &Size) -> Size {
        self * other
    }

    fn over(&self, other: &Size) -> Size {
        self.floor_div(other)
    }

    fn ceil_over(&self, other: &Size) -> Size {
        self.ceil_div(other)
    }

    fn at_least(&self, other: i64) -> Size {
        self.maximum(other)
    }

    fn at_most(&self, other: i64) -> Size {
        self.minimum(other)
    }
}

pub(crate) struct Geometry<T> {
    pub lengths: PerDim<T>,
    pub blocks: PerDim<T>,
    /// The most elements that one block takes.
    pub shares: PerDim<T>,
}

impl<T: Count> Geometry<T> {
    pub fn of(problem: &Problem, schedule: &Schedule, length: impl Fn(usize) -> T) -> Geometry<T> {
        let ones = || std::array::from_fn(|_| T::from(1));
        let mut it = Geometry { lengths: ones(), blocks: ones(), shares: ones() };
        // Even an empty reduction leaves one part.
        let some =
            |dim: usize, blocks: T| if problem.dims[dim].is_split { blocks.at_least(1) } else { blocks };
        for (dim, tile) in schedule.tiles().iter().enumerate() {
            let (length, extent) = (length(dim), T::from(tile.extent().into()));
            (it.blocks[dim], it.shares[dim]) = match tile.cover {
                Cover::Grid => (some(dim, length.ceil_over(&i64::from(tile.step()).into())), extent),
                _ if tile.relay > 0 => {
                    let share = extent.times(&i64::from(tile.relay).into());
                    (length.ceil_over(&share).at_least(1), share)
                }
                _ if tile.cluster == 1 => (1.into(), length.clone()),
                _ => {
                    let (blocks, grain) =
                        (i64::from(tile.cluster), i64::from(share_grain(problem, schedule, dim)));
                    (blocks.into(), length.ceil_over(&(grain * blocks).into()).times(&grain.into()))
                }
            };
            it.lengths[dim] = length;
        }
        if let Some(dim) = schedule.resident_dim() {
            let extent = T::from(schedule.tiles[dim].extent().into());
            let wanted =
                T::from(resident_blocks(problem, schedule)).over(&it.all_blocks().at_least(1)).at_least(1);
            let tiles = it.lengths[dim].ceil_over(&extent);
            let trips = tiles.ceil_over(&wanted).at_least(1).at_most(MAX_CHAIN);
            (it.blocks[dim], it.shares[dim]) = (some(dim, tiles.ceil_over(&trips)), trips.times(&extent));
        }
        it
    }

    pub fn all_blocks(&self) -> T {
        self.blocks.iter().fold(1.into(), |all: T, blocks| all.times(blocks))
    }

    /// The parts that a split leaves.
    pub fn parts(&self, problem: &Problem, schedule: &Schedule) -> T {
        problem.parted_dims(schedule).iter().fold(1.into(), |parts: T, dim| parts.times(&self.blocks[dim]))
    }
}

impl Geometry<i64> {
    /// What one block loads of the large operands, and at least 1.
    pub fn loaded_bytes(&self, problem: &Problem) -> f64 {
        let loads = problem.accesses.iter().filter(|it| it.is_large && !it.is_store());
        let bytes = loads.map(|it| {
            it.dims.iter().map(|dim| self.shares[dim].min(self.lengths[dim]) as f64).product::<f64>()
                * f64::from(it.element_bytes)
        });
        bytes.sum::<f64>().max(1.0)
    }
}

impl Geometry<Size> {
    /// Simplified, and with the bound on a resident dim's blocks in plain sight of the prover.
    pub fn of_call(problem: &Problem, schedule: &Schedule) -> Geometry<Size> {
        let (mut it, facts) = (
            Geometry::of(problem, schedule, |dim| problem.dims[dim].length.clone()),
            &problem.analysis.indexing.facts,
        );
        if let Some(dim) = schedule.resident_dim() {
            let least = Geometry::<i64>::of(problem, schedule, |dim| problem.dims[dim].least);
            let others = (0..problem.dims.len())
                .filter(|&other| other != dim)
                .fold(1, |all, other| least.blocks[other].times(&all));
            let of_longest_chains =
                problem.dims[dim].most / (MAX_CHAIN * i64::from(schedule.tiles[dim].extent())) + 1;
            it.blocks[dim] = it.blocks[dim]
                .minimum(of_longest_chains.max(resident_blocks(problem, schedule) / others.max(1)));
        }
        it.blocks.iter_mut().chain(&mut it.shares).for_each(|size| *size = facts.simplify(size));
        it
    }
}

/// The elements that a cluster's shares of a dim are multiples of.
pub(super) fn share_grain(problem: &Problem, schedule: &Schedule, dim: usize) -> u32 {
    let is_contiguous = problem.fixed_order(dim).map_or(dim == 0, |it| it.is_innermost);
    schedule.tiles[dim].vector * if is_contiguous { SHARE_GRAIN } else { 1 }
}

fn resident_blocks(problem: &Problem, schedule: &Schedule) -> i64 {
    let per_sm =
        schedule.tiles().iter().map(|tile| if let Cover::Resident(blocks) = tile.cover { blocks } else { 0 });
    i64::from(problem.setting().target.sm_count) * i64::from(per_sm.sum::<u32>())
}
