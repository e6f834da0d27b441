//! The scratch tensors that an expansion passes values through.

use std::cell::RefCell;
use std::cmp::Reverse;

use warpfold_ir::graph::{AxisId, AxisSet, Dim, Graph, Node, NodeId, Operands, Placing, Store, TensorId};
use warpfold_ir::scalar::{Scalar, Type};
use warpfold_size::Size;

use crate::term::Term;

#[derive(Default)]
pub(super) struct Stash(RefCell<Vec<Store>>);

/// Some values, each of which was put in a slot that data picked.
#[derive(Clone)]
pub(super) struct Slots {
    tensor: TensorId,
    /// The axes that each slot has.
    axes: Vec<AxisId>,
}

impl Stash {
    /// The tensor that holds a value, with a slot for each position along one axis.
    pub fn whole(&self, value: Term<'_>, axis: AxisId) -> Slots {
        value.edit(|graph| {
            let axes = slot_axes(graph, value.id, AxisSet::of(axis));
            let tensor = self.store(value.id, || {
                graph.add_scratch(graph.type_of(value.id).dtype(), &[&[axis], &axes[..]].concat())
            });
            Slots { tensor, axes }
        })
    }

    /// Puts a value in the slot that `slot` names wherever `when` holds. No two of those along `along` may name the same.
    /// Of `count` slots, the others hold anything, unless they are cleared.
    pub fn place<'g>(
        &self,
        value: Term<'g>,
        (when, slot): (Term<'g>, Term<'g>),
        along: AxisSet,
        count: &Size,
        placing: Placing,
    ) -> Slots {
        let slot = only_where(when, slot);
        value.edit(|graph| {
            let axes = slot_axes(graph, value.id, along);
            let (indices, dtype) = (indices(graph, slot.id, &axes), graph.type_of(value.id).dtype());
            let placed = graph.add(Node::Placed { value: value.id, indices, placing });
            let tensor = self.store(placed, || {
                let tensor = graph.add_scratch(dtype, &axes);
                graph.tensors[tensor]
                    .dims
                    .insert(0, Dim { name: "slots".into(), length: count.clone(), axes: Vec::new() });
                tensor
            });
            Slots { tensor, axes }
        })
    }

    /// Gives the graph the stores whose tensors it has come to read.
    pub fn finish(self, graph: &mut Graph) {
        let mut unread = self.0.into_inner();
        while !unread.is_empty() {
            let read: Vec<TensorId> =
                graph.live_nodes().into_iter().filter_map(|id| graph.tensor_of(id)).collect();
            let count = graph.stores.len();
            graph.stores.extend(unread.extract_if(.., |store| read.contains(&store.tensor)));
            if graph.stores.len() == count {
                return;
            }
        }
    }

    fn store(&self, value: NodeId, new: impl FnOnce() -> TensorId) -> TensorId {
        let mut stores = self.0.borrow_mut();
        stores.iter().find(|store| store.value == value).map(|store| store.tensor).unwrap_or_else(|| {
            let tensor = new();
            stores.push(Store { tensor, value });
            tensor
        })
    }
}

impl Slots {
    pub fn at<'g>(&self, slot: Term<'g>) -> Term<'g> {
        slot.sibling(slot.edit(|graph| {
            let indices = indices(graph, slot.id, &self.axes);
            graph.add(Node::Load { tensor: self.tensor, indices, guard: None })
        }))
    }

    /// It reads nothing, and is zero, unless `when` holds.
    pub fn at_where<'g>(&self, when: Term<'g>, slot: Term<'g>) -> Term<'g> {
        self.at(only_where(when, slot))
    }
}

fn only_where<'g>(when: Term<'g>, slot: Term<'g>) -> Term<'g> {
    when.select(slot.cast(Type::I64), slot.constant(Scalar::int(Type::I64, -1)))
}

fn indices(graph: &mut Graph, slot: NodeId, axes: &[AxisId]) -> Operands {
    std::iter::once(slot).chain(axes.iter().map(|&axis| graph.add(Node::Index(axis)))).collect()
}

/// A value's other axes, in the order that tensors have them.
fn slot_axes(graph: &Graph, value: NodeId, along: AxisSet) -> Vec<AxisId> {
    let mut axes: Vec<AxisId> = (graph.axes_of(value) - along).iter().collect();
    axes.sort_by_key(|&axis| Reverse(depth(graph, axis)));
    axes
}

/// The most axes that lie inside one in any tensor.
fn depth(graph: &Graph, axis: AxisId) -> Option<usize> {
    let inside = |dims: &[Dim]| dims.iter().flat_map(|dim| &dim.axes).rev().position(|&it| it == axis);
    graph.tensors.values().filter_map(|tensor| inside(&tensor.dims)).max()
}
