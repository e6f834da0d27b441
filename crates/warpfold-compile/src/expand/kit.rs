//! What the expansions that rank or bin a row have in common.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Axis, AxisId, MAX_LENGTH, Over};
use warpfold_size::{Facts, Size};

use super::keys::Field;
use super::stash::Stash;
use crate::term::Term;

pub(super) struct Kit<'f> {
    pub facts: &'f Facts,
    pub stash: Stash,
    /// Each is made once, so that a row's value and its index come from the same nodes.
    axes: RefCell<FxHashMap<(&'static str, Size), AxisId>>,
}

impl<'f> Kit<'f> {
    pub fn new(facts: &'f Facts) -> Kit<'f> {
        Kit { facts, stash: Stash::default(), axes: RefCell::default() }
    }

    /// An axis of the compiler's own.
    pub fn axis(&self, any: Term<'_>, name: &'static str, length: impl Into<Size>) -> AxisId {
        let new = |(_, length): &(_, Size)| {
            any.edit(|graph| graph.axes.push(Axis { name: name.into(), length: length.clone() }))
        };
        *self.axes.borrow_mut().entry((name, length.into())).or_insert_with_key(new)
    }

    /// The least and the most that some axes' numel can be.
    pub fn numel(&self, any: Term<'_>, axes: &[AxisId]) -> (i64, i64) {
        let range = self.facts.interval(&any.look(|graph| graph.numel(axes.iter().copied())));
        let held = |end: i128| end.clamp(0, MAX_LENGTH.into()) as i64;
        (range.min.map_or(0, held), range.max.map_or(MAX_LENGTH, held))
    }

    /// The row-major position within some axes.
    pub fn position<'g>(&self, any: Term<'g>, axes: &[AxisId]) -> Field<'g> {
        Field::of(any.position(axes), (self.numel(any, axes).1 - 1).into())
    }
}

/// Whether a position lies in a row that is ragged.
pub(super) fn is_inside<'g>(any: Term<'g>, over: &Over) -> Option<Term<'g>> {
    let [position, start, end] =
        over.span.map(|it| [it.position, it.start, it.end].map(|id| any.sibling(id)))?;
    Some(start.le(position) & position.lt(end))
}

/// Both, where `None` always holds.
pub(super) fn both<'g>(a: Option<Term<'g>>, b: Term<'g>) -> Term<'g> {
    a.map_or(b, |a| a & b)
}
