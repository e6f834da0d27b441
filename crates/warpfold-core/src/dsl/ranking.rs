//! The reductions that find where the best elements are.

use warpfold_ir::graph::{Condition, NamedOp, Part};

use super::length::length_symbol;
use super::limits::Limit;
use super::promotion::Domain;
use super::recording::step;
use super::value::Operand;
use super::{Axis, Mistake, Val};

/// # Ranking
///
/// An index is an `i64`, and over several axes it is the row-major position within them. A NaN ranks first,
/// and the lowest index wins a tie. A call with too few elements is refused. Along a ragged axis, a place that a row
/// cannot fill has the index -1 instead.
impl Val {
    /// The index of the greatest element.
    #[track_caller]
    pub fn argmax(self, axes: impl AsRef<[Axis]>) -> Val {
        self.max_with_index(axes).1
    }

    /// The index of the least element.
    #[track_caller]
    pub fn argmin(self, axes: impl AsRef<[Axis]>) -> Val {
        self.min_with_index(axes).1
    }

    /// The greatest element and its index, from one reduction.
    #[track_caller]
    pub fn max_with_index(self, axes: impl AsRef<[Axis]>) -> (Val, Val) {
        self.best_with_index(false, axes.as_ref())
    }

    /// The least element and its index, from one reduction.
    #[track_caller]
    pub fn min_with_index(self, axes: impl AsRef<[Axis]>) -> (Val, Val) {
        self.best_with_index(true, axes.as_ref())
    }

    /// The greatest elements and their indices, best first along `places`, whose length must already be
    /// declared [`exactly`](Axis::exactly), from 1 to 2048. A zero may lose its sign.
    ///
    /// ```
    /// # use warpfold::{F32, I32, Program};
    /// # Program::build("router", |k| {
    /// let (experts, top) = (k.axis("experts"), k.axis("top").exactly(8));
    /// let (scores, chosen) = k.input("scores", F32, [experts]).top_k(experts, top);
    /// k.output("weights", F32, [top], scores / scores.sum(top));
    /// k.output("chosen", I32, [top], chosen);
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn top_k(self, axes: impl AsRef<[Axis]>, places: Axis) -> (Val, Val) {
        self.top(axes.as_ref(), places, true)
    }

    /// The same elements as [`top_k`](Self::top_k), in an order that is the same on every run. It spares a long row's a sort.
    #[track_caller]
    pub fn top_k_unordered(self, axes: impl AsRef<[Axis]>, places: Axis) -> (Val, Val) {
        self.top(axes.as_ref(), places, false)
    }

    #[track_caller]
    fn top(self, axes: &[Axis], places: Axis, is_ordered: bool) -> (Val, Val) {
        let (x, count) = (self.to_number(), self.place_count(places));
        require_elements(axes, count, &format!("a top-{count}"));
        let is_ragged =
            step(|draft| Ok(draft.span(&draft.reduced_axes(axes)?).is_some())).unwrap_or_default();
        x.top_parts(axes, places, count, is_ordered || is_ragged)
    }

    #[track_caller]
    fn top_parts(self, axes: &[Axis], places: Axis, count: usize, is_ordered: bool) -> (Val, Val) {
        let (part, place) = (|part| NamedOp::Top { count, is_ordered, part }, [places.index()]);
        (self.named(part(Part::Value), axes, &place), self.named(part(Part::Index), axes, &place))
    }

    /// The best elements in the order of their indices. Places that the row cannot fill have the index -1.
    #[track_caller]
    pub(crate) fn best_of_any(self, axis: Axis, places: Axis) -> (Val, Val) {
        self.top_parts(&[axis], places, self.place_count(places), false)
    }

    /// An axis with so many places, if this is a literal that a top-k along a whole axis can take.
    #[track_caller]
    pub(crate) fn places_along(self, axis: Axis) -> Option<Axis> {
        step(|draft| {
            let count = match draft.operand(self)? {
                Operand::Literal(count)
                    if count.ty().is_integer() && draft.ragged(draft.any_axis(axis)?).is_none() =>
                {
                    count.as_int()
                }
                _ => 0,
            };
            if !(1..=Limit::TopK.most() as i128).contains(&count) {
                return Ok(None);
            }
            let places = draft.new_axis("top-k".into())?;
            draft.equate(places, (count as i64).into()).map(|()| Some(Axis::of(draft.owner, Some(places))))
        })
        .flatten()
    }

    #[track_caller]
    fn best_with_index(self, least: bool, axes: &[Axis]) -> (Val, Val) {
        require_elements(axes, 1, if least { "an argmin" } else { "an argmax" });
        let part = |part| NamedOp::Best { least, part };
        (self.named(part(Part::Value), axes, &[]), self.named(part(Part::Index), axes, &[]))
    }

    /// The length of `places`, which this value must not vary along.
    #[track_caller]
    fn place_count(self, places: Axis) -> usize {
        let count = step(|draft| {
            let (value, places) = (draft.settle(self, Domain::Any)?, draft.axis(places)?);
            let is_new = !draft.graph.axes_of(value).intersects(draft.leaf_set(&[places]));
            match draft.graph.axes[places].length.as_constant().map(usize::try_from) {
                Some(Ok(count @ 1..)) if is_new => Limit::TopK.check(count).map(|()| count),
                _ => Err(Mistake::BadPlaces { axis: draft.axis_name(places) }),
            }
        });
        count.unwrap_or(1)
    }
}

#[track_caller]
fn require_elements(axes: &[Axis], count: usize, purpose: &str) {
    step(|draft| {
        let axes = draft.reduced_axes(axes)?;
        if draft.span(&axes).is_some() {
            return Ok(());
        }
        let numel = axes.iter().copied().map(length_symbol).product();
        let elements = if count == 1 { "an element".to_owned() } else { format!("{count} elements") };
        let reason = format!("{purpose} over {} needs at least {elements}", draft.show_axes(axes));
        draft.require(Condition::AtLeast(numel, count as i64), reason);
        Ok(())
    });
}
