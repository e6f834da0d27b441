//! Computes the reductions that a tape asks for, and those that they ask for, on an explicit stack.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Graph, Node, NodeId, Over, ReductionId};
use warpfold_ir::scalar::Op;

use crate::call::{Call, CallError, checked_length};
use crate::estimate::{Estimate, Operation};
use crate::freedom;
use crate::job::Job;
use crate::memo::Memo;
use crate::named::{self, Family, Spread, Standings};
use crate::ragged::{Extents, RaggedJob};
use crate::reduce::MonoidReducer;
use crate::scan::{ScanJob, Stretches};
use crate::tape::{Demand, Points, Tape};

/// Something that is worked out once for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Reduction(ReductionId),
    /// By the first of the named nodes that share it.
    Named(NodeId),
}

/// What a row comes to.
pub enum Outcome {
    State(Box<[Estimate]>),
    Spread(Box<Spread>),
    Standings(Box<Standings>),
    /// Roundings leave it open which elements it has.
    Open,
}

/// Takes the elements of one row after another.
pub trait Reducer {
    /// How many times it is given each row.
    fn passes(&self) -> u64 {
        1
    }

    /// The nodes whose values [`Self::bind`] needs.
    fn constants(&self) -> &[NodeId] {
        &[]
    }

    /// The nodes that it needs at each point, after the row's own.
    fn further_elements(&self) -> &[NodeId] {
        &[]
    }

    fn bind(&mut self, _constant: &dyn Fn(usize) -> Estimate) {}

    /// Takes the row's next elements from a tape's roots.
    fn push(&mut self, elements: &Tape, lanes: Range<usize>);

    /// Ends a pass, and after the last gives the result and starts afresh.
    fn end_pass(&mut self) -> Option<Outcome>;
}

/// What stays the same throughout a call.
pub struct Context<'a> {
    pub graph: &'a Graph,
    pub call: Call<'a>,
    lengths: Vec<u64>,
    fusable: FxHashSet<NodeId>,
    feeding_roundings: FxHashSet<NodeId>,
    sources: FxHashMap<NodeId, Source>,
}

impl Context<'_> {
    #[inline]
    pub fn length(&self, axis: AxisId) -> u64 {
        self.lengths[axis.index()]
    }

    pub fn numel(&self, axes: AxisSet) -> Result<u64, CallError> {
        let numel = axes.iter().fold(1u64, |numel, axis| numel.saturating_mul(self.length(axis)));
        if numel <= 1 << 63 { Ok(numel) } else { Err(CallError::TooLarge) }
    }

    /// What a reduced or named node reads its value from.
    pub fn source(&self, id: NodeId) -> Source {
        match self.graph.node(id) {
            Node::Reduced { reduction, .. } => Source::Reduction(*reduction),
            _ => self.sources[&id],
        }
    }

    pub fn kept_axes(&self, source: Source) -> Vec<AxisId> {
        let (over, elements) = self.row_of(source);
        let nodes =
            elements.iter().copied().chain(over.span.into_iter().flat_map(|span| [span.start, span.end]));
        (nodes.fold(AxisSet::EMPTY, |all, node| all | self.graph.axes_of(node)) - over.axis_set())
            .iter()
            .collect()
    }

    /// What a source runs over, and what it takes at each point.
    pub fn row_of(&self, source: Source) -> (Over, &[NodeId]) {
        match source {
            Source::Reduction(id) => {
                let it = self.graph.reduction(id);
                (Over { axes: it.axes.clone(), span: it.span }, &it.elements)
            }
            Source::Named(id) => match self.graph.node(id) {
                Node::Named(named) => (self.graph.over(id), &named.bound),
                _ => unreachable!("{id} is named"),
            },
        }
    }

    /// For a source's rows of `count` elements.
    pub fn reducer(&self, source: Source, count: u64) -> Box<dyn Reducer> {
        match source {
            Source::Reduction(id) => Box::new(MonoidReducer::new(self, self.graph.reduction(id), count)),
            Source::Named(id) => named::reducer(self, id, count),
        }
    }

    pub fn operation(&self, id: NodeId, op: Op, operands: &[NodeId]) -> Operation {
        Operation {
            op,
            ty: self.graph.type_of(operands[operands.len() - 1]),
            precise: self.call.precise || (op == Op::Div && self.feeding_roundings.contains(&id)),
            may_fuse: !self.call.precise && self.fusable.contains(&id),
            on_itself: operands.get(1) == operands.first(),
        }
    }
}

/// Named nodes of one family over one row share their work.
fn shared_sources(graph: &Graph, live: &[NodeId]) -> FxHashMap<NodeId, Source> {
    let mut first = FxHashMap::default();
    let source = |&id: &NodeId| {
        let Node::Named(named) = graph.node(id) else { return None };
        let row =
            (Family::of(named.op)?, &named.bound, &named.over, named.span, named::working_type(graph, id));
        Some((id, Source::Named(*first.entry(row).or_insert(id))))
    };
    live.iter().filter_map(source).collect()
}

/// A call, and the reductions that are finished so far.
pub struct Evaluator<'a> {
    pub context: Context<'a>,
    memo: Memo,
    /// Jobs with nothing left to do, kept for their tapes.
    idle: FxHashMap<Source, Box<dyn Work>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a Graph, call: Call<'a>) -> Result<Evaluator<'a>, CallError> {
        let lengths =
            graph.axes.values().map(|axis| checked_length(&axis.name, axis.length.evaluate(&call.lengths)));
        let lengths = lengths.map(|length| Ok(length? as u64)).collect::<Result<Vec<u64>, CallError>>()?;
        let live = graph.live_nodes();
        let context = Context {
            graph,
            call,
            lengths,
            fusable: freedom::lone_terms(graph, &live),
            feeding_roundings: freedom::feeding_roundings(graph, &live),
            sources: shared_sources(graph, &live),
        };
        for store in &graph.stores {
            context.numel(graph.tensors[store.tensor].axes())?;
            context.numel(graph.store_axes(store))?;
        }
        for id in live {
            match graph.node(id) {
                Node::Length(size) if size.evaluate(&context.call.lengths).is_none() => {
                    return Err(CallError::TooLarge);
                }
                Node::Reduced { .. } | Node::Named(_) => {
                    context.numel(graph.axes_of(id))?;
                    context.numel(graph.bound_axes(id).iter().copied().collect())?;
                }
                _ => {}
            }
        }
        Ok(Evaluator { context, memo: Memo::default(), idle: FxHashMap::default() })
    }

    pub fn tape(&self, roots: &[NodeId]) -> Tape {
        Tape::new(&self.context, roots)
    }

    /// Runs a tape, after whatever reductions it needs.
    pub fn run(&mut self, tape: &mut Tape, points: &Points) {
        while let Err(demand) = tape.run(&self.context, &self.memo, points) {
            let mut stack = vec![(self.job(demand.source), demand)];
            while let Some((mut job, mut demand)) = stack.pop() {
                match job.advance(&self.context, &mut self.memo, &mut demand.positions) {
                    Ok(()) => drop(self.idle.insert(demand.source, job)),
                    Err(inner) => stack.extend([(job, demand), (self.job(inner.source), inner)]),
                }
            }
        }
    }

    fn job(&mut self, source: Source) -> Box<dyn Work> {
        self.idle.remove(&source).unwrap_or_else(|| match source {
            Source::Reduction(id) if let Some(stretches) = Stretches::of(&self.context, id) => {
                Box::new(ScanJob::new(&self.context, id, stretches))
            }
            _ if let Some(extents) = Extents::of(&self.context, source) => {
                Box::new(RaggedJob::new(&self.context, extents))
            }
            _ => Box::new(Job::new(&self.context, source)),
        })
    }
}

/// Works out rows of one source. It can stop between chunks for what it needs, and go on later with the same rows.
pub trait Work {
    fn advance(&mut self, context: &Context, memo: &mut Memo, rows: &mut Vec<u64>) -> Result<(), Demand>;
}
