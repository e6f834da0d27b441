//! Counts what the blocks of a cluster send each other. A wrong count would hang a GPU, or let it read too early.

use warpfold_ir::kernel::MAILBOX_BYTES;

use crate::bus::{Bus, Data};
use crate::error::{Fault, FaultKind, Place};
use crate::race::{Kind, Stamp};

/// What one send carries: a word.
pub const SENT_BYTES: u32 = 4;

pub struct Mailbox {
    /// What is still to come, if anything is expected.
    awaited: Option<u32>,
    times_emptied: u64,
}

impl Bus<'_> {
    pub fn open_mailboxes(&mut self, now: Stamp, rank: i32, bytes: &[u32]) -> Result<(), Box<Fault>> {
        self.shared[rank as usize].mailboxes =
            bytes.iter().map(|&bytes| Mailbox { awaited: Some(bytes), times_emptied: 0 }).collect();
        // As a copy that never lands, their memory cannot be touched unnoticed.
        (0..bytes.len() as u32).try_for_each(|number| {
            let place = Place::Shared { rank, offset: (number * MAILBOX_BYTES) as i32 };
            self.store(Stamp { kind: Kind::InFlight, ..now }, place, MAILBOX_BYTES, 0)
        })
    }

    pub fn send(&mut self, now: Stamp, to: Place, word: Data, mailbox: u64) -> Result<(), Box<Fault>> {
        let Place::Shared { rank, .. } = to else { unreachable!("it was verified") };
        self.store(now, to, SENT_BYTES, word)?;
        self.update_mailbox(now, rank, mailbox, |it| {
            Some(Mailbox { awaited: Some(it.awaited?.checked_sub(SENT_BYTES)?), ..*it })
        })
    }

    pub fn receive(
        &mut self,
        now: Stamp,
        rank: i32,
        mailbox: u64,
        parity: u64,
        next: Option<u32>,
    ) -> Result<(), Box<Fault>> {
        self.update_mailbox(now, rank, mailbox, |it| {
            let is_as_expected = it.awaited == Some(0) && it.times_emptied % 2 == parity;
            is_as_expected.then_some(Mailbox { awaited: next, times_emptied: it.times_emptied + 1 })
        })
    }

    fn update_mailbox(
        &mut self,
        now: Stamp,
        rank: i32,
        mailbox: u64,
        update: impl FnOnce(&Mailbox) -> Option<Mailbox>,
    ) -> Result<(), Box<Fault>> {
        let found = self.shared[rank as usize].mailboxes.get_mut(mailbox as usize);
        let updated = found.and_then(|it| update(it).map(|new| *it = new));
        updated.ok_or_else(|| self.fault(now, FaultKind::Mailbox { rank, mailbox }))
    }
}
