//! A block sorts a whole dim by a bitonic *network*. At each stage, two positions that differ in some bits are compared,
//! and the lesser key goes to the lower. So padding past the end stays there, and need not be held.

use smallvec::SmallVec;
use warpfold_ir::kernel::WARP;

use super::legality::Reason;
use super::{Fold, Mapping, Problem, Team};

/// Which of a thread's elements, and which thread, some bits of a position pick.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bits {
    pub element: u32,
    pub thread: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Stage {
    /// Those in which the two positions differ, and the highest of them.
    pub apart: Bits,
    pub highest: Bits,
}

pub(crate) struct Network {
    /// The least first.
    bits: SmallVec<[Bits; 16]>,
    /// The keys of one thread, and of the block.
    pub keys: u32,
    all_keys: i64,
}

impl Stage {
    pub fn crosses_warps(self) -> bool {
        self.apart.thread >= WARP
    }
}

impl Network {
    pub fn of(mapping: &Mapping, fold: Fold) -> Network {
        let mut bits = SmallVec::new();
        for dim in fold.folded.iter() {
            let (digit, tile) = (mapping.digit(dim), &mapping.schedule.tiles[dim]);
            let own = (tile.vector * mapping.repeats[dim]).next_power_of_two().ilog2();
            let of_elements =
                |range: std::ops::Range<u32>| range.map(|bit| Bits { element: 1 << bit, thread: 0 });
            bits.extend(of_elements(0..mapping.pitch(dim).ilog2()));
            bits.extend((0..digit.count.ilog2()).map(|bit| Bits { element: 0, thread: digit.stride << bit }));
            bits.extend(of_elements(mapping.pitch(dim).ilog2()..own));
        }
        let keys = mapping.elements(fold.folded) * Team::of(mapping, fold).results;
        Network { bits, keys, all_keys: i64::from(keys) * i64::from(mapping.threads) }
    }

    /// Each merge of two runs first compares one with the other's mirror image.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        (0..self.bits.len()).flat_map(move |top| {
            let join = |all: Bits, bit: &Bits| Bits {
                element: all.element | bit.element,
                thread: all.thread | bit.thread,
            };
            let mirror = Stage {
                apart: self.bits[..=top].iter().fold(Bits::default(), join),
                highest: self.bits[top],
            };
            [mirror]
                .into_iter()
                .chain(self.bits[..top].iter().rev().map(|&bit| Stage { apart: bit, highest: bit }))
        })
    }

    /// The shared memory for keys of so many words.
    pub fn bytes(&self, words: u32) -> i64 {
        if self.bits.iter().any(|bit| bit.thread >= WARP) { self.all_keys * i64::from(words) * 4 } else { 0 }
    }
}

impl Problem {
    pub(super) fn check_networks(&self, mapping: &Mapping) -> Result<(), Reason> {
        for dim in self.all_dims().iter().filter(|&dim| self.dims[dim].is_sorted) {
            require!(
                mapping.pitch(dim).is_power_of_two() && mapping.digit(dim).stride.is_power_of_two(),
                "a sort needs powers of two"
            );
            require!(
                !self.dims[dim].is_ordered,
                "a sort cannot share its dim with a monoid that does not commute"
            );
        }
        Ok(())
    }
}
