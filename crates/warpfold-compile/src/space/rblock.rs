//! The RBLOCK rule: a kernel may be persistent only if its reduction numel is *proved* to be at most a
//! static power of two of at most [`MAX_PERSISTENT_RBLOCK`]. With no proof it is looped.

use warpfold_size::{Facts, Size};

pub(crate) const MAX_PERSISTENT_RBLOCK: u32 = crate::rewrite::HELD_ROW as u32;
pub(crate) const MAX_LOOPED_RBLOCK: u32 = 32768;

/// A reduction numel, and what is proved of it.
#[derive(Clone, Debug)]
pub(crate) struct RowBound {
    /// Simplified.
    pub numel: Size,
    pub at_most: Option<i64>,
}

impl RowBound {
    pub fn of(facts: &Facts, numel: &Size) -> RowBound {
        let numel = facts.simplify(numel);
        let mut at_most = facts.interval(&numel).max.and_then(|max| max.try_into().ok());
        // An interval is loose where a symbol appears twice, and the prover may know better.
        let powers = (0..=MAX_PERSISTENT_RBLOCK.ilog2()).rev().map(|power| 1i64 << power);
        for bound in powers.skip_while(move |&bound| at_most.is_some_and(|most| most <= bound)) {
            if !facts.prove_le(&numel, &bound.into()).is_proved() {
                break;
            }
            at_most = Some(bound);
        }
        RowBound { numel, at_most }
    }

    /// The smallest RBLOCK that is proved to hold the whole row.
    pub fn persistent_rblock(&self) -> Option<u32> {
        let bound = self.at_most.filter(|&bound| bound <= MAX_PERSISTENT_RBLOCK.into())?;
        Some((bound.max(1) as u32).next_power_of_two())
    }
}

#[cfg(test)]
mod tests {
    use warpfold_size::{Interval, Symbol};

    use super::*;

    #[test]
    fn persistent_needs_a_proof() {
        let (n, bounded) = (Size::from(Symbol(0)), Size::from(Symbol(1)));
        let mut facts = Facts::default();
        facts.assume_within(&n, Interval::at_least(1));
        facts.assume_within(&bounded, Interval::new(0, 4000));
        let rblock = |numel: Size| RowBound::of(&facts, &numel).persistent_rblock();

        assert_eq!(rblock(0.into()), Some(1));
        assert_eq!(rblock(1025.into()), Some(2048));
        assert_eq!(rblock(16384.into()), Some(16384));
        assert_eq!(rblock(16385.into()), None);
        assert_eq!(rblock(bounded.clone()), Some(4096));
        assert_eq!(rblock(&bounded * 5), None);
        assert_eq!(rblock(n.clone()), None);
        assert_eq!(rblock(n.minimum(512)), Some(512));
        assert_eq!(rblock((&n * 768).floor_div(&n)), Some(1024));
    }
}
