//! Memory that warpfold allocated, and when it is safe to give back.

use warpfold_runtime::Allocation;
use warpfold_runtime::backend::{Held, QueueId, StreamHandle};

use crate::stream::UsedOn;
use crate::{Device, Error, Stream};

pub(super) struct Owned {
    pub used_on: UsedOn,
    block: Block,
    /// What its contents point to.
    pub kept: Vec<Held<'static>>,
}

enum Block {
    /// The driver keeps it until all work on it is over.
    Alone(Allocation),
    /// The pool may hand it out again as soon as its stream has come to the drop. `None` is the default stream.
    Pooled { address: u64, home: Option<Stream>, queue: QueueId },
}

impl Owned {
    /// For use on any stream at once.
    pub fn alone(device: &Device, bytes: u64) -> Result<Owned, Error> {
        Ok(Owned::of(device, Block::Alone(Allocation::new(device.backend(), bytes)?)))
    }

    /// For work that follows a stream's. Where that is being captured, or may go without notice, the pool cannot serve.
    pub fn in_order(device: &Device, bytes: u64, home: Option<&Stream>) -> Result<Owned, Error> {
        let (backend, stream) = (device.backend(), home.map_or(StreamHandle::DEFAULT, Stream::handle));
        match (bytes > 0 && home.is_none_or(Stream::is_kept_alive))
            .then(|| backend.lend(stream, bytes))
            .flatten()
        {
            Some(address) => Ok(Owned::of(
                device,
                Block::Pooled { address, home: home.cloned(), queue: backend.queue_id(stream) },
            )),
            None => Owned::alone(device, bytes),
        }
    }

    pub fn address(&self) -> u64 {
        match &self.block {
            Block::Alone(allocation) => allocation.address(),
            Block::Pooled { address, .. } => *address,
        }
    }

    fn of(device: &Device, block: Block) -> Owned {
        Owned { used_on: UsedOn::new(device), block, kept: Vec::new() }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let Block::Pooled { address, home, queue } = &self.block else { return };
        let (is_known, stream) = (
            self.used_on.wait_except(home.as_ref()),
            home.as_ref().map_or(StreamHandle::DEFAULT, Stream::handle),
        );
        let backend = self.used_on.device().backend();
        // On another thread, the per-thread stream's handle names another queue.
        backend.give_back(Some(stream).filter(|_| is_known && backend.queue_id(stream) == *queue), *address);
    }
}
