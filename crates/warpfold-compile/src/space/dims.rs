//! A dim is a group of axes that a kernel treats as one flat range.

use std::ops::{BitAnd, BitOr, Sub};

use warpfold_ir::graph::{AxisId, MAX_LENGTH};
use warpfold_size::Size;

use super::schedule::Label;

pub(crate) const MAX_DIMS: usize = 8;

pub(crate) type PerDim<T> = [T; MAX_DIMS];

#[derive(Clone, Debug)]
pub(crate) struct Dim {
    /// Outermost first. There are none in a dim that only takes up spare lanes.
    pub axes: Vec<AxisId>,
    pub label: Label,
    pub length: Size,
    /// What the length is proved to lie between, and to be a multiple of.
    pub least: i64,
    pub most: i64,
    pub multiple: i64,
    /// A power of two that divides its innermost axis's length.
    pub inner_multiple: u32,
    /// The length at each of the variant's samples.
    pub samples: Vec<i64>,
    /// Whether blocks that do not meet may share it, and whether a thread may loop along it.
    pub can_spread: bool,
    pub can_loop: bool,
    /// Whether a reduction along it finishes in this launch, or is left in parts.
    pub is_folded: bool,
    pub is_split: bool,
    /// Whether some scan runs along it forwards, and whether some does backwards.
    pub scans: [bool; 2],
    /// Whether a network sorts it, and whether it has a tally's bins.
    pub is_sorted: bool,
    pub is_binned: bool,
    /// Whether its elements must be combined in order.
    pub is_ordered: bool,
    /// The other dims of the values that have it. Dims that never meet can use the same lanes.
    pub meets: Dims,
}

impl Dim {
    pub fn constant(&self) -> Option<i64> {
        (self.least == self.most).then_some(self.most)
    }

    /// Whether only data bounds its rows.
    pub fn is_endless(&self) -> bool {
        self.least >= MAX_LENGTH
    }

    pub fn is_scanned(&self) -> bool {
        self.scans.contains(&true)
    }

    /// Whether its tiles are taken last to first.
    pub fn is_reversed(&self) -> bool {
        self.scans == [false, true]
    }

    pub fn is_multiple_of(&self, factor: u32) -> bool {
        self.multiple % i64::from(factor) == 0
    }
}

/// A set of dims, by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Dims(u8);

impl Dims {
    pub const NONE: Dims = Dims(0);

    pub fn of(dim: usize) -> Dims {
        Dims(1 << dim)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn contains(self, dim: usize) -> bool {
        self.0 >> dim & 1 == 1
    }

    pub fn includes(self, other: Dims) -> bool {
        (other - self).is_empty()
    }

    pub fn intersects(self, other: Dims) -> bool {
        !(self & other).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let dim = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(dim)
        })
    }
}

impl FromIterator<usize> for Dims {
    fn from_iter<I: IntoIterator<Item = usize>>(dims: I) -> Dims {
        dims.into_iter().map(Dims::of).fold(Dims::NONE, BitOr::bitor)
    }
}

impl BitOr for Dims {
    type Output = Dims;

    fn bitor(self, other: Dims) -> Dims {
        Dims(self.0 | other.0)
    }
}

impl BitAnd for Dims {
    type Output = Dims;

    fn bitand(self, other: Dims) -> Dims {
        Dims(self.0 & other.0)
    }
}

impl Sub for Dims {
    type Output = Dims;

    fn sub(self, other: Dims) -> Dims {
        Dims(self.0 & !other.0)
    }
}
