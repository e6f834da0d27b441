//! Writing only the elements that an index names.

use warpfold_ir::graph::{AxisId, AxisSet, Node, Operands, Placing};
use warpfold_ir::scalar::Op;

use super::axis::{numel, position};
use super::draft::Draft;
use super::length::length_symbol;
use super::promotion::Domain;
use super::recording::{as_one_step, step};
use super::value::compute;
use super::{Axis, InOut, Mistake, Val};

/// Which of the writes that an index names count.
struct Writes {
    /// The position, or -1 for a write that lies outside, or that a later one replaces.
    last: Val,
    /// The axes that the writes lie along, and one as long as the positions that there are.
    along: Vec<Axis>,
    bins: Axis,
}

/// # Indexed writes
///
/// The integer `index` names a row-major position within some of the tensor's `axes`. It may vary along axes
/// that the tensor lacks, and so may the value along those. An index outside is skipped, so -1 pads. The other elements stay as they were, and are not touched.
///
/// ```
/// # use warpfold::{BF16, I32, Program};
/// # Program::build("append", |k| {
/// let (tokens, slots, width) = (k.axis("tokens"), k.axis("slots"), k.axis("width"));
/// let (keys, slot) = (k.input("keys", BF16, [tokens, width]), k.input("slot", I32, [tokens]));
/// k.inout("cache", BF16, [slots, width]).write_at(slots, slot, keys);
/// # }).unwrap();
/// ```
impl InOut {
    /// Replaces the elements. Of equal indices, the last wins.
    #[track_caller]
    pub fn write_at(self, axes: impl AsRef<[Axis]>, index: impl Into<Val>, value: impl Into<Val>) {
        let (axes, index, value) = (axes.as_ref(), index.into().to_index(), value.into());
        as_one_step(|| {
            let (axes, index) = self.with_segments(axes, index, value);
            let axes = &axes[..];
            self.writes(axes, index).into_iter().for_each(|writes| self.place(axes, writes.last, value))
        });
    }

    /// Adds to the elements. The values of equal indices are summed first, so the tensor rounds once.
    #[track_caller]
    pub fn add_at(self, axes: impl AsRef<[Axis]>, index: impl Into<Val>, value: impl Into<Val>) {
        let (axes, index, value) = (axes.as_ref(), index.into().to_index(), value.into());
        as_one_step(|| {
            let (axes, index) = self.with_segments(axes, index, value);
            let axes = &axes[..];
            let Some(Writes { last, along, bins }) = self.writes(axes, index) else { return };
            let old = compute(|draft| {
                let indices = self.indices(draft, axes, last)?;
                Ok(draft.graph.add(Node::Load { tensor: self.tensor, indices, guard: None }))
            });
            let value = if (value + old).ty() == old.ty() { value.to_type(old.ty()) } else { value };
            let value = value.along(&self.other_dims(axes));
            let total =
                if along.is_empty() { value } else { value.sum_by(&along, index, bins).at(bins, last) };
            self.place(axes, last, old + total);
        });
    }

    pub(super) fn other_dims(self, axes: &[Axis]) -> Vec<Axis> {
        let others = step(|draft| {
            let dims: AxisSet = draft.declared_axes(self.tensor).into_iter().collect();
            Ok(draft.handles(dims - axes.iter().map(|axis| axis.id).collect()))
        });
        others.unwrap_or_default()
    }

    /// A dim that counts the writes' own segments is indexed too.
    fn with_segments(self, axes: &[Axis], index: Val, value: Val) -> (Vec<Axis>, Val) {
        let others = self.other_dims(axes);
        let decided = step(|draft| {
            let others: AxisSet = others.iter().map(|axis| axis.id).collect();
            let (index, value) = (draft.index(index)?, draft.settle(value, Domain::Any)?);
            let writes = (draft.graph.axes_of(index) | draft.graph.axes_of(value)) - others;
            Ok(draft.handles(draft.with_their_segments(writes) & others))
        });
        let along = [value.axes_without(&[], &[]), others].concat();
        let (mut axes, mut flat) = (axes.to_vec(), index.of_own_segments(&along));
        for segments in decided.unwrap_or_default() {
            let along = [&along[..], &flat.axes_without(&[], &[])].concat();
            let (own, count) = (segments.index().of_own_segments(&along), numel(&axes));
            flat = (own.ge(0) & flat.ge(0) & flat.lt(count)).select(own * count + flat, -1);
            axes.insert(0, segments);
        }
        (axes, flat)
    }

    fn writes(self, axes: &[Axis], index: Val) -> Option<Writes> {
        let (along, bins) = step(|draft| {
            let (tensor, index) = (self.unwritten(draft)?, draft.index(index)?);
            let axes = draft.distinct_axes(axes, || "the indexed axes".to_owned())?;
            let mut others = draft.declared_axes(tensor);
            if axes.is_empty() {
                return Err(Mistake::NoIndexedAxis { name: draft.tensor_name(tensor) });
            }
            if let Some(&absent) = axes.iter().find(|axis| !others.contains(axis)) {
                return Err(Mistake::UndeclaredDim {
                    name: draft.tensor_name(tensor),
                    axis: draft.axis_name(absent),
                    dims: draft.show_axes(others),
                });
            }
            others.retain(|axis| !axes.contains(axis));
            let along: AxisSet = draft.graph.axes_of(index) - draft.leaf_set(&others);
            draft.check_whole_pairs(tensor, draft.leaf_set(&axes) | draft.graph.axes_of(index))?;
            draft.check_unlisted(along)?;
            draft.check_unsharded(
                along,
                "take the indices of a write from",
                "write a total by key to the whole tensor",
            )?;
            let bins = draft.new_axis(format!("positions of {}", draft.tensor_name(tensor).0))?;
            draft.equate(bins, axes.into_iter().map(length_symbol).product())?;
            Ok((draft.handles(along), Axis::of(draft.owner, Some(bins))))
        })?;
        let mut counts = bins.holds(index);
        if !along.is_empty() {
            let position = position(&along);
            counts &= position.max_by(&along, index, bins).at(bins, index).eq(position);
        }
        Some(Writes { last: counts.select(index, -1), along, bins })
    }

    /// The index along each of the tensor's dims.
    fn indices(self, draft: &mut Draft, axes: &[Axis], index: Val) -> Result<Operands, Mistake> {
        let (declared, mut rest) = (draft.declared_axes(self.tensor), draft.index(index)?);
        let mut indices: Operands = declared.iter().map(|&axis| draft.position(&[axis])).collect();
        for (number, axis) in axes.iter().enumerate().rev() {
            let (dim, length) = (
                declared.iter().position(|&it| it == axis.id).expect("it was checked"),
                draft.numel(&[axis.id]),
            );
            // The outermost keeps what is left, and so the sign of an index that is skipped.
            indices[dim] = if number == 0 { rest } else { draft.graph.apply(Op::Mod, &[rest, length]) };
            rest = draft.graph.apply(Op::Div, &[rest, length]);
        }
        Ok(indices)
    }

    fn place(self, axes: &[Axis], index: Val, value: Val) {
        step(|draft| {
            let (tensor, indices, index) =
                (self.tensor, self.indices(draft, axes, index)?, draft.index(index)?);
            let (declared, own) = (draft.declared_axes(tensor), draft.graph.axes_of(index));
            let others = declared.iter().copied().filter(|&it| axes.iter().all(|axis| axis.id != it));
            let along: Vec<AxisId> = others.chain(own.iter()).collect();
            let value = draft.stored_form(tensor, draft.operand(value)?)?;
            let value = draft.stored_along(tensor, &along, value)?;
            let placed = draft.graph.add(Node::Placed { value, indices, placing: Placing::Scattered });
            draft.store(tensor, placed);
            Ok(())
        });
    }
}
