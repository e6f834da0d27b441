//! A list of fixed length that is kept inline while it is short.

use std::ops::{Deref, DerefMut};

/// A `SmallVec` would do, but it is invariant in `T`, so a call would refuse an argument that is borrowed
/// for less long than its earlier ones.
#[derive(Clone, Debug)]
pub(crate) enum Slots<T, const INLINE: usize> {
    Inline([Option<T>; INLINE], usize),
    Spilled(Vec<Option<T>>),
}

impl<T: Copy, const INLINE: usize> Slots<T, INLINE> {
    #[inline]
    pub(crate) fn empty(length: usize) -> Self {
        if length <= INLINE {
            Slots::Inline([None; INLINE], length)
        } else {
            Slots::Spilled(vec![None; length])
        }
    }
}

impl<T, const INLINE: usize> Deref for Slots<T, INLINE> {
    type Target = [Option<T>];

    #[inline]
    fn deref(&self) -> &[Option<T>] {
        match self {
            Slots::Inline(slots, length) => &slots[..*length],
            Slots::Spilled(slots) => slots,
        }
    }
}

impl<T, const INLINE: usize> DerefMut for Slots<T, INLINE> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Option<T>] {
        match self {
            Slots::Inline(slots, length) => &mut slots[..*length],
            Slots::Spilled(slots) => slots,
        }
    }
}
