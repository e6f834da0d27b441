//! Where the elements of one load or store lie in memory, and what can be proved of that.

use warpfold_ir::graph::{AxisId, AxisSet, Graph, Node, NodeId, Role, TensorId};
use warpfold_ir::scalar::{DType, Op};
use warpfold_size::{Atom, Facts, Size, Term};

use super::Indexing;
use crate::variant::Variant;

/// No alignment past this many elements makes a difference.
const MOST_ALIGNMENT: u32 = 128;
/// The elements of a row that fills lines of its own.
const LONG_ROW: i64 = 32;

/// An index that is data, or may be out of range, and so is tested when the kernel runs.
#[derive(Clone, Debug)]
pub(crate) struct CheckedIndex {
    pub node: NodeId,
    /// Which of the tensor's it is along.
    pub dim: usize,
    /// Whether it is out of range on purpose, unless some test holds.
    pub is_sparse: bool,
    pub axes: AxisSet,
    /// Those along which it may jump anywhere. Along the others only a size is added to it.
    pub gathered: AxisSet,
    pub length: Size,
    pub stride: Size,
}

/// One load or store of a kernel.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub tensor: TensorId,
    pub dtype: DType,
    pub axes: AxisSet,
    /// In elements from the tensor's pointer, as a function of the axes' indices, less the checked ones.
    pub offset: Size,
    pub checked: Vec<CheckedIndex>,
    pub phase: Size,
    /// The axes that the offset is not linear in, or that a checked index varies along.
    pub irregular: AxisSet,
    /// For each other axis that it moves along, the elements of one step.
    pub strides: Vec<(AxisId, Size)>,
    /// The axes that it is contiguous through, innermost first. With each comes the alignment, in elements, of where a
    /// run through that axis and those before it starts.
    pub run: Vec<(AxisId, u32)>,
}

/// The greatest power of two that is proved to divide a size.
pub(crate) fn alignment(facts: &Facts, size: &Size) -> u32 {
    let congruence = facts.congruence(&facts.simplify(size));
    1 << (congruence.modulus | congruence.remainder | i128::from(MOST_ALIGNMENT)).trailing_zeros()
}

fn gathered(graph: &Graph, indexing: &Indexing, index: NodeId, picks_rows: bool) -> AxisSet {
    let terms = graph.reachable_through([index], |id| matches!(graph.node(id), Node::Apply(Op::Add, _)));
    let is_data =
        |id: &NodeId| !matches!(graph.node(*id), Node::Apply(Op::Add, _)) && indexing.size_of(*id).is_none();
    let of_data = terms.into_iter().filter(is_data).map(|id| graph.axes_of(id)).reduce(|a, b| a | b);
    // What the compiler works out for itself, such as each position's segment, rises steadily. Long rows share no line even so.
    let is_users = |id: &NodeId| {
        graph.tensor_of(*id).is_some_and(|it| graph.tensors[it].role != Role::Scratch)
            || graph.total_of(*id).is_some()
    };
    match of_data {
        Some(axes)
            if !picks_rows
                && axes == graph.axes_of(index)
                && !graph.expression([index]).iter().any(is_users) =>
        {
            AxisSet::EMPTY
        }
        _ => of_data.unwrap_or(graph.axes_of(index)),
    }
}

fn is_sparse(graph: &Graph, index: NodeId) -> bool {
    matches!(graph.node(index), Node::Apply(Op::Select, parts) if matches!(graph.node(parts[2]), Node::Constant(it) if it.as_int() < 0))
}

impl Operand {
    /// A tensor accessed along its own axes.
    pub fn whole(graph: &Graph, variant: &Variant, indexing: &Indexing, id: TensorId) -> Operand {
        let (tensor, layout) = (&graph.tensors[id], variant.layout(graph, id));
        let offset =
            tensor.dims.iter().zip(&layout.strides).map(|(dim, stride)| indexing.flatten(&dim.axes) * stride);
        Operand::new(graph, indexing, id, tensor.axes(), offset.sum(), Vec::new(), layout.phase)
    }

    pub fn indexed(
        graph: &Graph,
        variant: &Variant,
        indexing: &Indexing,
        id: TensorId,
        indices: &[NodeId],
    ) -> Operand {
        let (tensor, layout) = (&graph.tensors[id], variant.layout(graph, id));
        let (mut offset, mut checked, mut axes) = (Size::from(0), Vec::new(), AxisSet::EMPTY);
        for (number, ((dim, stride), &node)) in
            tensor.dims.iter().zip(layout.strides).zip(indices).enumerate()
        {
            let own = dim
                .axes
                .iter()
                .fold(0.into(), |outer: Size, &axis| outer * &graph.axes[axis].length + indexing.index(axis));
            let is_safe = |index: &&Size| {
                (**index == own && !dim.axes.is_empty()) || indexing.is_in_range(graph, index, &dim.length)
            };
            match indexing.size_of(node).filter(is_safe) {
                Some(index) => offset = offset + index * stride,
                None => checked.push(CheckedIndex {
                    node,
                    dim: number,
                    is_sparse: is_sparse(graph, node),
                    axes: graph.axes_of(node),
                    gathered: gathered(graph, indexing, node, variant.hint(&stride) >= LONG_ROW),
                    length: dim.length.clone(),
                    stride,
                }),
            }
            axes = axes | graph.axes_of(node);
        }
        Operand::new(graph, indexing, id, axes, offset, checked, layout.phase)
    }

    fn new(
        graph: &Graph,
        indexing: &Indexing,
        tensor: TensorId,
        axes: AxisSet,
        offset: Size,
        checked: Vec<CheckedIndex>,
        phase: Size,
    ) -> Operand {
        let mut operand = Operand {
            tensor,
            dtype: graph.tensors[tensor].dtype,
            axes,
            offset: indexing.facts.simplify(&offset),
            irregular: checked.iter().fold(AxisSet::EMPTY, |axes, index| axes | index.axes),
            checked,
            phase,
            strides: Vec::new(),
            run: Vec::new(),
        };
        operand.find_strides(indexing);
        operand.find_run(graph, indexing);
        operand
    }

    /// The elements of the widest access.
    pub fn widest_access(&self) -> u32 {
        Graph::PHASE_BYTES / self.dtype.bytes()
    }

    /// The elements of a step along an axis, if all steps are alike.
    pub fn stride(&self, axis: AxisId) -> Option<Size> {
        let known = self.strides.iter().find(|it| it.0 == axis);
        (!self.irregular.contains(axis)).then(|| known.map_or(0.into(), |it| it.1.clone()))
    }

    /// The elements that a step along `axis` moves by at the call with these values, for the cost model.
    pub fn step_at(&self, indexing: &Indexing, values: &[i64], axis: AxisId) -> f64 {
        let size = |size: &Size, values: &[i64]| size.evaluate(values).map_or(f64::MAX, |it| it as f64);
        if let Some(stride) = self.stride(axis) {
            return size(&stride, values).abs();
        }
        // Over several steps, since an index may be divided.
        let (mut moved, steps) = (values.to_vec(), 8);
        moved.resize(indexing.first_free_symbol() as usize, 0);
        let origin = size(&self.offset, &moved);
        moved[indexing.index(axis).symbols()[0].0 as usize] = steps;
        let gathered = self.checked.iter().filter(|index| index.axes.contains(axis));
        let each = (size(&self.offset, &moved) - origin).abs() / steps as f64;
        // What picks a run lies outside the run.
        let steps = |index: &CheckedIndex| {
            if index.gathered != index.axes && index.gathered.contains(axis) { 2.0 } else { 1.0 }
        };
        gathered.fold(each, |step, index| step + size(&index.stride, values).abs() * steps(index))
    }

    fn find_strides(&mut self, indexing: &Indexing) {
        let axes_in = |atom: &Atom| -> AxisSet {
            Size::from(atom.clone())
                .symbols()
                .into_iter()
                .filter_map(|symbol| indexing.axis_of(symbol))
                .collect()
        };
        for term in self.offset.terms() {
            let (moving, fixed): (Vec<&Atom>, Vec<&Atom>) =
                term.factors.iter().partition(|atom| !axes_in(atom).is_empty());
            let [&Atom::Symbol(symbol)] = moving[..] else {
                self.irregular = moving.into_iter().fold(self.irregular, |axes, atom| axes | axes_in(atom));
                continue;
            };
            let axis = indexing.axis_of(symbol).expect("it moves");
            let stride = Size::from(&Term {
                coefficient: term.coefficient,
                factors: fixed.into_iter().cloned().collect(),
            });
            match self.strides.iter_mut().find(|known| known.0 == axis) {
                Some(known) => known.1 = &known.1 + stride,
                None => self.strides.push((axis, stride)),
            }
        }
        let irregular = self.irregular;
        self.strides.retain(|it| !irregular.contains(it.0));
    }

    fn find_run(&mut self, graph: &Graph, indexing: &Indexing) {
        let facts = &indexing.facts;
        let of_gathers =
            self.checked.iter().map(|index| alignment(facts, &index.stride)).min().unwrap_or(u32::MAX);
        let (mut span, mut start) = (Size::from(1), &self.offset + &self.phase);
        loop {
            let follows = |(axis, stride): &&(AxisId, Size)| {
                self.run.iter().all(|known| known.0 != *axis)
                    && (*stride == span || facts.prove_eq(stride, &span).is_proved())
            };
            let Some((axis, stride)) = self.strides.iter().find(follows) else { return };
            start = start - indexing.index(*axis) * stride;
            span = facts.simplify(&(span * &graph.axes[*axis].length));
            self.run.push((*axis, alignment(facts, &start).min(of_gathers)));
        }
    }
}
