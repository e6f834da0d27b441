//! The scratch tensors that an expansion passes values through.

use std::cell::RefCell;
use std::cmp::Reverse;

use warpfold_ir::graph::{
    AxisId, AxisSet, Dim, Graph, Node, NodeId, Operands, Placing, Role, Store, TensorId,
};
use warpfold_ir::scalar::{Scalar, Type};
use warpfold_size::Size;

use crate::term::Term;

#[derive(Default)]
pub(super) struct Stash(RefCell<Vec<Store>>);

/// Some values, each of which was put in a slot that data picked.
#[derive(Clone)]
pub(super) struct Slots {
    tensor: TensorId,
    /// The axes that each slot has, and how many of them lie outside the slots in memory.
    axes: Vec<AxisId>,
    outer: usize,
}

impl Stash {
    /// A value as it is read back from memory, in which the `inner` axes lie innermost.
    pub fn kept<'g>(&self, value: Term<'g>, inner: &[AxisId]) -> Term<'g> {
        value.sibling(value.edit(|graph| {
            let axes = [slot_axes(graph, graph.axes_of(value.id), inner), inner.into()].concat();
            let tensor = self.store(value.id, || graph.add_scratch(graph.type_of(value.id).dtype(), &axes));
            graph.read(tensor)
        }))
    }

    /// The tensor that holds a value, with a slot for each position along one axis.
    pub fn whole(&self, value: Term<'_>, axis: AxisId) -> Slots {
        value.edit(|graph| {
            let axes = slot_axes(graph, graph.axes_of(value.id), &[axis]);
            let all = [&[axis], &axes[..]].concat();
            let tensor = self.store(value.id, || graph.add_scratch(graph.type_of(value.id).dtype(), &all));
            let own = graph.tensors[tensor].dims.iter().map(|dim| dim.axes[0]);
            let outer = own.clone().position(|it| it == axis).expect("the value varies along it");
            Slots { tensor, axes: own.filter(|&it| it != axis).collect(), outer }
        })
    }

    /// Puts a value in the slot that `slot` names wherever `when` holds. No two of those along `along` may name the same.
    /// Of `count` slots, the others hold anything, unless they are cleared.
    pub fn place<'g>(
        &self,
        value: Term<'g>,
        slot: (Term<'g>, Term<'g>),
        along: &[AxisId],
        count: &Size,
        placing: Placing,
    ) -> Slots {
        self.place_beside(value, slot, along, along, count, placing)
    }

    /// Likewise, with the slots in memory where tensors have the axes `home`.
    pub fn place_beside<'g>(
        &self,
        value: Term<'g>,
        (when, slot): (Term<'g>, Term<'g>),
        along: &[AxisId],
        home: &[AxisId],
        count: &Size,
        placing: Placing,
    ) -> Slots {
        let slot = only_where(when, slot);
        value.edit(|graph| {
            let axes = slot_axes(graph, graph.axes_of(value.id) | graph.axes_of(slot.id), along);
            let own = home.iter().map(|&axis| depth(graph, axis)).max().flatten();
            let outer = axes.iter().take_while(|&&axis| depth(graph, axis) > own).count();
            let (indices, dtype) = (indices(graph, slot.id, &axes, outer), graph.type_of(value.id).dtype());
            let placed = graph.add(Node::Placed { value: value.id, indices, placing });
            let tensor = self.store(placed, || {
                let tensor = graph.add_scratch(dtype, &axes);
                graph.tensors[tensor]
                    .dims
                    .insert(outer, Dim { name: "slots".into(), length: count.clone(), axes: Vec::new() });
                tensor
            });
            Slots { tensor, axes, outer }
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
            let indices = indices(graph, slot.id, &self.axes, self.outer);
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

fn indices(graph: &mut Graph, slot: NodeId, axes: &[AxisId], outer: usize) -> Operands {
    let mut all: Operands = axes.iter().map(|&axis| graph.add(Node::Index(axis))).collect();
    all.insert(outer, slot);
    all
}

/// Some axes without others, in the order that tensors have them.
fn slot_axes(graph: &Graph, all: AxisSet, along: &[AxisId]) -> Vec<AxisId> {
    let mut axes: Vec<AxisId> = all.iter().filter(|axis| !along.contains(axis)).collect();
    axes.sort_by_key(|&axis| Reverse(depth(graph, axis)));
    axes
}

/// The most axes that lie inside one in any argument.
fn depth(graph: &Graph, axis: AxisId) -> Option<usize> {
    let inside = |dims: &[Dim]| dims.iter().flat_map(|dim| &dim.axes).rev().position(|&it| it == axis);
    graph
        .tensors
        .values()
        .filter(|tensor| tensor.role != Role::Scratch)
        .filter_map(|tensor| inside(&tensor.dims))
        .max()
}
