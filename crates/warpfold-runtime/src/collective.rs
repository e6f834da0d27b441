//! What the runtime needs of a group of ranks.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use crate::backend::{Backend, BackendError, StreamHandle};

/// One rank's end of a group.
pub trait Collective: Send + Sync {
    /// Its number, and how many ranks there are.
    fn place(&self) -> (usize, usize);

    /// Queues gathering the `bytes` at `from` on every rank, in rank order, at `to`. All ranks must ask for as many.
    fn all_gather(&self, stream: StreamHandle, from: u64, to: u64, bytes: u64) -> Result<(), BackendError>;
}

/// Ranks that are threads of one process, for tests. A collective waits on the host.
pub struct InProcess {
    backend: Arc<dyn Backend>,
    rank: usize,
    outboxes: Vec<Sender<Vec<u8>>>,
    inboxes: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl InProcess {
    /// One rank on each backend.
    pub fn group(backends: &[Arc<dyn Backend>]) -> Vec<InProcess> {
        let rank = |(rank, backend): (usize, &Arc<dyn Backend>)| InProcess {
            backend: backend.clone(),
            rank,
            outboxes: Vec::new(),
            inboxes: Mutex::default(),
        };
        let mut group: Vec<InProcess> = backends.iter().enumerate().map(rank).collect();
        for from in 0..group.len() {
            for to in 0..group.len() {
                let (outbox, inbox) = channel();
                group[from].outboxes.push(outbox);
                group[to].inboxes.get_mut().unwrap_or_else(PoisonError::into_inner).push(inbox);
            }
        }
        group
    }
}

impl Collective for InProcess {
    fn place(&self) -> (usize, usize) {
        (self.rank, self.outboxes.len())
    }

    fn all_gather(&self, stream: StreamHandle, from: u64, to: u64, bytes: u64) -> Result<(), BackendError> {
        let (inboxes, mut own, mut all) = (
            self.inboxes.lock().unwrap_or_else(PoisonError::into_inner),
            vec![0; bytes as usize],
            Vec::new(),
        );
        self.backend.download(stream, from, &mut own)?;
        // A rank that has gone shows as its part is waited for.
        self.outboxes.iter().for_each(|outbox| _ = outbox.send(own.clone()));
        for (rank, inbox) in inboxes.iter().enumerate() {
            let theirs = inbox
                .recv()
                .map_err(|_| BackendError::Collective(format!("rank {rank} has left its group")))?;
            if theirs.len() != own.len() {
                return Err(BackendError::Collective(format!(
                    "rank {rank} sent {} bytes, and rank {} sent {bytes}",
                    theirs.len(),
                    self.rank
                )));
            }
            all.extend(theirs);
        }
        self.backend.upload(stream, to, &all)
    }
}
