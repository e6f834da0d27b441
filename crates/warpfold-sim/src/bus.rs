//! Carries out one thread's access, and checks it.

use warpfold_ir::scalar::{Op, Scalar};

use crate::error::{Fault, FaultKind, MemoryError, Place, Site};
use crate::mailbox::Mailbox;
use crate::memory::Memory;
use crate::program::{AtomicStep, Program};
use crate::race::{Cell, History, Kind, Stamp};
use crate::region::{PAGE_BYTES, Page, Region};

/// After this many trips of waiting loops with nothing written and no block ended, none ever will.
const MOST_IDLE_TRIPS: u32 = 1 << 16;

/// The bytes of an access, little-endian.
pub type Data = u128;

/// A block's shared memory.
pub struct Shared {
    pub region: Region,
    /// The store from another block that this one must outlive by the longest.
    pub last_peer_store: Option<Stamp>,
    pub mailboxes: Vec<Mailbox>,
}

/// What the threads of a launch share.
pub struct Bus<'a> {
    pub program: &'a Program,
    pub arguments: &'a [u64],
    pub global: &'a mut Memory,
    /// Of each block of the running cluster.
    pub shared: Vec<Shared>,
    pub history: History,
    pub idle_trips: u32,
    /// Whether the running cluster's blocks have waited for each other yet.
    pub peers_started: bool,
}

/// The page of an access, and where in it the access starts.
#[inline]
fn locate<'a>(
    global: &'a mut Memory,
    shared: &'a mut [Shared],
    place: Place,
    bytes: u32,
) -> Result<(&'a mut Page, usize), FaultKind> {
    match place {
        Place::Global { address } if address % u64::from(bytes) == 0 => {
            global.access(address, bytes.into()).map_err(|error| match error {
                MemoryError::Unallocated { .. } => FaultKind::Stray { place, bytes },
                MemoryError::OutOfMemory { .. } => FaultKind::OutOfMemory,
            })
        }
        Place::Shared { rank, offset } if offset % bytes as i32 == 0 => {
            let block =
                shared.get_mut(rank as usize).filter(|it| it.region.holds(offset as u64, bytes.into()));
            let region = &mut block.ok_or(FaultKind::Stray { place, bytes })?.region;
            let page = region.page((offset as usize / PAGE_BYTES) as u64, &mut 1);
            Ok((page.expect("one page was spare"), offset as usize % PAGE_BYTES))
        }
        _ => Err(FaultKind::Misaligned { place, bytes }),
    }
}

impl Bus<'_> {
    pub fn load(&mut self, now: Stamp, place: Place, bytes: u32) -> Result<Data, Box<Fault>> {
        let (page, start) = match locate(self.global, &mut self.shared, place, bytes) {
            Ok(found) => found,
            Err(kind) => return Err(self.fault(now, kind)),
        };
        let part = start..start + bytes as usize;
        if let Err(other) =
            page.cells(start, part.len()).iter_mut().try_for_each(|it| it.read(now, &self.history))
        {
            return Err(self.conflict(now, place, other));
        }
        if page.written[part.clone()].contains(&false) {
            return Err(self.fault(now, FaultKind::Uninitialised { place }));
        }
        let mut data = [0; size_of::<Data>()];
        data[..part.len()].copy_from_slice(&page.bytes[part]);
        Ok(Data::from_le_bytes(data))
    }

    pub fn store(&mut self, now: Stamp, place: Place, bytes: u32, data: Data) -> Result<(), Box<Fault>> {
        self.note_peer_store(now, place)?;
        let (page, start) = match locate(self.global, &mut self.shared, place, bytes) {
            Ok(found) => found,
            Err(kind) => return Err(self.fault(now, kind)),
        };
        let part = start..start + bytes as usize;
        if let Err(other) =
            page.cells(start, part.len()).iter_mut().try_for_each(|it| it.write(now, &self.history))
        {
            return Err(self.conflict(now, place, other));
        }
        page.written[part.clone()].fill(true);
        page.bytes[part].copy_from_slice(&data.to_le_bytes()[..bytes as usize]);
        Ok(())
    }

    /// Ends a copy into shared memory.
    pub fn land(&mut self, now: Stamp, to: Place, bytes: u32) {
        let (page, start) = locate(self.global, &mut self.shared, to, bytes).expect("the copy started");
        page.cells(start, bytes as usize).fill(Cell::written(now));
    }

    /// Gives the access's result.
    pub fn atomic(
        &mut self,
        now: Stamp,
        place: Place,
        step: &AtomicStep,
        operand: u64,
    ) -> Result<u64, Box<Fault>> {
        let (now, bytes) = (Stamp { kind: Kind::Atomic, ..now }, step.at.bytes);
        let here = self.history.phases[now.phase as usize];
        let is_write = matches!(step.operand, Some((None, _)));
        let found = if is_write { operand } else { self.load(now, place, bytes)? as u64 };
        if let Some((op, _)) = step.operand {
            let updated = |op: Op| {
                op.evaluate(&[found, operand].map(|bits| Scalar::from_bits(step.ty, bits)), true).bits()
            };
            let new = op.map_or(operand, updated);
            self.store(now, place, bytes, new.into())?;
            if is_write || new != found {
                self.idle_trips = 0;
            }
        }
        if let Place::Global { address } = place {
            let signals = &mut self.history.signals;
            if step.acquires {
                signals.acquire(now, &here, address);
            }
            if is_write {
                signals.overwrite(address);
            }
            if step.releases {
                signals.release(now, &here, address);
            }
        }
        Ok(found)
    }

    pub fn note_wait(&mut self, now: Stamp) -> Result<(), Box<Fault>> {
        self.idle_trips += 1;
        if self.idle_trips < MOST_IDLE_TRIPS { Ok(()) } else { Err(self.fault(now, FaultKind::Deadlock)) }
    }

    pub fn prefetch(&self, now: Stamp, place: Place) -> Result<(), Box<Fault>> {
        match place {
            Place::Global { address } if self.global.region(address, 1).is_ok() => Ok(()),
            _ => Err(self.fault(now, FaultKind::Stray { place, bytes: 1 })),
        }
    }

    #[cold]
    pub fn fault(&self, now: Stamp, kind: FaultKind) -> Box<Fault> {
        Box::new(Fault { kernel: self.program.kernel.name.clone(), site: self.site(now), kind })
    }

    #[inline]
    fn note_peer_store(&mut self, now: Stamp, place: Place) -> Result<(), Box<Fault>> {
        let Place::Shared { rank, .. } = place else { return Ok(()) };
        let (phases, own_rank) = (
            &self.history.phases,
            self.history.phases[now.phase as usize].block as usize % self.shared.len(),
        );
        let Some(peer) = self.shared.get_mut(rank as usize).filter(|_| rank as usize != own_rank) else {
            return Ok(());
        };
        let stores = peer.last_peer_store.into_iter().chain([now]);
        peer.last_peer_store = stores.max_by_key(|store| phases[store.phase as usize].arrivals);
        if self.peers_started { Ok(()) } else { Err(self.fault(now, FaultKind::PeerNotStarted { rank })) }
    }

    fn conflict(&self, now: Stamp, place: Place, other: Stamp) -> Box<Fault> {
        let race = || FaultKind::Race { place, other: self.site(other) };
        self.fault(now, if other.kind == Kind::InFlight { FaultKind::CopyInFlight { place } } else { race() })
    }

    fn site(&self, stamp: Stamp) -> Site {
        let (position, instruction) = self.program.describe(stamp.step as usize);
        Site {
            block: self.history.phases[stamp.phase as usize].block,
            thread: stamp.thread.into(),
            position,
            instruction,
        }
    }
}
