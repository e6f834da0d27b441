//! Lists of tensors. A program sees a list as one dense tensor, in which each member starts a new page, and the rest of its
//! last page is padding. Padding loads as zero, and stores to it are dropped.

use serde::Serialize;

use super::TensorId;

/// The elements of a page.
pub const PAGE: i64 = 2048;

/// Where a tensor's elements are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Storage {
    /// At strides from its address.
    #[default]
    Strided,
    /// Where the table of [`Page`]s at its address says.
    Paged {
        /// How many elements each page has.
        live: TensorId,
        /// The first page of each member, and then the count of them all.
        starts: TensorId,
    },
    /// It is one of those two, which come with a list and not from the caller.
    OfList,
    /// It is scratch memory, which the collective with this number sends.
    Sent(u32),
    /// Likewise one that it fills, from the tensor that has the same place among those sent. Its first dim is the ranks.
    Received(u32),
}

/// An entry of a list's table.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// Of its first element.
    pub address: u64,
    /// How many elements it has.
    pub live: u32,
}

impl Page {
    /// The size of an entry.
    pub const BYTES: u32 = 16;

    /// The pages of so many elements of `element_bytes` each.
    pub fn all(address: u64, elements: u64, element_bytes: u32) -> impl Iterator<Item = Page> {
        (0..elements).step_by(PAGE as usize).map(move |first| Page {
            address: address + first * u64::from(element_bytes),
            live: (elements - first).min(PAGE as u64) as u32,
        })
    }

    /// The address, the count, and how many of the elements may be accessed in vectors.
    pub fn to_bytes(self) -> [u8; Page::BYTES as usize] {
        let in_vectors =
            if self.address.is_multiple_of(super::Graph::PHASE_BYTES.into()) { self.live } else { 0 };
        (u128::from(self.address) | u128::from(self.live) << 64 | u128::from(in_vectors) << 96).to_le_bytes()
    }
}
