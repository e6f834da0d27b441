//! The threads that share a reduction, and the memory in which their states meet.

use smallvec::SmallVec;
use warpfold_ir::kernel::WARP;

use super::access::power_in;
use super::{Exchange, Fold, Mapping};

/// `thread / stride % count`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digit {
    pub stride: u32,
    pub count: u32,
}

pub(crate) type Digits = SmallVec<[Digit; 4]>;

/// The threads that differ only in their lanes along a reduction's own dims.
#[derive(Clone, Debug)]
pub(crate) struct Team {
    /// The members within one warp, which can shuffle.
    pub near: Digits,
    /// The parties of such members, which meet in shared memory.
    pub far: Digits,
    /// What tells the block's teams apart.
    pub kept: Digits,
    pub blocks: u32,
    /// The results of each thread.
    pub results: u32,
}

fn count(digits: &[Digit]) -> u32 {
    digits.iter().map(|digit| digit.count).product()
}

impl Team {
    pub fn of(mapping: &Mapping, fold: Fold) -> Team {
        let (mut near, mut far, mut blocks) = (Digits::new(), Digits::new(), 1);
        for dim in fold.folded.iter() {
            // The threads of a block have met in a tally's table.
            let Digit { stride, count } =
                if fold.is_tally() { Digit { stride: 1, count: 1 } } else { mapping.digit(dim) };
            let in_warp = if stride.is_power_of_two() && !mapping.unshuffled.contains(dim) {
                power_in(count).min(WARP / stride).max(1)
            } else {
                1
            };
            near.extend((in_warp > 1).then_some(Digit { stride, count: in_warp }));
            far.extend(
                (count > in_warp).then_some(Digit { stride: stride * in_warp, count: count / in_warp }),
            );
            blocks *= mapping.schedule.tiles[dim].cluster;
        }
        let kept =
            fold.results().iter().map(|dim| mapping.digit(dim)).filter(|digit| digit.count > 1).collect();
        Team { near, far, kept, blocks, results: mapping.elements(fold.results()) }
    }

    pub fn in_warp(&self) -> u32 {
        count(&self.near)
    }

    pub fn parties(&self) -> u32 {
        count(&self.far)
    }

    pub fn teams(&self) -> u32 {
        count(&self.kept)
    }

    pub fn needs_exchange(&self) -> bool {
        self.parties() * self.blocks > 1
    }

    /// The members of a warp that share out the reading of `states` states, and then shuffle.
    pub fn readers(&self, states: u32) -> u32 {
        power_in(states).min(self.in_warp())
    }

    /// The states that meet at each step of an exchange, with whether they come from the whole cluster.
    pub fn steps(&self, form: Exchange) -> impl Iterator<Item = (u32, bool)> + use<> {
        let steps = match form {
            Exchange::Direct => [(self.parties() * self.blocks, self.blocks > 1), (1, false)],
            Exchange::ByBlock | Exchange::Dealt => [(self.parties(), false), (self.blocks, true)],
        };
        steps.into_iter().filter(|&(states, _)| states > 1)
    }

    /// The shared memory for an exchange of states of so many words.
    pub fn exchange_bytes(&self, form: Exchange, words: u32) -> i64 {
        let states = match form {
            _ if !self.needs_exchange() => 0,
            Exchange::Dealt => self.parties() + if self.blocks > 1 { self.blocks } else { 0 } + 1,
            _ => self.steps(form).map(|(states, _)| states).sum(),
        };
        i64::from(states) * self.words(words) * 4
    }

    /// Of all the block's results, if a state has so many.
    pub fn words(&self, each: u32) -> i64 {
        i64::from(self.teams() * self.results) * i64::from(each)
    }
}
