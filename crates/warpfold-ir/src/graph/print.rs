use std::fmt;

use warpfold_size::Size;

use super::{AxisId, Condition, Graph, Node, NodeId};
use crate::Shown;

impl Graph {
    /// A size in the user's names.
    pub fn show_size(&self, size: &Size) -> String {
        size.display(&|symbol| Shown(self.symbol_name(symbol)).to_string())
    }

    /// A condition in the user's names.
    pub fn show_condition(&self, condition: &Condition) -> String {
        let size = self.show_size(condition.size());
        match condition {
            Condition::AtLeast(_, bound) => format!("{size} >= {bound}"),
            Condition::AtMost(_, bound) => format!("{size} <= {bound}"),
            Condition::Exactly(_, value) => format!("{size} == {value}"),
            Condition::MultipleOf(_, factor) => format!("{size} is a multiple of {factor}"),
        }
    }

    /// Axes in the user's names, as `[rows, columns]`.
    pub fn show_axes(&self, axes: impl IntoIterator<Item = AxisId>) -> String {
        let names: Vec<&str> = axes.into_iter().map(|axis| self.axes[axis].name.as_str()).collect();
        format!("[{}]", Shown(names.join(", ")))
    }

    fn show_node(&self, id: NodeId) -> String {
        match self.node(id) {
            Node::Constant(value) => value.to_string(),
            Node::Scalar(scalar) => format!("scalar {:?}", self.scalars[*scalar].name),
            Node::Length(size) => format!("length {}", self.show_size(size)),
            Node::Index(axis) => format!("index {:?}", self.axes[*axis].name),
            Node::Load { tensor, indices, guard } => {
                let guard = guard.map(|guard| format!(" where {guard}")).unwrap_or_default();
                format!("load {:?}{indices:?}{guard}", self.tensors[*tensor].name)
            }
            Node::Placed { value, indices, .. } => format!("{value} placed at {indices:?}"),
            Node::Apply(op, operands) => format!("{op} {operands:?}"),
            Node::Named(it) => {
                format!(
                    "{:?} of {} over {} with {:?}",
                    it.op,
                    it.body(),
                    self.show_axes(it.over.clone()),
                    it.free
                )
            }
            Node::State { side, component, .. } => format!("{side:?}.{component}"),
            Node::Across(op, value) => format!("across {op} {value}"),
            Node::Reduced { reduction, component } => {
                let found = self.reduction(*reduction);
                let axes = self.show_axes(found.axes.iter().copied());
                let prefix = found
                    .prefix
                    .map(|prefix| format!(" as {prefix:?}"))
                    .or(found.key.map(|key| format!(" at {key:?}")))
                    .unwrap_or_default();
                format!(
                    "{reduction}.{component} of {:?} over {axes}{prefix} by {:?}",
                    found.elements, found.monoid
                )
            }
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "program {:?}", self.name)?;
        for axis in self.axes.values() {
            writeln!(f, "  axis {:?} of length {}", axis.name, self.show_size(&axis.length))?;
        }
        if let Some(sharding) = self.sharding {
            writeln!(f, "  axis {:?} is sharded", self.axes[sharding.axis].name)?;
        }
        for requirement in &self.requirements {
            writeln!(f, "  requires {}", self.show_condition(&requirement.condition))?;
        }
        for tensor in self.tensors.values() {
            let dims: Vec<&str> = tensor.dims.iter().map(|dim| dim.name.as_str()).collect();
            let kind = if tensor.is_paged() { ", a list" } else { "" };
            writeln!(f, "  {:?} {:?}: {}{dims:?}{kind}", tensor.role, tensor.name, tensor.dtype)?;
        }
        for id in self.live_nodes() {
            let axes = self.show_axes(self.axes_of(id).iter());
            let span = self.span_of(id).map(|span| format!(" within {span:?}")).unwrap_or_default();
            writeln!(f, "  {id}: {}{axes} = {}{span}", self.type_of(id), self.show_node(id))?;
        }
        for store in &self.stores {
            writeln!(f, "  store {:?} = {}", self.tensors[store.tensor].name, store.value)?;
        }
        Ok(())
    }
}
