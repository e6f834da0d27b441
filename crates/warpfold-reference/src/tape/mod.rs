//! Evaluates the point-by-point part of a graph, a chunk of points at a time.

mod record;

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, NodeId, TensorId};
use warpfold_ir::scalar::{Scalar, Type};

use crate::call::View;
use crate::estimate::{Estimate, Int, Operation};
use crate::evaluator::{Context, Source};
use crate::memo::Memo;
use crate::named::Reading;
use crate::scan::Stretches;

/// The most points in a chunk: enough to pay for dispatch, and few enough to stay in cache.
const MAX_CHUNK: usize = 512;
/// The most values that one tape holds. A long tape takes shorter chunks.
const MAX_VALUES: usize = 1 << 18;

/// A load at an inexact index is each element that it could be, if they lie within this many.
const MAX_CANDIDATES: i128 = 1 << 12;

/// A value for each point of a chunk, or one value for them all.
#[derive(Clone)]
pub struct Column<T>(Vec<T>);

impl<T> Column<T> {
    #[inline]
    pub fn lane(&self, lane: usize) -> &T {
        &self.0[lane.min(self.0.len() - 1)]
    }
}

/// A chunk of points: the coordinates along each axis.
pub struct Points(Vec<Column<u64>>);

impl Points {
    /// The origin.
    pub fn new(context: &Context) -> Points {
        Points(vec![Column(vec![0]); context.graph.axes.len()])
    }

    /// Sets the coordinates along some axes from row-major positions within them.
    pub fn set(&mut self, context: &Context, axes: &[AxisId], positions: &[u64]) {
        let least = *positions.iter().min().expect("a chunk has points");
        let most = *positions.iter().max().expect("a chunk has points");
        let mut stride = 1;
        for &axis in axes.iter().rev() {
            let (length, column) = (context.length(axis), &mut self.0[axis.index()].0);
            let (first, last) = (least / stride, most / stride);
            column.clear();
            if first == last {
                column.push(first % length);
            } else if stride == 1 && first / length == last / length {
                let row = first - first % length;
                column.extend(positions.iter().map(|position| position - row));
            } else {
                column.extend(positions.iter().map(|position| position / stride % length));
            }
            stride *= length;
        }
    }
}

/// Where a coordinate comes from. Most are an axis, which needs no column of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subscript {
    Axis(AxisId),
    Step(usize),
}

impl Subscript {
    fn lanes(self, points: &Points, columns: &[Column<Estimate>]) -> usize {
        match self {
            Subscript::Axis(axis) => points.0[axis.index()].0.len(),
            Subscript::Step(step) => columns[step].0.len(),
        }
    }
}

/// The row of a source that each point reads, by the length and the coordinate of each kept axis. Those of a
/// scan's own axes follow.
struct Row(Source, Vec<(u64, Subscript)>, Option<Stretches>);

impl Row {
    /// `None` where a coordinate is inexact or outside its axis.
    fn positions(&self, points: &Points, columns: &[Column<Estimate>]) -> Column<Option<u64>> {
        let lanes = self.1.iter().map(|(_, subscript)| subscript.lanes(points, columns)).max().unwrap_or(1);
        let position = |lane| {
            self.1.iter().try_fold(0, |outer, &(length, subscript)| {
                let coordinate = match subscript {
                    Subscript::Axis(axis) => *points.0[axis.index()].lane(lane),
                    Subscript::Step(step) => {
                        let index = Some(columns[step].lane(lane).int()).filter(|index| index.is_exact())?;
                        u64::try_from(index.value).ok()?
                    }
                };
                (coordinate < length).then(|| outer * length + coordinate)
            })
        };
        Column((0..lanes).map(position).collect())
    }

    /// The memo's row for a position, and which of its states that is.
    fn find(&self, position: u64) -> (u64, usize) {
        self.2.map_or((position, 0), |stretches| stretches.find(position))
    }

    fn require(&self, memo: &Memo, positions: &Column<Option<u64>>) -> Result<(), Demand> {
        let mut missing: Vec<u64> = positions.0.iter().flatten().map(|&at| self.find(at).0).collect();
        missing.dedup();
        missing.retain(|&at| memo.get(self.0, at).is_none());
        missing.sort_unstable();
        missing.dedup();
        if missing.is_empty() { Ok(()) } else { Err(Demand { source: self.0, positions: missing }) }
    }
}

enum Step {
    Known(Estimate),
    Index(AxisId),
    Load(TensorId, Vec<Subscript>),
    Apply(Operation, [usize; 3]),
    /// With the steps of its free operands, and its type.
    Read(Row, Reading, Vec<usize>, Type),
}

/// Rows of one source that must be in the memo before a tape can run.
pub struct Demand {
    pub source: Source,
    /// Row-major within the kept axes.
    pub positions: Vec<u64>,
}

impl Demand {
    /// The first of some, with the rows that the others want of its source.
    pub fn first_of(demands: Vec<Demand>) -> Option<Demand> {
        let source = demands.first()?.source;
        let alike = demands.into_iter().filter(|it| it.source == source);
        let mut positions: Vec<u64> = alike.flat_map(|it| it.positions).collect();
        positions.sort_unstable();
        positions.dedup();
        Some(Demand { source, positions })
    }
}

/// The steps from loads and finished reductions up to some roots.
pub struct Tape {
    steps: Vec<Step>,
    columns: Vec<Column<Estimate>>,
    roots: Vec<usize>,
}

impl Tape {
    pub fn new(context: &Context, roots: &[NodeId]) -> Tape {
        let (steps, roots) = record::steps(context, roots);
        Tape { columns: vec![Column(Vec::new()); steps.len()], steps, roots }
    }

    pub fn chunk_size(&self) -> usize {
        (MAX_VALUES / self.steps.len().max(1)).clamp(1, MAX_CHUNK)
    }

    /// A root's values from the last run.
    #[inline]
    pub fn root(&self, root: usize) -> &Column<Estimate> {
        &self.columns[self.roots[root]]
    }

    /// Evaluates a chunk, or says what must be reduced first.
    pub fn run(&mut self, context: &Context, memo: &Memo, points: &Points) -> Result<(), Demand> {
        // Most rows are known from the points alone, and asking for those first wastes no work.
        for step in &self.steps {
            if let Step::Read(row, ..) = step
                && row.1.iter().all(|(_, subscript)| matches!(subscript, Subscript::Axis(_)))
            {
                row.require(memo, &row.positions(points, &[]))?;
            }
        }
        for (slot, step) in self.steps.iter().enumerate() {
            let (earlier, [Column(out), ..]) = self.columns.split_at_mut(slot) else { unreachable!() };
            out.clear();
            match step {
                Step::Known(value) => out.push(*value),
                Step::Index(axis) => {
                    out.extend(
                        points.0[axis.index()].0.iter().map(|&at| Estimate::Int(Int::exact(at.into()))),
                    );
                }
                Step::Load(tensor, subscripts) => load(context, *tensor, subscripts, points, earlier, out),
                Step::Apply(operation, operands) => {
                    operation.apply_to_lanes(operands.map(|operand| &earlier[operand].0[..]), out);
                }
                Step::Read(row, reading, free, ty) => {
                    let positions = row.positions(points, earlier);
                    row.require(memo, &positions)?;
                    let lanes =
                        free.iter().map(|&step| earlier[step].0.len()).fold(positions.0.len(), usize::max);
                    out.extend((0..lanes).map(|lane| {
                        let operand = |position: usize| earlier[free[position]].lane(lane);
                        let found = positions
                            .lane(lane)
                            .map(|at| row.find(at))
                            .and_then(|(at, place)| reading.of(memo.get(row.0, at)?, place, operand));
                        found.unwrap_or_else(|| Estimate::exact(Scalar::int(*ty, 0)).undetermined(*ty))
                    }));
                }
            }
        }
        Ok(())
    }
}

/// Three operands, repeating the last.
pub fn padded(operands: &[NodeId]) -> [NodeId; 3] {
    [0, 1, 2].map(|index| operands[index.min(operands.len() - 1)])
}

fn load(
    context: &Context,
    tensor: TensorId,
    subscripts: &[Subscript],
    points: &Points,
    columns: &[Column<Estimate>],
    out: &mut Vec<Estimate>,
) {
    let dtype = context.graph.tensors[tensor].dtype;
    let view = context.call.tensors[tensor.index()].as_ref().expect("the call was checked");
    let lanes = subscripts.iter().map(|subscript| subscript.lanes(points, columns)).max().unwrap_or(1);
    if let Some(offsets) = plain_offsets(view, subscripts, points, lanes) {
        // With nothing else in its loop, many misses of the cache are under way at once.
        let stored: Vec<u64> = offsets.into_iter().map(|offset| view.bits_at(dtype, offset)).collect();
        return out.extend(stored.into_iter().map(|bits| Estimate::exact(Scalar::decode(dtype, bits))));
    }
    out.extend((0..lanes).map(|lane| {
        let index = |dim: usize| match subscripts[dim] {
            Subscript::Axis(axis) => *points.0[axis.index()].lane(lane) as i64,
            Subscript::Step(step) => columns[step].lane(lane).int().value as i64,
        };
        let element = |index: &dyn Fn(usize) -> i64| {
            Estimate::exact(view.at(dtype, index).unwrap_or(Scalar::decode(dtype, 0)))
        };
        let mut inexact = subscripts.iter().enumerate().filter_map(|(dim, subscript)| match *subscript {
            Subscript::Step(step) => {
                Some((dim, columns[step].lane(lane).int())).filter(|it| !it.1.is_exact())
            }
            Subscript::Axis(_) => None,
        });
        match (inexact.next(), inexact.next()) {
            (None, _) => element(&index),
            (Some((open, range)), None) if range.high - range.low < MAX_CANDIDATES => {
                let candidates = (range.low..=range.high).filter(|&it| range.admits(it));
                candidates.fold(element(&index), |all, it| {
                    all.or(&element(&|dim| if dim == open { it as i64 } else { index(dim) }))
                })
            }
            _ => element(&index).undetermined(dtype.widened()),
        }
    }));
}

/// The offset at each lane, if each subscript is an axis and within its dim.
fn plain_offsets(view: &View, subscripts: &[Subscript], points: &Points, lanes: usize) -> Option<Vec<i64>> {
    let mut offsets = vec![view.origin; lanes];
    for ((subscript, &stride), &length) in subscripts.iter().zip(&view.strides).zip(&view.shape) {
        let Subscript::Axis(axis) = subscript else { return None };
        let along = &points.0[axis.index()];
        along.0.iter().all(|&at| at < length as u64).then_some(())?;
        offsets
            .iter_mut()
            .enumerate()
            .for_each(|(lane, offset)| *offset += *along.lane(lane) as i64 * stride);
    }
    Some(offsets)
}
