//! Rows whose ends are data, and the offsets that mark them.

use std::ops::Range;

use rustc_hash::FxHashSet;
use warpfold_ir::graph::{NamedOp, Node, NodeId, Over};
use warpfold_ir::scalar::{Scalar, Type};

use crate::call::CallError;
use crate::estimate::Estimate;
use crate::evaluator::{Context, Evaluator, Outcome, Reducer, Source, Work};
use crate::memo::Memo;
use crate::tape::{Demand, Points, Tape};

/// Finds the row-major positions that the rows of a source cover.
pub struct Extents {
    source: Source,
    ends: Tape,
    /// The elements at each position of the span.
    inner: u64,
}

impl Extents {
    pub fn of(context: &Context, source: Source) -> Option<Extents> {
        let over: Over = context.row_of(source).0;
        let (span, inner) = (over.span?, over.parts(context.graph).1.iter().copied().collect());
        let inner = context.numel(inner).expect("the call was checked");
        Some(Extents { source, ends: Tape::new(context, &[span.start, span.end]), inner })
    }

    /// `None` where roundings leave an end open.
    pub fn find(&mut self, context: &Context, memo: &Memo, row: u64) -> Result<Option<Range<u64>>, Demand> {
        let mut points = Points::new(context);
        points.set(context, &context.kept_axes(self.source), &[row]);
        self.ends.run(context, memo, &points)?;
        let [start, end] = [0, 1].map(|root| self.ends.root(root).lane(0).int());
        Ok((start.is_exact() && end.is_exact())
            .then(|| start.value as u64 * self.inner..end.value as u64 * self.inner))
    }
}

/// Gives each row a reducer for its own count of elements.
pub struct RaggedJob {
    extents: Extents,
    elements: Tape,
    constants: Tape,
    /// The reducer of the row that has been started, and how many elements it has been given in this pass.
    started: Option<(Box<dyn Reducer>, u64)>,
}

impl RaggedJob {
    pub fn new(context: &Context, extents: Extents) -> RaggedJob {
        let any = context.reducer(extents.source, 0);
        let elements =
            Tape::new(context, &[context.row_of(extents.source).1, any.further_elements()].concat());
        RaggedJob { extents, elements, constants: Tape::new(context, any.constants()), started: None }
    }

    fn finish(&mut self, context: &Context, memo: &Memo, row: u64) -> Result<Outcome, Demand> {
        let (source, mut points) = (self.extents.source, Points::new(context));
        let Some(Range { start, end }) = self.extents.find(context, memo, row)? else {
            return Ok(Outcome::Open);
        };
        let (reducer, done) = self.started.get_or_insert_with(|| {
            let mut reducer = context.reducer(source, end - start);
            reducer.bind(&|constant| *self.constants.root(constant).lane(0));
            (reducer, 0)
        });
        points.set(context, &context.kept_axes(source), &[row]);
        loop {
            let positions: Vec<u64> = (start + *done..end).take(self.elements.chunk_size()).collect();
            if !positions.is_empty() {
                points.set(context, &context.row_of(source).0.axes, &positions);
                self.elements.run(context, memo, &points)?;
                reducer.push(&self.elements, 0..positions.len());
                *done += positions.len() as u64;
            } else if let Some(outcome) = reducer.end_pass() {
                self.started = None;
                return Ok(outcome);
            } else {
                *done = 0;
            }
        }
    }
}

impl Work for RaggedJob {
    fn advance(&mut self, context: &Context, memo: &mut Memo, rows: &mut Vec<u64>) -> Result<(), Demand> {
        self.constants.run(context, memo, &Points::new(context))?;
        while let Some(&row) = rows.last() {
            let outcome = self.finish(context, memo, row)?;
            memo.insert(self.extents.source, row, outcome);
            rows.pop();
        }
        Ok(())
    }
}

/// Lists some offsets, which the call has been checked to have in order.
#[derive(Default)]
pub struct Offsets(Vec<Estimate>);

impl Reducer for Offsets {
    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        self.0.extend(lanes.map(|lane| *elements.root(0).lane(lane)));
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let all = std::mem::take(&mut self.0);
        Some(if all.iter().all(|it| it.int().is_exact()) {
            Outcome::State(all.into())
        } else {
            Outcome::Open
        })
    }
}

/// A boundary, or the owner of a position.
pub fn read_offsets(op: NamedOp, offsets: &[Estimate], at: &Estimate) -> Option<Estimate> {
    let at = Some(at.int()).filter(|at| at.is_exact())?.value;
    if op == NamedOp::Boundary {
        return offsets.get(usize::try_from(at).ok()?).copied();
    }
    let passed = offsets.partition_point(|offset| offset.int().value <= at);
    Some(Estimate::exact(Scalar::int(
        Type::I64,
        if passed == offsets.len() { -1 } else { passed as i128 - 1 },
    )))
}

/// Names the first offset that is out of order or out of range.
pub fn check_offsets(evaluator: &mut Evaluator) -> Result<(), CallError> {
    let (graph, mut seen) = (evaluator.context.graph, FxHashSet::<&[NodeId]>::default());
    for id in graph.live_nodes() {
        let Node::Named(named) = graph.node(id) else { continue };
        if named.op != NamedOp::Owner || !seen.insert(&named.free) {
            continue;
        }
        let (mut tape, mut points) =
            (evaluator.tape(&[named.body(), named.free[1]]), Points::new(&evaluator.context));
        let (count, mut before) = (evaluator.context.numel(named.axis_set())?, 0);
        for first in (0..count).step_by(tape.chunk_size()) {
            let positions: Vec<u64> = (first..count).take(tape.chunk_size()).collect();
            points.set(&evaluator.context, &named.over, &positions);
            evaluator.run(&mut tape, &points);
            for (lane, &position) in positions.iter().enumerate() {
                let [value, total] = [0, 1].map(|root| tape.root(root).lane(lane).int().value);
                let fault = match () {
                    _ if value < 0 => "is negative".to_owned(),
                    _ if value < before => format!("is less than the {before} before it"),
                    _ if value > total => format!("is past the {total} positions that there are"),
                    _ => {
                        before = value;
                        continue;
                    }
                };
                let source = graph.reachable([named.body()]).into_iter().find_map(|id| graph.tensor_of(id));
                let name =
                    source.map_or(&graph.axes[named.over[0]].name, |tensor| &graph.tensors[tensor].name);
                return Err(CallError::Offset { name: name.clone(), position, value: value as i64, fault });
            }
        }
    }
    Ok(())
}
