//! Lists the steps that lead to some nodes. An `at` evaluates its body at other coordinates, so a node may have
//! a step for each set of those.

use rustc_hash::FxHashMap;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, Named, NamedOp, Node, NodeId};
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::{Row, Step, Subscript, padded};
use crate::estimate::{Estimate, Operation};
use crate::evaluator::Context;
use crate::named::Reading;
use crate::scan::Stretches;

/// The axes whose coordinates are not the point's own, in order, each with where it comes from.
type Moved = Vec<(AxisId, Subscript)>;

/// A node, and what has moved of the axes that it varies along.
type Placed = (NodeId, Moved);

struct Recorder<'a> {
    context: &'a Context<'a>,
    steps: Vec<Step>,
    done: FxHashMap<Placed, Subscript>,
    /// The coordinates that each `at` gives its axes, by the step of its index.
    parts: FxHashMap<(NodeId, Subscript), Moved>,
    axis_steps: FxHashMap<AxisId, usize>,
}

/// The steps, and which of them each root is.
pub(super) fn steps(context: &Context, roots: &[NodeId]) -> (Vec<Step>, Vec<usize>) {
    let (done, parts, axis_steps) = Default::default();
    let mut recorder = Recorder { context, steps: Vec::new(), done, parts, axis_steps };
    let mut stack: Vec<Placed> = roots.iter().map(|&root| (root, Moved::new())).collect();
    while let Some(placed) = stack.pop() {
        if !recorder.done.contains_key(&placed) {
            match recorder.record(placed.0, &placed.1) {
                Ok(found) => drop(recorder.done.insert(placed, found)),
                Err(needed) => stack.extend([placed, needed]),
            }
        }
    }
    let roots = roots.iter().map(|&root| recorder.column(recorder.done[&(root, Moved::new())])).collect();
    (recorder.steps, roots)
}

fn coordinate(moved: &Moved, axis: AxisId) -> Subscript {
    moved.iter().find(|it| it.0 == axis).map_or(Subscript::Axis(axis), |it| it.1)
}

impl Recorder<'_> {
    /// Adds a node's step, or gives an operand that must come first.
    fn record(&mut self, id: NodeId, moved: &Moved) -> Result<Subscript, Placed> {
        let context = self.context;
        let step = match context.graph.node(id) {
            Node::Constant(value) => Step::Known(Estimate::exact(*value)),
            Node::Scalar(scalar) => Step::Known(Estimate::exact(context.call.scalars[scalar.index()])),
            Node::Length(size) => {
                let length = size.evaluate(&context.call.lengths).expect("the call was checked");
                Step::Known(Estimate::exact(Scalar::int(Type::I64, length.into())))
            }
            Node::Index(axis) => return Ok(coordinate(moved, *axis)),
            Node::Load { tensor, indices, .. } => Step::Load(
                *tensor,
                indices.iter().map(|&index| self.find(index, moved)).collect::<Result<_, _>>()?,
            ),
            Node::Apply(op, operands) => {
                let columns = self.columns(&padded(operands), moved)?;
                Step::Apply(context.operation(id, *op, operands), [columns[0], columns[1], columns[2]])
            }
            Node::Named(at) if at.op == NamedOp::At => {
                let mut inside = self.coordinates_of(id, at, self.find(at.free[0], moved)?);
                inside.extend(moved.iter().filter(|it| !at.over.contains(&it.0)));
                inside.sort_by_key(|it| it.0);
                return self.find(at.body(), &inside);
            }
            Node::Named(named) => self.read(id, moved, Reading::Named(named.op), &named.free)?,
            Node::Reduced { reduction, component } => {
                let width = context.graph.reduction(*reduction).elements.len();
                self.read(id, moved, Reading::Component { component: *component, width }, &[])?
            }
            Node::State { .. } | Node::Across(..) | Node::Placed { .. } => {
                unreachable!("the graph was verified")
            }
        };
        Ok(self.push(step))
    }

    fn read(&mut self, id: NodeId, moved: &Moved, reading: Reading, free: &[NodeId]) -> Result<Step, Placed> {
        let (context, source) = (self.context, self.context.source(id));
        let stretches = context.graph.scan_of(id).and_then(|scan| Stretches::of(context, scan));
        let along = stretches.map_or(&[][..], |_| context.graph.bound_axes(id));
        let axes = context.kept_axes(source).into_iter().chain(along.iter().copied());
        Ok(Step::Read(
            Row(
                source,
                axes.map(|axis| (context.length(axis), coordinate(moved, axis))).collect(),
                stretches,
            ),
            reading,
            self.columns(free, moved)?,
            context.graph.type_of(id),
        ))
    }

    /// Cuts a row-major position into a coordinate for each axis of an `at`.
    fn coordinates_of(&mut self, id: NodeId, at: &Named, position: Subscript) -> Moved {
        if let Some(known) = self.parts.get(&(id, position)) {
            return known.clone();
        }
        let (mut rest, mut parts) = (position, Moved::new());
        for &axis in at.over[1..].iter().rev() {
            let length = Estimate::exact(Scalar::int(Type::I64, self.context.length(axis).into()));
            let length = self.push(Step::Known(length));
            let operands = [rest, length, length].map(|operand| self.column(operand));
            let [within, before] = [Op::Mod, Op::Div]
                .map(|op| self.push(Step::Apply(Operation::plain(op, Type::I64), operands)));
            parts.push((axis, within));
            rest = before;
        }
        parts.push((at.over[0], rest));
        self.parts.insert((id, position), parts.clone());
        parts
    }

    fn find(&self, id: NodeId, moved: &Moved) -> Result<Subscript, Placed> {
        let axes = self.context.graph.axes_of(id);
        let matters = |it: &(AxisId, Subscript)| axes.contains(it.0) && it.1 != Subscript::Axis(it.0);
        let placed = (id, moved.iter().copied().filter(matters).collect());
        self.done.get(&placed).copied().ok_or(placed)
    }

    fn columns(&mut self, nodes: &[NodeId], moved: &Moved) -> Result<Vec<usize>, Placed> {
        nodes.iter().map(|&id| self.find(id, moved).map(|found| self.column(found))).collect()
    }

    fn column(&mut self, subscript: Subscript) -> usize {
        match subscript {
            Subscript::Step(step) => step,
            Subscript::Axis(axis) => *self.axis_steps.entry(axis).or_insert_with(|| {
                self.steps.push(Step::Index(axis));
                self.steps.len() - 1
            }),
        }
    }

    fn push(&mut self, step: Step) -> Subscript {
        self.steps.push(step);
        Subscript::Step(self.steps.len() - 1)
    }
}
