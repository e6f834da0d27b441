//! Checks what interning does not:
//!
//! - each written tensor is stored once, or a scratch one perhaps never, with a value of its type and of no other axes;
//! - a load has an `I64` index for each dim, and reads no output;
//! - a monoid's lists agree in type with its elements, vary along no axis, and read only their own states;
//! - no state is read outside a monoid.

use super::{Graph, Node, NodeId, Reduction, Role, Side};
use crate::scalar::Type;
use crate::{EntityRef, VerifyError, ensure};

impl Graph {
    /// Checks the rules of the graph.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let reads_state = &mut Vec::with_capacity(self.node_count());
        for (id, node) in &self.nodes {
            reads_state.push(match node {
                Node::State { .. } | Node::Across(..) => true,
                Node::Apply(..) | Node::Load { .. } => {
                    self.operands(id).iter().any(|it| reads_state[it.index()])
                }
                _ => false,
            });
        }
        for (id, tensor) in &self.tensors {
            let stores = self.stores.iter().filter(|store| store.tensor == id).count();
            let is_unused = stores == 0 && tensor.role == Role::Scratch;
            ensure!(
                is_unused || stores == usize::from(tensor.role != Role::Input),
                "{id} is stored {stores} times"
            );
        }
        for store in &self.stores {
            let tensor = &self.tensors[store.tensor];
            ensure!(self.type_of(store.value) == tensor.dtype.widened(), "{store:?} has the wrong type");
            let written = match self.node(store.value) {
                Node::Placed { value, indices, .. } => {
                    ensure!(indices.len() == tensor.dims.len(), "{store:?} cannot be placed");
                    *value
                }
                _ => store.value,
            };
            ensure!(self.store_axes(store).includes(self.axes_of(written)), "{store:?} has a stray axis");
            self.verify_states(reads_state, &[store.value], &[], &[])?;
        }
        for id in self.live_nodes() {
            match self.node(id) {
                Node::Load { tensor, indices, .. } => {
                    let tensor = &self.tensors[*tensor];
                    ensure!(tensor.role != Role::Output, "{id} reads an output");
                    ensure!(indices.len() == tensor.dims.len(), "{id} has the wrong number of indices");
                    ensure!(
                        indices.iter().all(|&index| self.type_of(index) == Type::I64),
                        "{id} needs i64 indices"
                    );
                }
                Node::Reduced { reduction, .. } => {
                    self.verify_reduction(reads_state, self.reduction(*reduction))?
                }
                Node::Named(_) => self.verify_states(reads_state, &self.operands(id), &[], &[])?,
                _ => {}
            }
        }
        Ok(())
    }

    fn verify_reduction(&self, reads_state: &[bool], reduction: &Reduction) -> Result<(), VerifyError> {
        let Reduction { axes, elements, monoid, prefix, .. } = reduction;
        let types = |nodes: &[NodeId]| nodes.iter().map(|&node| self.type_of(node)).collect::<Vec<Type>>();
        let state = types(elements);
        ensure!(!axes.is_empty() && axes.len() == reduction.axis_set().len(), "a reduction over {axes:?}");
        ensure!(monoid.nodes().all(|node| self.axes_of(node).is_empty()), "a monoid varies along an axis");
        ensure!(types(&monoid.identity) == state && types(&monoid.combine) == state, "a monoid changes type");
        self.verify_states(reads_state, elements, &[], &state)?;
        self.verify_states(reads_state, &monoid.identity, &[], &state)?;
        self.verify_states(reads_state, &monoid.combine, &[Side::Left, Side::Right], &state)?;
        if let Some(key) = reduction.key {
            let is_apart =
                elements.iter().chain([&key.index]).all(|&it| !self.axes_of(it).contains(key.bins));
            let is_one_integer = matches!(state[..], [ty] if ty.is_integer());
            ensure!(
                is_apart && is_one_integer && self.type_of(key.index) == Type::U32,
                "a key does not suit its tally"
            );
        }
        if let Some(fold) = &monoid.fold {
            ensure!(
                monoid.commutes && prefix.is_none() && types(fold) == state,
                "a fold does not suit its monoid"
            );
            self.verify_states(reads_state, fold, &[Side::Tile], &state)?;
            let outside =
                self.reachable_through(fold.iter().copied(), |id| matches!(self.node(id), Node::Apply(..)));
            let leaks = outside.iter().any(|&id| matches!(self.node(id), Node::State { .. }));
            ensure!(!leaks, "a fold's result differs from state to state");
        }
        Ok(())
    }

    /// `reads_state` says which nodes have a state or a total in their own expression.
    fn verify_states(
        &self,
        reads_state: &[bool],
        roots: &[NodeId],
        sides: &[Side],
        state: &[Type],
    ) -> Result<(), VerifyError> {
        for id in self.reachable_through(roots.iter().copied(), |id| reads_state[id.index()]) {
            match self.node(id) {
                Node::State { side, component, ty } => {
                    ensure!(
                        sides.contains(side) && state.get(*component) == Some(ty),
                        "{id} is out of place"
                    );
                }
                Node::Across(op, value) => {
                    let suits = op.is_reducing() && op.result_type(&[self.type_of(*value); 2]).is_some();
                    ensure!(sides.contains(&Side::Tile) && suits, "{id} is out of place");
                }
                Node::Load { indices, .. } if !sides.is_empty() => {
                    self.verify_states(reads_state, indices, &[], &[])?
                }
                _ => {}
            }
        }
        Ok(())
    }
}
