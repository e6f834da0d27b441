//! Tensors of 4-bit elements, which lie in pairs along their last dim.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Condition, TensorId};

use super::Mistake;
use super::draft::Draft;
use super::length::length_symbol;
use super::recording::Line;
use super::split::INNER;

impl Draft {
    /// Ends the last dim of each such tensor with an axis of two. It waits until the user has split all that they will.
    pub fn split_pairs(&mut self) -> Result<(), (Mistake, Line)> {
        let mut halves = AxisSet::EMPTY;
        for tensor in self.graph.tensors.keys() {
            let Some(axis) = self.paired_axis(tensor).filter(|&axis| !halves.contains(axis)) else {
                continue;
            };
            self.line = self.tensor_lines[tensor.index()];
            halves = halves | AxisSet::of(self.halve(axis, tensor).map_err(|mistake| (mistake, self.line))?);
        }
        Ok(())
    }

    /// Refuses a write that could name one element of a pair without the other. Its index runs along `axes`.
    pub fn check_whole_pairs(&self, tensor: TensorId, axes: AxisSet) -> Result<(), Mistake> {
        let last = self.paired_axis(tensor).and(self.declared_axes(tensor).pop());
        match last.filter(|&last| self.leaf_set(&[last]).intersects(axes)) {
            Some(last) => {
                Err(Mistake::HalfWritten { name: self.tensor_name(tensor), axis: self.axis_name(last) })
            }
            None => Ok(()),
        }
    }

    fn paired_axis(&self, tensor: TensorId) -> Option<AxisId> {
        self.leaves(&self.declared_axes(tensor)).pop().filter(|_| self.graph.tensors[tensor].dtype.is_pair())
    }

    fn halve(&mut self, axis: AxisId, tensor: TensorId) -> Result<AxisId, Mistake> {
        let (name, along) = (self.tensor_name(tensor), self.axis_name(axis));
        let reason =
            format!("{name} holds 4-bit elements in pairs, so the length of axis {along} must be even");
        self.require(Condition::MultipleOf(length_symbol(axis), 2), reason);
        let half = self.new_axis("a pair".into())?;
        self.equate(half, 2.into())?;
        self.split(axis, half, INNER).map(|_| half)
    }
}
