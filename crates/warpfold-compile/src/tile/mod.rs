//! Tile IR: what one block does, in values that each hold a whole tile.
//!
//! A value has a type and some dims. The mapping gives each dim its digits over element, repeat, lane and block, and
//! those are the layout of every value that has the dim. A value is the same in all the threads that differ only along
//! dims that it lacks. `build` follows the nest, and the passes then add the copies, the waits and the shared memory.

mod build;
mod copies;
mod memory;
mod overlap;
mod print;
mod verify;
mod waits;

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use warpfold_ir::graph::{NodeId, ReductionId};
use warpfold_ir::scalar::Type;
use warpfold_ir::target::Target;
use warpfold_size::Size;

use crate::space::{
    Contraction, Dims, Fold, Geometry, Kind, Ladder, Mapping, Meeting, Problem, Ring, Table, Window,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value(u32);
entity_impl!(Value, "t");

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub ty: Type,
    pub dims: Dims,
    /// For a reduction's state, how far it has been combined.
    pub level: Level,
}

/// Who has the same state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Thread,
    Warp,
    /// The whole block, or cluster. So has any value that is no state.
    Team,
}

pub(crate) struct Program<'a> {
    pub problem: &'a Problem,
    pub mapping: &'a Mapping,
    pub geometry: Geometry<Size>,
    /// The tiles by which a relay's second pass follows the first, or zero.
    pub lag: Size,
    pub shapes: PrimaryMap<Value, Shape>,
    pub body: Vec<Op>,
    /// Whether there may be more tiles than a grid has blocks, so that each block runs the body for several.
    pub revisits: bool,
    /// Where each of the mapping's windows starts in shared memory.
    pub windows_at: Vec<Size>,
    pub mailboxes: u32,
    pub shared_bytes: Size,
}

/// A monoid applied to some values, one for each component.
pub(crate) struct Job {
    pub reduction: ReductionId,
    /// The values of the nodes that the monoid captures.
    pub captured: Values,
    pub inputs: Values,
    pub outputs: Values,
}

/// Where an exchange goes in shared memory.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    pub at: i64,
    pub bytes: i64,
    pub mailbox: u32,
    /// If set, it has two sets of memory and mailboxes, and the trips along this dim use them in turn.
    pub turns: Option<usize>,
}

/// Which trip of its loop a window is copied for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Trip {
    Number(u32),
    /// This many after the current one.
    Ahead(u32),
}

/// Which part of a block's share a loop covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Range {
    All,
    /// The trips that need no masks, and then the one that is left.
    Whole,
    Tail,
    /// The ends of a peeled row, in one trip.
    Edges,
}

pub(crate) struct Loop {
    pub dim: usize,
    pub range: Range,
    /// Whether all the block's threads make the same trips.
    pub is_uniform: bool,
    /// If set, it makes no trip that starts at or past this value over this number.
    pub cutoff: Option<(Value, i64)>,
    pub body: Vec<Op>,
    /// Each combines the states that the trips find.
    pub carried: Vec<Job>,
    /// Likewise for the totals of the body's scans. Each trip is given what came before it, as their outputs.
    pub running: Vec<Job>,
}

/// The prefixes of a job's elements.
pub(crate) struct Scan {
    pub fold: Fold,
    pub job: Job,
    /// In a loop along its dim: the state of the trips before, and that of this trip's elements.
    pub before: Values,
    pub total: Values,
    pub room: Room,
    /// In a chain, where its words start in a tile's part of the board.
    pub at: i64,
}

/// One of a relay's two passes, which the block runs if its ticket gives it a tile for that.
pub(crate) struct Pass {
    pub is_second: bool,
    /// The accesses that touch what the launch will not read again.
    pub streamed: Vec<usize>,
    pub body: Vec<Op>,
}

pub(crate) enum Op {
    /// A node of the graph, at each element.
    Map {
        value: Value,
        node: NodeId,
        operands: Values,
    },
    /// `indices` are the operand's checked ones, and then its guard if it has one.
    Load {
        value: Value,
        access: usize,
        indices: Values,
        window: Option<usize>,
    },
    Store {
        value: Value,
        access: usize,
        indices: Values,
        window: Option<usize>,
    },
    /// A store of a compaction, with a barrier inside.
    Pack {
        value: Value,
        index: Value,
        ring: Ring,
    },
    /// Combines elements within each thread, or states within each warp.
    Fold {
        level: Level,
        fold: Fold,
        jobs: Vec<Job>,
    },
    /// As a fold within each thread, of the products of a job's two inputs. The whole warp takes part.
    Contract {
        contraction: Contraction,
        job: Job,
    },
    /// Combines states between warps, and between a cluster's blocks.
    Exchange {
        fold: Fold,
        jobs: Vec<Job>,
        room: Room,
    },
    /// Combines a job's states with later ones.
    Combine {
        job: Job,
        later: Values,
    },
    Scan(Scan),
    /// Sorts a job's elements.
    Sort {
        fold: Fold,
        job: Job,
        room: Room,
    },
    /// Fills a table with its monoid's identity.
    Clear(Table),
    /// Combines each element into its key's bin.
    Tally {
        table: Table,
        key: Value,
        value: Value,
    },
    /// Reads the bins as a job's outputs.
    Count {
        table: Table,
        job: Job,
    },
    Loop(Loop),
    /// Takes the next place in a relay or a chain.
    Ticket,
    Pass(Pass),
    /// Writes the jobs' inputs to the tile's part of the board, from this word on.
    Post {
        fold: Fold,
        jobs: Vec<Job>,
        at: i64,
    },
    /// Counts the tile as posted, and waits until all those of its band are.
    Signal,
    AwaitBand,
    /// Shares out the band's posted states among each team, whose members combine their own.
    Collect {
        fold: Fold,
        jobs: Vec<Job>,
        at: i64,
    },
    /// Starts copying a window in.
    Stage {
        window: usize,
        trip: Trip,
    },
    /// Closes a group of copies, and waits until no more than so many groups are under way.
    Commit,
    Await(u32),
    /// Copies a window out.
    Unstage(usize),
    /// Asks L2 for a box of an operand, that of the block so many clusters later.
    Prefetch {
        window: Window,
        trip: Trip,
        later: u32,
    },
    Barrier,
    /// A barrier for the whole cluster, if there is one.
    Fence,
    /// Waits until all the cluster's blocks have started, and so can be written to.
    AwaitCluster,
    /// Waits for the launch before, and lets the next one start.
    AwaitPrevious,
    AdmitNext,
}

impl<'a> Program<'a> {
    pub fn new(problem: &'a Problem, mapping: &'a Mapping) -> Program<'a> {
        let geometry = Geometry::of_call(problem, &mapping.schedule);
        let (tiles, lag) = (
            geometry.all_blocks(),
            mapping.schedule.relay_dim().map(|dim| mapping.lag(problem, &geometry, dim)),
        );
        let facts = &problem.analysis.indexing.facts;
        let lag = facts.simplify(&lag.map_or(0.into(), |lag| lag.minimum(&tiles)));
        let fits_grid = facts.interval(&(tiles + &lag)).within(0, Target::MAX_BLOCKS);
        let (shapes, body) = build::build(problem, mapping);
        let mut program = Program {
            problem,
            mapping,
            geometry,
            lag,
            shapes,
            body,
            // Clusters would fill a grid only at terabytes a call, which is refused as past a limit.
            revisits: mapping.cluster == 1 && !fits_grid,
            windows_at: Vec::new(),
            mailboxes: 0,
            shared_bytes: 0.into(),
        };
        copies::insert(&mut program);
        overlap::insert(&mut program);
        waits::insert(&mut program);
        memory::allocate(&mut program);
        program
    }

    /// The words that each tile of a chain posts.
    pub fn chained_words(&self) -> i64 {
        let meetings = self.mapping.nest.meetings.iter().filter(|it| it.kind == Kind::Scan);
        let words = |it: &Meeting| {
            Some(Ladder::of(self.mapping, it.fold))
                .filter(|ladder| ladder.is_chained)
                .map_or(0, |ladder| ladder.team.words(it.words))
        };
        meetings.map(words).sum()
    }

    /// The bodies that each work on one tile.
    fn passes(&mut self) -> Vec<&mut Vec<Op>> {
        if self.mapping.schedule.relay_dim().is_none() {
            return vec![&mut self.body];
        }
        self.body
            .iter_mut()
            .filter_map(|op| if let Op::Pass(it) = op { Some(&mut it.body) } else { None })
            .collect()
    }
}

impl Op {
    /// Whether it, or any op inside it, passes a test.
    fn any(&self, test: &dyn Fn(&Op) -> bool) -> bool {
        test(self) || self.body().iter().any(|op| op.any(test))
    }

    fn body(&self) -> &[Op] {
        match self {
            Op::Loop(Loop { body, .. }) | Op::Pass(Pass { body, .. }) => body,
            _ => &[],
        }
    }
}

/// Visits each op, a loop before its body, with the dims of the loops around it.
fn each_op(body: &mut [Op], open: Dims, visit: &mut impl FnMut(&mut Op, Dims)) {
    for op in body {
        visit(op, open);
        match op {
            Op::Loop(it) => each_op(&mut it.body, open | Dims::of(it.dim), visit),
            Op::Pass(it) => each_op(&mut it.body, open, visit),
            _ => {}
        }
    }
}

/// The count of ops at the start of a body that only load, with the maths of their indices.
fn leading_loads(body: &[Op]) -> usize {
    body.iter().take_while(|op| matches!(op, Op::Load { window: None, .. })).count()
}
