//! Global memory: allocations far apart in a 64-bit address space.

use rustc_hash::FxHashMap;

use crate::error::MemoryError;
use crate::region::{PAGE_BYTES, POISON, Page, Region, pieces};

/// Each allocation has `2^SLOT_BITS` addresses to itself, so no wrong 32-bit offset reaches another.
const SLOT_BITS: u32 = 40;
const SLOTS: u64 = 1 << 22;
/// Where an allocation starts in its slot: as aligned as CUDA promises, and no more.
const BASE: u64 = 256;

/// How much memory there is.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The total size of the live allocations.
    pub allocated_bytes: u64,
    /// The part of them that has been touched. Checking takes several times as much of the host.
    pub touched_bytes: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { allocated_bytes: 80 << 30, touched_bytes: 1 << 30 }
    }
}

/// A device's global memory.
pub struct Memory {
    regions: FxHashMap<u64, Region>,
    last_slot: u64,
    spare_bytes: u64,
    spare_pages: u64,
    /// The slot and number of each page that the current launch has accessed.
    accessed: Vec<(u64, u64)>,
    pub(crate) launches: u64,
}

fn split(address: u64) -> (u64, u64) {
    let address = address.wrapping_sub(BASE);
    (address >> SLOT_BITS, address % (1 << SLOT_BITS))
}

impl Memory {
    /// With nothing allocated.
    pub fn new(limits: Limits) -> Memory {
        Memory {
            regions: FxHashMap::default(),
            last_slot: 0,
            spare_bytes: limits.allocated_bytes.min(1 << (SLOT_BITS - 1)),
            spare_pages: limits.touched_bytes / PAGE_BYTES as u64,
            accessed: Vec::new(),
            launches: 0,
        }
    }

    /// Gives the address of uninitialised bytes. A freed address is not used again for as long as possible.
    pub fn allocate(&mut self, bytes: u64) -> Result<u64, MemoryError> {
        let mut slots = (self.last_slot..self.last_slot + SLOTS).map(|slot| slot % SLOTS + 1);
        let slot = slots.find(|slot| !self.regions.contains_key(slot)).filter(|_| bytes <= self.spare_bytes);
        self.last_slot = slot.ok_or(MemoryError::OutOfMemory { bytes })?;
        self.spare_bytes -= bytes;
        self.regions.insert(self.last_slot, Region::new(bytes));
        Ok((self.last_slot << SLOT_BITS) + BASE)
    }

    /// Frees what [`Self::allocate`] gave.
    pub fn free(&mut self, address: u64) -> Result<(), MemoryError> {
        let (slot, offset) = split(address);
        let region = if offset == 0 { self.regions.remove(&slot) } else { None };
        let region = region.ok_or(MemoryError::Unallocated { address, bytes: 0 })?;
        self.spare_bytes += region.bytes;
        self.spare_pages += region.pages.len() as u64;
        Ok(())
    }

    /// Copies to the host. A byte that was never written reads as `0xff`.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), MemoryError> {
        let (region, offset) = self.region(address, into.len() as u64)?;
        for (number, part, before) in pieces(offset, into.len() as u64) {
            let into = &mut into[before..before + part.len()];
            match region.pages.get(&number) {
                Some(page) => into.copy_from_slice(&page.bytes[part]),
                None => into.fill(region.background.unwrap_or(POISON)),
            }
        }
        Ok(())
    }

    /// Copies from the host.
    pub fn write(&mut self, address: u64, from: &[u8]) -> Result<(), MemoryError> {
        self.update(address, from.len() as u64, |bytes, written, before| {
            bytes.copy_from_slice(&from[before..before + bytes.len()]);
            written.fill(true);
        })
    }

    /// Sets bytes to `value`. Filling a whole allocation touches none of it.
    pub fn fill(&mut self, address: u64, bytes: u64, value: u8) -> Result<(), MemoryError> {
        let (slot, offset) = split(address);
        if let Some(region) =
            self.regions.get_mut(&slot).filter(|region| (offset, bytes) == (0, region.bytes))
        {
            self.spare_pages += region.pages.len() as u64;
            *region = Region { background: Some(value), ..Region::new(bytes) };
            return Ok(());
        }
        self.update(address, bytes, |bytes, written, _| {
            bytes.fill(value);
            written.fill(true);
        })
    }

    /// Copies between ranges that do not overlap. Uninitialised bytes stay so.
    pub fn copy(&mut self, from: u64, to: u64, bytes: u64) -> Result<(), MemoryError> {
        let (_, offset) = self.region(from, bytes)?;
        self.reserve(to, bytes)?;
        for (number, part, before) in pieces(offset, bytes) {
            let (source, _) = self.region(from, bytes)?;
            let blank = (
                [source.background.unwrap_or(POISON); PAGE_BYTES],
                [source.background.is_some(); PAGE_BYTES],
            );
            let (data, flags) = source.pages.get(&number).map_or(blank, |page| (page.bytes, page.written));
            self.update(to + before as u64, part.len() as u64, |bytes, written, before| {
                let taken = part.start + before..part.start + before + bytes.len();
                bytes.copy_from_slice(&data[taken.clone()]);
                written.copy_from_slice(&flags[taken]);
            })?;
        }
        Ok(())
    }

    /// The page of a kernel's aligned access, and where in it the access starts.
    #[inline]
    pub(crate) fn access(&mut self, address: u64, bytes: u64) -> Result<(&mut Page, usize), MemoryError> {
        let (slot, offset) = split(address);
        let region = self.regions.get_mut(&slot).filter(|region| region.holds(offset, bytes));
        let region = region.ok_or(MemoryError::Unallocated { address, bytes })?;
        let number = offset / PAGE_BYTES as u64;
        let page = region.page(number, &mut self.spare_pages).ok_or(MemoryError::OutOfMemory { bytes })?;
        if !page.has_accesses() {
            self.accessed.push((slot, number));
        }
        Ok((page, offset as usize % PAGE_BYTES))
    }

    /// Ends a launch, which orders its accesses before all later ones.
    pub(crate) fn end_launch(&mut self) {
        self.launches += 1;
        for (slot, number) in self.accessed.drain(..) {
            let page = self.regions.get_mut(&slot).and_then(|region| region.pages.get_mut(&number));
            page.expect("nothing is freed during a launch").forget_accesses();
        }
    }

    pub(crate) fn region(&self, address: u64, bytes: u64) -> Result<(&Region, u64), MemoryError> {
        let (slot, offset) = split(address);
        let region = self.regions.get(&slot).filter(|region| region.holds(offset, bytes));
        Ok((region.ok_or(MemoryError::Unallocated { address, bytes })?, offset))
    }

    /// Checks that all of a range can be written, so that none of it is if not.
    fn reserve(&self, address: u64, bytes: u64) -> Result<(), MemoryError> {
        let (region, offset) = self.region(address, bytes)?;
        let mut missing = pieces(offset, bytes).filter(|(number, ..)| !region.pages.contains_key(number));
        missing.nth(self.spare_pages as usize).map_or(Ok(()), |_| Err(MemoryError::OutOfMemory { bytes }))
    }

    /// Gives `change` each page's part of a range, its flags, and how much of the range comes before.
    fn update(
        &mut self,
        address: u64,
        bytes: u64,
        change: impl Fn(&mut [u8], &mut [bool], usize),
    ) -> Result<(), MemoryError> {
        self.reserve(address, bytes)?;
        let (slot, offset) = split(address);
        let region = self.regions.get_mut(&slot).expect("the range was reserved");
        for (number, part, before) in pieces(offset, bytes) {
            let page = region.page(number, &mut self.spare_pages).expect("the range was reserved");
            change(&mut page.bytes[part.clone()], &mut page.written[part], before);
        }
        Ok(())
    }
}
