//! Axes that run over the elements of a list of tensors.
//!
//! Such an axis is split into pages and the lanes of a page, and a member is a segment of the pages. A total over either masks the
//! padding, so no later stage has a case for lists but the loads and the stores.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, AxisSet, Node, PAGE, Role, Storage};
use warpfold_size::{Size, Symbol};

use super::axis::numel;
use super::draft::Draft;
use super::recording::{as_one_step, step};
use super::{Axis, Builder, Mistake, Val};
use crate::I32;

#[derive(Clone, Copy)]
pub(super) struct List {
    pub elements: AxisId,
    members: AxisId,
    pub pages: Axis,
    /// The ragged axis of a member's pages.
    pages_of_member: Axis,
    pub lane: Axis,
    /// The elements of each page.
    live: Val,
    pub storage: Storage,
}

/// # Lists of tensors
impl Axis {
    /// Makes this new axis run over all the elements of a [list of tensors](crate::TensorList), which `tensors` counts, and
    /// returns the axis within one of them.
    ///
    /// An argument along this axis has no other, and is given with [`Call::list`](crate::Call::list). Both axes take totals,
    /// statistics, [`index`](Self::index) and [`length`](Self::length), and nothing that needs neighbours or an order. As with
    /// [`split_at`](Self::split_at), `tensors` means each element's own. If this axis is [sharded](Self::sharded), each rank has a
    /// part of every tensor, of any size.
    ///
    /// ```
    /// # use warpfold::{F32, Program};
    /// # Program::build("norms", |k| {
    /// let (elements, tensors) = (k.axis("elements"), k.axis("tensors"));
    /// let members = elements.listed(tensors);
    /// let g = k.input("gradients", F32, [elements]);
    /// k.output("joint", F32, [], g.l2_norm(elements));
    /// k.output("each", F32, [tensors], g.l2_norm(members));
    /// # }).unwrap();
    /// ```
    #[track_caller]
    pub fn listed(self, tensors: Axis) -> Axis {
        let made = as_one_step(|| {
            let (name, is_sharded, [lane, bounds, members]) = step(|draft| {
                let elements = draft.axis(self)?;
                draft.check_unmeasured(elements)?;
                let (name, is_sharded) =
                    (draft.axis_name(elements).0, draft.sharded.take_if(|it| *it == elements).is_some());
                let mut new = |part: &str| {
                    Ok(Axis::of(draft.owner, Some(draft.new_axis(format!("{part} of {name}"))?)))
                };
                Ok((name.clone(), is_sharded, [new("a page")?, new("the bounds")?, new("a member")?]))
            })?;
            let (pages, builder) = (self.split_by(lane.exactly(PAGE)), Builder { owner: self.owner });
            let [live, starts] = [("pages", pages), ("members", bounds)].map(|(part, axis)| {
                builder.tensor(format!("the {part} of {name}"), I32, &[axis], Role::Input)
            });
            let (pages_of_member, counts) = (pages.split_at(tensors, starts.read()), live.read());
            step(|draft| {
                let (live, starts) = (live.tensor, starts.tensor);
                [live, starts].into_iter().for_each(|it| draft.graph.tensors[it].storage = Storage::OfList);
                draft.sharded = draft.sharded.or(is_sharded.then_some(pages.id));
                let storage = Storage::Paged { live, starts };
                draft.lists.push(List {
                    elements: self.id,
                    members: members.id,
                    pages,
                    pages_of_member,
                    lane,
                    live: counts,
                    storage,
                });
                Ok(members.id)
            })
        });
        Axis::of(self.owner, made)
    }

    /// Its list, and the axis of the pages that one of its rows has.
    #[track_caller]
    fn list(self) -> Option<(List, Axis)> {
        let list = step(|draft| Ok(draft.list_of(self)))??;
        Some((list, if list.elements == self.id { list.pages } else { list.pages_of_member }))
    }

    /// `None` unless it is a list's.
    #[track_caller]
    pub(super) fn listed_index(self) -> Option<Val> {
        self.list().map(|(list, pages)| list.live.cumsum(pages.exclusive()) + list.lane.index())
    }
}

impl List {
    pub fn is_live(self) -> Val {
        self.lane.index().lt(self.live)
    }
}

/// Some axes, with pages and lanes for any that is a list's, and the test that leaves the padding out.
#[track_caller]
pub(super) fn unlisted(axes: &[Axis]) -> (Vec<Axis>, Option<Val>) {
    let parts = |&axis: &Axis| axis.list().map_or(vec![axis], |(list, pages)| vec![pages, list.lane]);
    as_one_step(|| {
        let tests = axes.iter().filter_map(|axis| Some(axis.list()?.0.is_live()));
        (axes.iter().flat_map(parts).collect(), tests.reduce(|a, b| a & b))
    })
}

/// `None` unless one of the axes is a list's.
#[track_caller]
pub(super) fn listed_numel(axes: &[Axis]) -> Option<Val> {
    let (at, (list, pages)) =
        as_one_step(|| axes.iter().enumerate().find_map(|(at, axis)| Some((at, axis.list()?))))?;
    Some(list.live.sum(pages) * numel(&[&axes[..at], &axes[at + 1..]].concat()))
}

impl Draft {
    pub fn list_of(&self, axis: Axis) -> Option<List> {
        self.lists
            .iter()
            .copied()
            .find(|list| axis.owner == self.owner && [list.elements, list.members].contains(&axis.id))
    }

    /// Refuses axes that have padding.
    pub fn check_unlisted(&self, axes: AxisSet) -> Result<(), Mistake> {
        let listed = self.lists.iter().find(|list| axes.contains(list.lane.id));
        listed.map_or(Ok(()), |list| Err(Mistake::Listed { axis: self.axis_name(list.elements) }))
    }

    /// Refuses to change the meaning of an axis that a value, a tensor or a split has.
    pub fn check_unread(&self, axis: AxisId, method: &'static str) -> Result<(), Mistake> {
        let is_used = self.origins.iter().any(|it| it.parts.is_some_and(|parts| parts.contains(&axis)))
            || self.origins[axis.index()].parts.is_some()
            || self
                .graph
                .reachable(self.values.iter().copied())
                .into_iter()
                .any(|id| self.graph.domain_of(id).contains(axis))
            || self.graph.tensors.keys().any(|tensor| self.declared_axes(tensor).contains(&axis));
        if is_used { Err(Mistake::AxisInUse { axis: self.axis_name(axis), method }) } else { Ok(()) }
    }

    /// Likewise one of whose length anything has been said, since a list's counts its padding.
    fn check_unmeasured(&self, axis: AxisId) -> Result<(), Mistake> {
        let names = |size: &Size| size.symbols().contains(&Symbol(axis.as_u32()));
        let is_length = |id| matches!(self.graph.node(id), Node::Length(size) if names(size));
        let is_used = self.graph.axes.iter().any(|(id, it)| (id == axis) != names(&it.length))
            || self.requirements.iter().any(|it| names(it.0.condition.size()))
            || self.graph.reachable(self.values.iter().copied()).into_iter().any(is_length);
        if is_used {
            Err(Mistake::AxisInUse { axis: self.axis_name(axis), method: "listed" })
        } else {
            self.check_unread(axis, "listed")
        }
    }
}
