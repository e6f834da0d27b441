//! Finds the key at which a running total of weights, in the order of the keys, reaches a target.
//!
//! It goes a digit at a time from the top. A tally of the keys that have the digits so far, and a scan of its bins, give the
//! next. The weights are integers, so the answer is exact whatever the schedule.

use warpfold_ir::graph::{AxisId, Over, Prefix};
use warpfold_ir::scalar::{Op, Type};

use super::keys::Field;
use super::kit::{Kit, both};
use crate::term::Term;

/// A row that one block holds, and that is no shorter than its bins, takes wider digits. Other rows' blocks exchange them.
const DIGIT_BITS: u32 = 9;
const WIDE_DIGIT_BITS: u32 = 11;
const WIDE_ROWS: std::ops::RangeInclusive<i64> = 1 << WIDE_DIGIT_BITS..=1 << 15;

pub(super) struct Picked<'g> {
    /// For each field. They mean nothing unless the target is reached.
    pub keys: Vec<Term<'g>>,
    pub is_reached: Option<Term<'g>>,
    /// What the elements with that key must add to those before them.
    pub rest: Term<'g>,
}

impl Kit<'_> {
    /// The first of the `fields` counts most. `target` has the type of `weight`.
    pub fn pick<'g>(
        &self,
        fields: &[Field<'g>],
        weight: Term<'g>,
        mut is_live: Option<Term<'g>>,
        target: Term<'g>,
        axes: &[AxisId],
    ) -> Picked<'g> {
        let widest =
            if WIDE_ROWS.contains(&self.numel(weight, axes).1) { WIDE_DIGIT_BITS } else { DIGIT_BITS };
        let mut picked = Picked { keys: Vec::new(), is_reached: None, rest: target };
        for &field in fields {
            let mut key = Field { bits: 0, ..field };
            for shift in (0..field.bits).step_by(32).rev() {
                let word = field.part(shift, (field.bits - shift).min(32));
                let found = self.pick_word(word, widest, weight, is_live, &mut picked, axes);
                (key, is_live) =
                    (key.then(Field { term: found, ..word }), Some(both(is_live, word.term.eq(found))));
            }
            picked.keys.push(if field.bits == 0 { field.term.like(0) } else { key.term });
        }
        picked
    }

    fn pick_word<'g>(
        &self,
        word: Field<'g>,
        widest: u32,
        weight: Term<'g>,
        is_live: Option<Term<'g>>,
        picked: &mut Picked<'g>,
        axes: &[AxisId],
    ) -> Term<'g> {
        let passes = word.bits.div_ceil(widest);
        let bits = word.bits.div_ceil(passes);
        let (digits, mut prefix) = (self.axis(weight, "digits", 1i64 << bits), word.term.like(0));
        for shift in (0..passes).rev().map(|pass| pass * bits) {
            // A key with other digits so far wraps round, or lies past the bins.
            let digit = (word.term - prefix) >> shift;
            let digit = is_live.map_or(digit, |is_live| is_live.select(digit, u32::MAX));
            let totals = weight.tally(Op::Add, digit, digits, picked.is_reached.is_some(), axes);
            let so_far = totals.running(Op::Add, totals.like(0), &[digits], Prefix::default());
            let (is_short, over) = (so_far.lt(picked.rest), &Over { axes: vec![digits], span: None });
            let passed = is_short.cast(Type::U32).total(Op::Add, over);
            picked.is_reached.get_or_insert(passed.lt(1u32 << bits));
            picked.rest = picked.rest - is_short.select(so_far, 0).total(Op::Max, over);
            prefix = prefix + (passed << shift);
        }
        prefix
    }
}
