//! Turns a scheduled task into the code of one thread.
//!
//! There is one generator. A block takes a tile of rows (`grid`) and sweeps it in passes (`sweep`). A
//! thread's elements are chunks of the row (`span`), held in registers or looped over (`trips`), and
//! read from global memory (`memory`) or from a copy (`staged`, `tile_copy`). The graph is evaluated at each
//! (`element`), and the states are combined up a ladder: within the thread (`monoid`, `terms`), across a
//! warp (`shuffle`), and across the block and cluster (`exchange`). No step knows which reduction it serves.

mod builder;
mod columns;
mod element;
mod exchange;
mod grid;
mod memory;
mod monoid;
mod nested;
mod occupancy;
mod overlap;
mod peephole;
mod point;
mod repeat;
mod results;
mod shuffle;
mod sizes;
mod span;
mod staged;
mod sweep;
mod terms;
mod tile_copy;
mod trips;
mod words;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisId, AxisSet, Graph, NodeId, ReductionId};
use warpfold_ir::kernel::{Expr, Kernel, Value, Values};
use warpfold_ir::plan::{Dispatch, Launch};
use warpfold_ir::target::Target;
use warpfold_size::Size;

use crate::fuse::{Handover, Reach};
use crate::planner::Step;
use crate::schedule::{Geometry, Port, Problem, Schedule, SharedMemory};
use builder::{Builder, Mask};
use monoid::State;
use point::{Chunk, ChunkId, Point};

/// The characters of a program's name that its kernels carry.
const MAX_NAME: usize = 64;

/// Tells apart the ways in which chunks can lie in an operand.
type WidthKey = (Port, AxisSet, u32, Option<Vec<AxisId>>);

struct Lowering<'a> {
    problem: &'a Problem<'a>,
    graph: &'a Graph,
    handover: &'a Handover,
    schedule: Schedule,
    geometry: Geometry,
    memory: SharedMemory,
    peel: Option<span::Peel>,
    /// Whether heavy maths on rows in registers leaves an SM too few loads in flight.
    is_starved: bool,
    code: Builder,
    sizes: sizes::Sizes,
    thread: Size,
    /// The block's place in its cluster.
    rank: Size,
    chunks: PrimaryMap<ChunkId, Chunk>,

    // What has been computed so far. An entry may be from a loop that has since ended.
    values: FxHashMap<(NodeId, Point), Value>,
    results: FxHashMap<(ReductionId, Point), State>,
    pieces: FxHashMap<(NodeId, Point), Values>,
    loaded: FxHashMap<(Value, i32, u32, Mask), Values>,
    widths: FxHashMap<WidthKey, memory::Width>,
    nested_chunks: FxHashMap<ReductionId, Vec<ChunkId>>,

    // The tile that is being visited.
    copies: Vec<tile_copy::TileCopy>,
    column_states: Vec<State>,
    upcoming: Option<Size>,
    exchanges: exchange::Exchanges,
    /// What each exchange of a cluster sends to a block.
    mail_bytes: Vec<u32>,
    cluster_is_starting: bool,
    previous_may_run: bool,
}

pub(crate) fn launch(step: &Step) -> Launch {
    let (problem, schedule) = (step.problem, step.schedule);
    let mut lowering = Lowering::new(step);
    let group = lowering.begin();
    lowering.run_group(&group);

    let opening = lowering.cluster_opening();
    let Lowering { mut code, geometry, memory, is_starved, .. } = lowering;
    let mut kernel = Kernel {
        name: kernel_name(&problem.graph.name, step.index),
        body: [opening, code.finish()].concat(),
        parameters: code.parameters,
        types: code.types,
        threads: schedule.threads(),
        cluster: schedule.cluster(),
        resident_blocks: schedule.visits,
        precise: problem.setting.options.precise,
    };
    // Precise functions compute in f64, and would spill.
    if schedule.cluster() > 1 && is_starved && !kernel.precise {
        kernel.resident_blocks = Some(occupancy::resident_blocks(&kernel, problem.setting.target));
    }
    let dispatch = Dispatch {
        blocks: geometry.groups * i64::from(schedule.cluster()),
        max_shared_bytes: problem.bound(&memory.total) as u32,
        shared_bytes: memory.total,
        arguments: code.arguments,
    };
    Launch { kernel, dispatch }
}

impl<'a> Lowering<'a> {
    fn new(step: &Step<'a>) -> Lowering<'a> {
        let (problem, schedule) = (step.problem, step.schedule);
        let geometry = Geometry::of(problem, &schedule);
        let holds_rows =
            schedule.is_one_trip() && schedule.reach() == Reach::Rows && problem.passes.len() > 1;
        let mut lowering = Lowering {
            problem,
            graph: problem.graph,
            handover: step.handover,
            schedule,
            memory: SharedMemory::of(step.offered, problem, &schedule, &geometry),
            geometry,
            peel: None,
            is_starved: holds_rows && !problem.is_short() && problem.is_heavy(),

            code: Builder::default(),
            sizes: sizes::Sizes::new(problem.facts().clone(), problem.indexing.first_free_symbol()),
            thread: 0.into(),
            rank: 0.into(),
            chunks: PrimaryMap::new(),
            values: FxHashMap::default(),
            results: FxHashMap::default(),
            pieces: FxHashMap::default(),
            loaded: FxHashMap::default(),
            widths: FxHashMap::default(),
            nested_chunks: FxHashMap::default(),

            copies: Vec::new(),
            column_states: Vec::new(),
            upcoming: None,
            exchanges: exchange::Exchanges { at: 0.into(), mailbox: 0.into(), parity: 0.into() },
            previous_may_run: problem.setting.target.has_launch_overlap(),
            mail_bytes: Vec::new(),
            cluster_is_starting: schedule.cluster() > 1,
        };
        lowering.peel = lowering.plan_peel();
        lowering
    }

    /// Reads the thread's place, and gives the number of the block's cluster.
    fn begin(&mut self) -> Size {
        let cluster = i64::from(self.schedule.cluster());
        let [thread, block] = [Expr::Thread, Expr::Block].map(|register| self.code.define(register));
        self.thread = self.counter(thread, &i64::from(self.schedule.threads()).into());
        let block =
            self.counter(block, &(self.geometry.groups.maximum(1) * cluster).minimum(Target::MAX_BLOCKS));
        self.rank = self.bind(&block.modulo(cluster));
        self.bind(&block.floor_div(cluster))
    }
}

/// An identifier that a profiler's reader will recognise, whatever text the program is named with.
fn kernel_name(program: &str, launch: usize) -> String {
    let plain: String =
        program.chars().take(MAX_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!("warpfold_{plain}_{launch}")
}
