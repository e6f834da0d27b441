//! Turns a tile program into the code of one thread, an op at a time. It decides nothing.
//!
//! A tile value becomes a register for each of the thread's elements. `place` says which those are, `memory` and `copy`
//! move them, and `fold` combines them up a ladder: within the thread (`monoid`, `terms`), across a warp (`shuffle`), and
//! across the block and cluster (`exchange`). No step knows which reduction it serves.

mod board;
mod builder;
mod chain;
mod clearing;
mod copy;
mod exchange;
mod exponential;
mod field;
mod fold;
mod loops;
mod map;
mod matrix;
mod memory;
mod monoid;
mod network;
mod order;
mod pages;
mod peephole;
mod place;
mod relay;
mod repeat;
mod ring;
mod scan;
mod shuffle;
mod sizes;
mod tally;
mod terms;
mod window;
mod words;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use warpfold_ir::graph::NodeId;
use warpfold_ir::kernel::{Expr, Inst, Kernel, Value};
use warpfold_ir::plan::{Dispatch, Launch};
use warpfold_ir::scalar::Type;
use warpfold_ir::target::Target;
use warpfold_size::Size;

use crate::space::{Mapping, Problem};
use crate::tile::{self, Level, Op, Program};
use board::Board;
use place::{Place, Point};
use relay::Relay;
use repeat::Range;
use sizes::Code;

/// The characters of a program's name that its kernels carry.
const MAX_NAME: usize = 64;

struct Lowering<'a> {
    program: &'a Program<'a>,
    problem: &'a Problem,
    mapping: &'a Mapping,
    code: Code<'a>,
    place: Place,
    /// For each tile value, the thread's elements.
    values: SecondaryMap<tile::Value, Vec<Value>>,
    /// The values of the nodes that monoids read from outside.
    captured: FxHashMap<NodeId, Value>,
    /// What each mailbox is sent.
    mail_bytes: Vec<u32>,
    board: Option<Board>,
    relay: Relay,
}

/// The launches of a plan's step. `scratch` has the bytes of the plan's scratch tensors, and gains those that they add.
pub(crate) fn launches(program: &Program, step: usize, scratch: &mut Vec<Size>) -> Vec<Launch> {
    let board = program.mapping.board_dim().map(|dim| Board::new(program, dim, scratch));
    let mut cleared: Vec<(usize, Size)> = board.iter().map(Board::cleared).collect();
    for number in program.problem.cleared().map(|tensor| program.problem.graph().scratch_number(tensor)) {
        scratch[number] = scratch[number].ceil_div(clearing::VECTOR_BYTES) * clearing::VECTOR_BYTES;
        cleared.push((number, scratch[number].clone()));
    }
    let clearing = (!cleared.is_empty()).then(|| clearing::launch(program, step, &cleared));
    clearing.into_iter().chain([launch(program, step, board)]).collect()
}

fn resident_blocks(program: &Program) -> Option<u32> {
    let schedule = &program.mapping.schedule;
    // Staged loads are in flight without threads to wait for them, so a further block is not worth a spill. Nor is it
    // where blocks come a cluster at a time.
    let keeps_registers =
        (schedule.staging.loads || schedule.staging.partners || program.mapping.cluster > 1)
            && program.problem.setting().target.spills_for_occupancy();
    Some(u32::from(schedule.resident).max(keeps_registers.into())).filter(|&blocks| blocks > 0)
}

fn launch(program: &Program, step: usize, board: Option<Board>) -> Launch {
    let (problem, mapping) = (program.problem, program.mapping);
    let mut lowering = Lowering {
        program,
        problem,
        mapping,
        code: Code::new(&problem.analysis.indexing),
        place: Place::default(),
        values: SecondaryMap::new(),
        captured: FxHashMap::default(),
        mail_bytes: vec![4; program.mailboxes as usize],
        board,
        relay: Relay::default(),
    };
    let blocks = lowering.grid();
    let opening = [Inst::OpenMailboxes(lowering.mail_bytes), Inst::ClusterArrive { release: false }];
    let most_shared_bytes = mapping.most_shared_bytes.min(lowering.code.bound(&program.shared_bytes));
    let mut code = lowering.code.builder;
    let kernel = Kernel {
        name: kernel_name(&problem.graph().name, step),
        body: opening.into_iter().filter(|_| mapping.cluster > 1).chain(code.finish()).collect(),
        parameters: code.parameters,
        types: code.types,
        threads: mapping.threads,
        cluster: mapping.cluster,
        resident_blocks: resident_blocks(program),
        precise: problem.setting().options.precise,
    };
    let dispatch = Dispatch {
        blocks,
        max_shared_bytes: most_shared_bytes as u32,
        shared_bytes: program.shared_bytes.clone(),
        arguments: code.arguments,
    };
    Launch { kernel, dispatch, step }
}

impl Lowering<'_> {
    /// Runs the body for each of the block's tiles, and gives the blocks of the grid.
    fn grid(&mut self) -> Size {
        let (program, tiles) = (
            self.program,
            self.code.facts.simplify(&(self.program.geometry.all_blocks() + &self.program.lag)),
        );
        let blocks = if program.revisits { tiles.minimum(Target::MAX_BLOCKS) } else { tiles.clone() };
        let [thread, block] = [Expr::Thread, Expr::Block].map(|register| self.code.define(register));
        self.place.thread = self.code.counter(thread, &i64::from(self.mapping.threads).into());
        let block = self.code.counter(block, &blocks.minimum(Target::MAX_BLOCKS));
        if !program.revisits {
            self.visit(&block);
            return blocks;
        }
        if self.problem.setting().target.has_launch_overlap() {
            self.code.push(Inst::AwaitPrevious);
        }
        let range = Range { start: block, end: tiles.clone(), step: blocks.maximum(1) };
        self.repeat(&range, Vec::new(), |this, tile, nothing| {
            let tile = this.code.size(tile, Type::I64);
            let tile = this.code.counter(tile, &tiles);
            this.visit(&tile);
            nothing
        });
        blocks
    }

    fn visit(&mut self, tile: &Size) {
        // With a board it is the ticket that gives a block its tiles.
        if self.board.is_none() {
            self.enter(tile);
        }
        self.body(&self.program.body);
    }

    fn body(&mut self, body: &[Op]) {
        let has_copies = self.problem.setting().target.has_async_copy();
        for op in body {
            match op {
                Op::Map { value, node, operands } => self.map(*value, *node, operands),
                Op::Load { value, access, indices, window } => self.load(*value, *access, indices, *window),
                Op::Store { value, access, indices, window } => self.store(*value, *access, indices, *window),
                Op::Pack { value, index, ring } => self.store_through(*ring, *value, *index),
                Op::Fold { level: Level::Thread, fold, jobs } => {
                    jobs.iter().for_each(|job| self.fold_elements(*fold, job))
                }
                Op::Fold { fold, jobs, .. } => self.fold_lanes(*fold, jobs),
                Op::Contract { contraction, job } => self.contract(contraction, job),
                Op::Exchange { fold, jobs, room } => self.exchange(*fold, jobs, *room),
                Op::Combine { job, later } => self.combine(job, later),
                Op::Scan(it) => self.scan(it),
                Op::Sort { fold, job, room } => self.sort(*fold, job, *room),
                Op::Clear(table) => self.clear(*table),
                Op::Tally { table, key, value } => self.tally(*table, *key, *value),
                Op::Count { table, job } => self.count_bins(*table, job),
                Op::Loop(it) => self.run_loop(it),
                Op::Ticket => self.take_ticket(),
                Op::Pass(it) => self.run_pass(it),
                Op::Post { fold, jobs, at } => self.post(*fold, jobs, *at),
                Op::Signal => self.signal(),
                Op::AwaitBand => self.await_band(),
                Op::Collect { fold, jobs, at } => self.collect(*fold, jobs, *at),
                Op::Stage { window, trip } => self.copy(*window, *trip),
                Op::Commit | Op::Await(_) if !has_copies => {}
                Op::Commit => self.code.push(Inst::CommitCopies),
                Op::Await(pending) => self.code.push(Inst::AwaitCopies(*pending)),
                Op::Unstage(window) => self.copy(*window, tile::Trip::Ahead(0)),
                Op::Prefetch { window, trip, later } => self.prefetch(window, *trip, *later),
                Op::Fence if self.mapping.cluster > 1 => {
                    self.code.push(Inst::ClusterArrive { release: true });
                    self.code.push(Inst::ClusterWait);
                }
                Op::Barrier | Op::Fence => self.code.push(Inst::Barrier),
                Op::AwaitCluster => self.code.push(Inst::ClusterWait),
                Op::AwaitPrevious => self.code.push(Inst::AwaitPrevious),
                Op::AdmitNext => self.code.push(Inst::AdmitNext),
            }
        }
    }

    fn element(&self, value: tile::Value, point: &Point) -> Value {
        self.values[value][self.place.index(self.program.shapes[value].dims, point)]
    }
}

/// An identifier that a profiler's reader will recognise, whatever text the program is named with.
fn kernel_name(program: &str, launch: usize) -> String {
    let plain: String =
        program.chars().take(MAX_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!("warpfold_{plain}_{launch}")
}
