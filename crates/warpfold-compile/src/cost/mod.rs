//! Says how long a legal schedule takes, without building it.
//!
//! A schedule's [`Demand`] is counted in closed form: the bytes that cross each level of memory (`traffic`), a thread's
//! instructions on each pipe and its waits (`thread`, `access`), and its `registers`. A GPU's [`Rates`] turn that into an
//! [`Estimate`]. No constant here names a shape or an op of the language's library.

mod access;
mod estimate;
mod fit;
mod footprint;
mod grain;
mod matrix;
mod monoid;
mod pipes;
mod profile;
mod ranking;
mod rates;
mod registers;
mod scan;
mod thread;
mod traffic;

use std::cell::RefCell;
use std::rc::Rc;

use warpfold_ir::kernel::WARP;
use warpfold_ir::target::Target;

pub use estimate::{Demand, Estimate};
pub use fit::{Measured, fit, regret};
pub use rates::{ParseRatesError, Rates};

use crate::space::{Access, Dims, Geometry, Mapping, Problem};
use monoid::MonoidCost;
use profile::Profile;
use thread::Thread;
use traffic::Operands;

/// The shared memory that the driver keeps for itself in each block.
const RESERVED_SHARED_BYTES: i64 = 1024;
/// A warp is given registers in multiples of this many a thread, from one of an SM's four files.
const REGISTER_GRAIN: u32 = 8;
const REGISTER_FILES: u32 = 4;

/// Copies of so many bytes keep an SM's share of DRAM busy.
const BYTES_UNDER_WAY: f64 = (32 << 10) as f64;

/// The share that is taken to be live of a row whose length is data, and of the elements that a test picks.
pub(crate) const LIVE_SHARE: f64 = 0.25;

/// The cost model of one problem.
pub(crate) struct Model {
    pub problem: Problem,
    /// In the order of the problem's folds.
    folds: Vec<MonoidCost>,
    /// For each of the variant's samples.
    operands: Vec<Operands>,
    profiles: RefCell<Vec<Rc<Profile>>>,
}

impl Model {
    pub fn new(problem: Problem) -> Model {
        let folds = problem.folds.iter().map(|&(id, _)| MonoidCost::of(&problem, id)).collect();
        let operands = (0..problem.setting().variant.samples.len())
            .map(|sample| Operands::of(&problem, sample))
            .collect();
        Model { problem, folds, operands, profiles: RefCell::default() }
    }

    /// What a mapping demands at each of the variant's samples.
    pub fn demands<'a>(
        &'a self,
        mapping: &'a Mapping,
        rates: &'a Rates,
    ) -> impl Iterator<Item = Demand> + 'a {
        let (problem, target) = (&self.problem, &self.problem.setting().target);
        let thread = Thread::of(self, mapping, &self.profile(mapping));
        let is_pipelined = is_pipelined(problem, mapping);
        let is_tiled = is_pipelined && problem.pairs.is_some();
        self.operands.iter().enumerate().map(move |(sample, operands)| {
            let geometry = Geometry::of(problem, &mapping.schedule, |dim| problem.dims[dim].samples[sample]);
            let shared_bytes = mapping.shared_bytes(problem, &geometry);
            let resident =
                |registers: u32| f64::from(resident_blocks(target, mapping.threads, registers, shared_bytes));
            let buffers = f64::from(mapping.windows.iter().map(|it| it.buffers).max().unwrap_or(1));
            let each_trip = shared_bytes as f64 / buffers * resident(thread.registers.likely);
            let mut demand = Demand {
                sms: target.sm_count.into(),
                blocks: geometry.blocks.iter().map(|&blocks| blocks as f64).product(),
                warps: (mapping.threads / WARP).into(),
                cluster: mapping.cluster.into(),
                launches: if mapping.board_dim().is_some() || problem.cleared().next().is_some() {
                    2.0
                } else {
                    1.0
                },
                registers: thread.registers.likely,
                spilled: thread.registers.spilled.into(),
                resident: resident(thread.registers.likely),
                fewest: resident(thread.registers.most),
                shared_share: shared_bytes as f64 / f64::from(target.max_shared_bytes),
                takes_turns: mapping.schedule.resident_dim().is_some(),
                is_pipelined,
                is_tiled,
                is_uncapped: self.has_loose_registers(mapping) && mapping.schedule.resident == 0,
                spare_buffers: (buffers - 1.0 - (BYTES_UNDER_WAY / each_trip).ceil()).max(0.0),
                is_staged: !mapping.windows.is_empty(),
                is_doubtful: self.operands.len() > 1
                    && mapping.windows.iter().all(|it| {
                        it.trip.is_none()
                            && !problem.accesses[it.access].is_store()
                            && thread.sites.iter().filter(|site| site.0 == it.access).count() == 1
                    })
                    && !mapping.windows.is_empty(),
                live: (!thread.stopping.is_empty()).then_some(operands.live),
                is_sliced: !mapping.windows.is_empty() && is_sliced(mapping),
                is_bunched: is_bunched(mapping, &geometry, thread.stopping),
                ..Demand::default()
            };
            let warm_share = operands.add_traffic(problem, mapping, &geometry, &thread, rates, &mut demand);
            thread.add_work(mapping, &geometry, warm_share, &mut demand);
            demand
        })
    }

    /// Whether the driver's compiler trades speed for registers over a wide range, as it does for a sum over pairs that reads
    /// windows or uses the tensor cores. It then takes all that a cap allows.
    fn has_loose_registers(&self, mapping: &Mapping) -> bool {
        mapping.schedule.has_mma || (self.problem.pairs.is_some() && !mapping.windows.is_empty())
    }

    fn profile(&self, mapping: &Mapping) -> Rc<Profile> {
        let mut profiles = self.profiles.borrow_mut();
        let known = profiles.iter().position(|known| known.serves(mapping)).unwrap_or_else(|| {
            profiles.push(Rc::new(Profile::of(&self.problem, mapping)));
            profiles.len() - 1
        });
        profiles[known].clone()
    }
}

/// A partner's copies do not hide the wait for a large operand that a loop loads directly.
fn is_pipelined(problem: &Problem, mapping: &Mapping) -> bool {
    let is_awaited = |(number, it): (usize, &Access)| {
        it.is_large
            && !it.is_store()
            && mapping.window_of(number).is_none()
            && it.dims.intersects(mapping.looped)
    };
    let mut ahead = mapping.windows.iter().filter(|window| window.buffers > 1);
    mapping.cluster == 1
        && ahead.any(|window| {
            problem.accesses[window.access].is_large || !problem.accesses.iter().enumerate().any(is_awaited)
        })
}

fn is_sliced(mapping: &Mapping) -> bool {
    let mut tiles = mapping.schedule.lane_order().map(|dim| mapping.schedule.tiles[dim]);
    tiles.next().is_some_and(|row| row.cluster > 1) && tiles.any(|tile| tile.lanes > 1)
}

fn is_bunched(mapping: &Mapping, geometry: &Geometry<i64>, stopping: Dims) -> bool {
    let is_shared_out = |&dim: &usize| geometry.blocks[dim] > 1 && !mapping.schedule.tiles[dim].is_shared();
    mapping.schedule.block_order().filter(is_shared_out).skip(1).any(|dim| stopping.contains(dim))
}

fn resident_blocks(target: &Target, threads: u32, registers: u32, shared_bytes: i64) -> u32 {
    let per_file =
        Target::REGISTERS_PER_SM / REGISTER_FILES / (registers.next_multiple_of(REGISTER_GRAIN) * WARP);
    let by_memory =
        (i64::from(target.max_shared_bytes) + RESERVED_SHARED_BYTES) / (shared_bytes + RESERVED_SHARED_BYTES);
    (per_file * REGISTER_FILES * WARP / threads)
        .min(target.threads_per_sm / threads)
        .min(target.blocks_per_sm())
        .min(by_memory as u32)
        .max(1)
}
