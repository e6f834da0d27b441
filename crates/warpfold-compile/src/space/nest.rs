//! Orders a problem's work into loops and passes, given which dims are looped.
//!
//! A scope runs in rounds, and each round uses the reductions that the rounds before it finished. A value is computed in
//! the outermost scope that has all its looped dims open. So a row that is looped is swept once in each round that needs
//! it, a reduction inside another runs in each trip of the outer one's loop, and weights are loaded ahead of a loop over
//! rows. None of this depends on the size of a tile.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::graph::{NodeId, ReductionId, Role, Store};

use super::{Cutoff, Dims, Fold, Problem};
use crate::region::Port;

/// Passes may compute each node this many times, on average. More would make a chain of them quadratic in code.
const MOST_COPIES: usize = 24;

pub(crate) struct Nest {
    pub top: Scope,
    /// The reductions that finish together, and each scan, with the loops around them.
    pub meetings: Vec<Meeting>,
    /// For each access, the loops of the top scope that it lies in, or `None` for the top scope itself.
    pub sites: Vec<Vec<Option<Site>>>,
    /// The loops, each with those around it.
    pub loops: Vec<(usize, Dims)>,
    /// The loops again, each with where it could stop.
    pub cutoffs: Vec<(usize, Option<Cutoff>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    pub round: usize,
    pub dim: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Total,
    Scan,
    Sort,
}

pub(crate) struct Meeting {
    pub fold: Fold,
    pub kind: Kind,
    /// Of all their states.
    pub words: u32,
    pub open: Dims,
}

pub(crate) struct Scope {
    /// The dims of the loops that it lies in.
    pub open: Dims,
    pub rounds: Vec<Round>,
}

/// In the order of its fields.
#[derive(Default)]
pub(crate) struct Round {
    /// Operands first, but for loads, which go as early as they can.
    pub nodes: Vec<NodeId>,
    pub is_fenced: bool,
    pub stores: Vec<Store>,
    /// The reductions whose elements each thread folds here.
    pub folded: Vec<ReductionId>,
    pub loops: Vec<Loop>,
    /// Those whose states the threads then combine, by their dims.
    pub finished: Vec<(Fold, Vec<ReductionId>)>,
}

pub(crate) struct Loop {
    pub dim: usize,
    /// The reductions whose states it accumulates. A tally has its table instead.
    pub carried: Vec<ReductionId>,
    pub cutoff: Option<Cutoff>,
    pub body: Scope,
}

#[derive(Clone, Copy)]
enum Goal {
    Store(Store),
    Fold(ReductionId),
}

struct Builder<'a> {
    problem: &'a Problem,
    looped: Dims,
    /// The looped dims, those to be opened first first.
    order: Vec<usize>,
    is_early: bool,
    known: FxHashSet<NodeId>,
    room: usize,
}

impl Round {
    pub fn scans<'a>(&'a self, problem: &'a Problem) -> impl Iterator<Item = ReductionId> + 'a {
        let graph = problem.graph();
        self.nodes
            .iter()
            .filter_map(|&id| graph.scan_of(id).filter(|&scan| graph.first_component(scan) == id))
    }
}

impl Nest {
    /// `None` where a reduction would have to run inside a loop along its own dim, or the code would be too long.
    pub(super) fn of(
        problem: &Problem,
        looped: Dims,
        resident: Option<usize>,
        is_early: bool,
    ) -> Option<Nest> {
        let outside = |dim: usize| {
            problem
                .folds
                .iter()
                .filter(|(_, it)| it.folded.contains(dim))
                .fold(Dims::NONE, |all, (_, it)| all | it.kept)
        };
        let mut order: Vec<usize> = looped.iter().collect();
        order.sort_by_key(|&dim| {
            (Some(dim) != resident, (outside(dim) & looped).len(), std::cmp::Reverse(dim))
        });
        let room = MOST_COPIES * problem.graph().node_count();
        let mut builder = Builder { problem, looped, order, is_early, known: FxHashSet::default(), room };
        let top = builder.scope(
            Dims::NONE,
            None,
            &problem.stores.iter().copied().map(Goal::Store).collect::<Vec<_>>(),
        )?;
        let mut nest = Nest {
            top: Scope { open: Dims::NONE, rounds: Vec::new() },
            meetings: Vec::new(),
            sites: vec![Vec::new(); problem.accesses.len()],
            loops: Vec::new(),
            cutoffs: Vec::new(),
        };
        nest.survey(problem, &top, None);
        Some(Nest { top, ..nest })
    }

    fn survey(&mut self, problem: &Problem, scope: &Scope, site: Option<Site>) {
        let graph = problem.graph();
        let words = |reductions: &[ReductionId]| {
            let components = reductions.iter().flat_map(|&id| &graph.reduction(id).elements);
            components.map(|&id| graph.type_of(id).words()).sum()
        };
        for (number, round) in scope.rounds.iter().enumerate() {
            let loads =
                round.nodes.iter().filter(|&&id| graph.tensor_of(id).is_some()).map(|&id| Port::Load(id));
            for port in loads.chain(round.stores.iter().map(|store| Port::Store(store.tensor))) {
                self.sites[problem.access(port)].push(site);
            }
            for id in round.scans(problem) {
                self.meetings.push(Meeting {
                    fold: problem.fold(id),
                    kind: if graph.reduction(id).is_sort() { Kind::Sort } else { Kind::Scan },
                    words: words(&[id]),
                    open: scope.open,
                });
            }
            for inner in &round.loops {
                self.loops.push((inner.dim, scope.open));
                self.cutoffs.push((inner.dim, inner.cutoff));
                self.survey(problem, &inner.body, site.or(Some(Site { round: number, dim: inner.dim })));
            }
            for (fold, reductions) in &round.finished {
                self.meetings.push(Meeting {
                    fold: *fold,
                    kind: Kind::Total,
                    words: words(reductions),
                    open: scope.open,
                });
            }
        }
    }
}

impl Builder<'_> {
    /// `own_dim` is that of the loop that it is the body of.
    fn scope(&mut self, open: Dims, own_dim: Option<usize>, goals: &[Goal]) -> Option<Scope> {
        let (problem, graph) = (self.problem, self.problem.graph());
        let nodes = self.missing(goals);
        let closed = self.looped - open;
        let is_here = |id: NodeId| !problem.dims_of_node(id).intersects(closed);

        // The first round in which each node can be known, and the work of each round.
        let mut levels: FxHashMap<NodeId, usize> = FxHashMap::default();
        let level_of = |levels: &FxHashMap<NodeId, usize>, inputs: &[NodeId]| {
            inputs.iter().filter_map(|it| levels.get(it)).copied().max().unwrap_or(0)
        };
        let (mut work, mut own) = (Vec::<(usize, Goal)>::new(), Vec::<(usize, ReductionId)>::new());
        for &id in &nodes {
            let (level, reduction) =
                (level_of(&levels, &problem.analysis.inputs(id)), graph.total_of(id).filter(|_| is_here(id)));
            if let Some(reduction) = reduction.filter(|&it| !own.contains(&(level, it))) {
                (!problem.fold(reduction).folded.intersects(open)).then_some(())?;
                own.push((level, reduction));
                work.push((level, Goal::Fold(reduction)));
            }
            levels.insert(id, level + usize::from(reduction.is_some()));
        }
        work.extend(goals.iter().map(|&goal| (level_of(&levels, &self.inputs(goal)), goal)));
        // A store in place comes last, after the last read of what it overwrites.
        let last = work.iter().map(|it| it.0).max().unwrap_or(0);
        work.iter_mut().filter(|it| self.is_in_place(it.1)).for_each(|it| it.0 = last);
        work.sort_by_key(|it| self.is_in_place(it.1));

        let mut rounds: Vec<Round> = (0..=last).map(|_| Round::default()).collect();
        let uses = self.first_uses(&nodes, &levels, &work, &is_here);
        for &id in nodes.iter().filter(|&&id| is_here(id) && graph.total_of(id).is_none()) {
            // A scan's state passes from trip to trip of one loop, so that must be the innermost.
            let along = graph.scan_of(id).map_or(Dims::NONE, |scan| problem.fold(scan).folded & self.looped);
            own_dim.into_iter().collect::<Dims>().includes(along).then_some(())?;
            rounds[uses[&id]].nodes.push(id);
            self.room = self.room.checked_sub(1)?;
        }
        let here: Vec<NodeId> = nodes.iter().copied().filter(|&id| is_here(id)).collect();
        self.known.extend(&here);
        for (number, round) in rounds.iter_mut().enumerate() {
            let waits =
                |id: &NodeId| graph.tensor_of(*id).is_none() || !problem.analysis.inputs(*id).is_empty();
            round
                .nodes
                .sort_by_key(|id| if waits(id) { usize::MAX } else { problem.access(Port::Load(*id)) });
            round.is_fenced = open.is_empty() && number == last && problem.analysis.region.is_fenced;
            let due: Vec<Goal> = work.iter().filter(|it| it.0 == number).map(|it| it.1).collect();
            self.place(round, open, &due)?;
            for &(_, id) in own.iter().filter(|it| it.0 == number) {
                match round.finished.iter_mut().find(|(fold, _)| *fold == problem.fold(id)) {
                    Some((_, reductions)) => reductions.push(id),
                    None => round.finished.push((problem.fold(id), vec![id])),
                }
            }
        }
        here.iter().for_each(|id| _ = self.known.remove(id));
        Some(Scope { open, rounds })
    }

    /// Does each goal in the round itself, or in a loop along the first dim that it still needs.
    fn place(&mut self, round: &mut Round, open: Dims, goals: &[Goal]) -> Option<()> {
        let mut inner: Vec<(usize, Vec<Goal>)> = Vec::new();
        for &goal in goals {
            let needed = self.dims(goal) - open;
            match (self.order.iter().find(|&&dim| needed.contains(dim)), goal) {
                (None, Goal::Store(store)) => round.stores.push(store),
                (None, Goal::Fold(id)) => round.folded.push(id),
                (Some(&dim), _) => {
                    // The loop moves to the end, where a store in place must be.
                    let known = inner.iter().position(|it| it.0 == dim).map(|at| inner.remove(at).1);
                    inner.push((dim, [known.unwrap_or_default(), vec![goal]].concat()));
                }
            }
        }
        for (dim, goals) in inner {
            let carried = goals
                .iter()
                .filter_map(|goal| if let Goal::Fold(id) = goal { Some(*id) } else { None })
                .filter(|&id| !self.problem.fold(id).is_tally())
                .collect();
            let of_goal =
                |goal: &Goal| if let Goal::Fold(id) = goal { self.problem.cutoff(*id, dim) } else { None };
            let is_usable = |it: &Cutoff| {
                self.known.contains(&it.length) && goals.iter().all(|goal| of_goal(goal) == Some(*it))
            };
            let cutoff = of_goal(&goals[0]).filter(is_usable);
            round.loops.push(Loop {
                dim,
                carried,
                cutoff,
                body: self.scope(open | Dims::of(dim), Some(dim), &goals)?,
            });
        }
        Some(())
    }

    /// The round that first needs each node. A load that goes early is needed as soon as it can be made.
    fn first_uses(
        &self,
        nodes: &[NodeId],
        levels: &FxHashMap<NodeId, usize>,
        work: &[(usize, Goal)],
        is_here: &dyn Fn(NodeId) -> bool,
    ) -> FxHashMap<NodeId, usize> {
        let (problem, graph) = (self.problem, self.problem.graph());
        let mut uses: FxHashMap<NodeId, usize> = FxHashMap::default();
        let note = |uses: &mut FxHashMap<NodeId, usize>, id: NodeId, round: usize| {
            _ = uses.entry(id).and_modify(|it| *it = round.min(*it)).or_insert(round)
        };
        for &(round, goal) in work {
            self.inputs(goal).into_iter().for_each(|id| note(&mut uses, id, round));
        }
        let folded = problem.folds.iter().fold(Dims::NONE, |all, (_, fold)| all | fold.folded);
        for &id in nodes.iter().rev().filter(|&&id| !is_here(id) || graph.total_of(id).is_none()) {
            if graph.tensor_of(id).is_some() && is_here(id) {
                let access = &problem.accesses[problem.access(Port::Load(id))];
                if self.is_early || access.is_large || !access.dims.intersects(folded) {
                    note(&mut uses, id, levels[&id]);
                }
            }
            let round = uses[&id];
            problem.analysis.inputs(id).into_iter().for_each(|input| note(&mut uses, input, round));
        }
        uses
    }

    /// What the goals need that no scope around has, operands first.
    fn missing(&self, goals: &[Goal]) -> Vec<NodeId> {
        let mut pending: BTreeSet<NodeId> = goals.iter().flat_map(|&goal| self.inputs(goal)).collect();
        let mut found = Vec::new();
        while let Some(id) = pending.pop_last() {
            if !self.known.contains(&id) {
                found.push(id);
                pending.extend(self.problem.analysis.inputs(id));
            }
        }
        found.reverse();
        found
    }

    fn inputs(&self, goal: Goal) -> Vec<NodeId> {
        match goal {
            Goal::Store(store) => self.problem.analysis.inputs_of_store(&store).into_vec(),
            Goal::Fold(id) => self.problem.analysis.inputs_of_reduction(id).collect(),
        }
    }

    fn dims(&self, goal: Goal) -> Dims {
        match goal {
            // A component of a partial state may be stored along fewer dims than its reduction is worked out along.
            Goal::Store(store) => {
                self.problem.accesses[self.problem.access(Port::Store(store.tensor))].dims
                    | self.problem.dims_of_node(store.value)
            }
            Goal::Fold(id) => self.problem.fold(id).folded | self.problem.fold(id).kept,
        }
    }

    fn is_in_place(&self, goal: Goal) -> bool {
        matches!(goal, Goal::Store(store) if self.problem.graph().tensors[store.tensor].role == Role::InOut)
    }
}
