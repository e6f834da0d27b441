//! The scratch tensors that states travel in. A state goes in the first collective that follows all those which it needs.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Axis, AxisId, Graph, NodeId, Storage, Store, TensorId};
use warpfold_size::{Size, Symbol};

use crate::term::Term;

pub(super) struct Exchanges {
    pub ranks: AxisId,
    /// The store of each value that is sent, and the tensor that it arrives in.
    sent: RefCell<Vec<(Store, TensorId)>>,
    axes: RefCell<FxHashMap<(&'static str, Size), AxisId>>,
}

impl Exchanges {
    pub fn new(graph: &mut Graph, count: Symbol) -> Exchanges {
        let ranks = graph.axes.push(Axis { name: "ranks".into(), length: count.into() });
        Exchanges { ranks, sent: RefCell::default(), axes: RefCell::default() }
    }

    /// What a value is on each rank.
    pub fn gathered<'g>(&self, value: Term<'g>) -> Term<'g> {
        value.sibling(value.edit(|graph| {
            let mut sent = self.sent.borrow_mut();
            let known = sent.iter().find(|it| it.0.value == value.id).map(|it| it.1);
            let received = known.unwrap_or_else(|| {
                let (round, dtype) = (first_round(graph, value.id), graph.type_of(value.id).dtype());
                let axes: Vec<AxisId> =
                    [self.ranks].into_iter().chain(graph.axes_of(value.id).iter()).collect();
                let [tensor, received] = [&axes[1..], &axes].map(|axes| graph.add_scratch(dtype, axes));
                (graph.tensors[tensor].storage, graph.tensors[received].storage) =
                    (Storage::Sent(round), Storage::Received(round));
                sent.push((Store { tensor, value: value.id }, received));
                received
            });
            graph.read(received)
        }))
    }

    /// An axis of the compiler's own, made once.
    pub fn axis(&self, any: Term<'_>, name: &'static str, length: Size) -> AxisId {
        let new = |(_, length): &(_, Size)| {
            any.edit(|graph| graph.axes.push(Axis { name: name.into(), length: length.clone() }))
        };
        *self.axes.borrow_mut().entry((name, length)).or_insert_with_key(new)
    }

    pub fn into_stores(self) -> impl Iterator<Item = Store> {
        self.sent.into_inner().into_iter().map(|it| it.0)
    }
}

fn first_round(graph: &Graph, value: NodeId) -> u32 {
    let after = |id: NodeId| {
        if let Storage::Received(round) = graph.tensors[graph.tensor_of(id)?].storage {
            Some(round + 1)
        } else {
            None
        }
    };
    graph.reachable([value]).into_iter().filter_map(after).max().unwrap_or(0)
}
