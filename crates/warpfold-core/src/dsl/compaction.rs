//! Writing only the elements that meet a condition.

use warpfold_ir::graph::{Node, Operands, Placing};

use super::recording::{as_one_step, step};
use super::value::compute;
use super::{Axis, InOut, Mistake, Val};

impl InOut {
    /// Writes `value` wherever `keep` holds along `from`, in order, to the first positions along the tensor's axis `to`,
    /// which may be the same axis. `from` may be [cut at a length](Axis::up_to). Gives their count, as an `i64`.
    ///
    /// The rest of the tensor stays as it was. Elements that do not fit are counted, and not written.
    ///
    /// ```
    /// # use warpfold::{F32, I64, Program};
    /// # Program::build("positive", |k| {
    /// let n = k.axis("n");
    /// let x = k.input("x", F32, [n]);
    /// k.output("count", I64, [], k.inout("positive", F32, [n]).compact(x, x.gt(0), n, n));
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn compact(self, value: impl Into<Val>, keep: Val, from: Axis, to: Axis) -> Val {
        let (value, keep) = (value.into(), compute(|draft| draft.condition(keep, "`compact`")));
        let (keep, from) = match from.padded() {
            Some(whole) => (keep.or_past_end(&[from], false), whole),
            None => (keep, from),
        };
        let keep = keep.along(&[from]);
        let (place, count) = as_one_step(|| (keep.select(keep.cumsum(from) - 1, -1), keep.sum(from)));
        let place = as_one_step(|| place.of_own_segments(&self.other_dims(&[to])));
        step(|draft| {
            let (from, to, place) = (draft.axis(from)?, draft.axis(to)?, draft.index(place)?);
            let (tensor, mut axes) = (self.unwritten(draft)?, draft.declared_axes(self.tensor));
            let Some(dim) = axes.iter().position(|&axis| axis == to) else {
                return Err(Mistake::UndeclaredDim {
                    name: draft.tensor_name(tensor),
                    axis: draft.axis_name(to),
                    dims: draft.show_axes(axes),
                });
            };
            draft.check_whole_pairs(tensor, draft.leaf_set(&[to]) | draft.graph.axes_of(place))?;
            draft.check_unsharded(
                draft.leaf_set(&[from, to]),
                "compact along",
                "give each element its place with `cumsum`",
            )?;
            axes[dim] = from;
            axes.iter().try_for_each(|&axis| {
                draft.check_undecided(axis, draft.leaf_set(&[from]), "another dim of what is compacted")
            })?;
            if draft.leaf_set(&axes).len() < draft.leaves(&axes).len() {
                return Err(Mistake::RepeatedAxis {
                    list: "the compacted axis and the tensor's others".into(),
                    axis: draft.axis_name(from),
                });
            }
            let mut indices: Operands = axes.iter().map(|&axis| draft.position(&[axis])).collect();
            indices[dim] = draft.stored_along(tensor, &axes, place)?;
            let value = draft.stored_form(tensor, draft.operand(value)?)?;
            let value = draft.stored_along(tensor, &axes, value)?;
            let placing = Placing::Packed(from);
            let placed = draft.graph.add(Node::Placed { value, indices, placing });
            draft.store(tensor, placed);
            Ok(())
        });
        count
    }
}
