//! Lets one thread at a time queue on a stream, so that a call's launches are never parted.
//!
//! Streams come from other libraries and go without notice, so nothing is kept for one between turns.

use std::hash::BuildHasher;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::backend::{Backend, QueueId, StreamHandle};

/// More would let more streams' threads come and go without meeting.
const SHARDS: usize = 32;

static TURNS: [Shard; SHARDS] = [const { Shard::new() }; SHARDS];

struct Shard {
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    taken: SmallVec<[QueueId; 4]>,
    /// Waking nobody would still cost a system call.
    waiting: usize,
}

/// The sole right to queue on a stream, until it is dropped.
#[must_use]
pub struct Turn(QueueId);

impl Shard {
    const fn new() -> Shard {
        Shard { state: Mutex::new(State { taken: SmallVec::new_const(), waiting: 0 }), freed: Condvar::new() }
    }

    #[inline]
    fn of(queue: QueueId) -> (&'static Shard, MutexGuard<'static, State>) {
        let shard = &TURNS[FxBuildHasher.hash_one(queue) as usize % SHARDS];
        (shard, shard.state.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Turn {
    /// Waits until no other thread is queueing on the stream.
    #[inline]
    pub fn take(backend: &dyn Backend, stream: StreamHandle) -> Turn {
        let queue = backend.queue_id(stream);
        let (shard, mut state) = Shard::of(queue);
        while state.taken.contains(&queue) {
            state.waiting += 1;
            state = shard.freed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
        }
        state.taken.push(queue);
        Turn(queue)
    }
}

impl Drop for Turn {
    #[inline]
    fn drop(&mut self) {
        let (shard, mut state) = Shard::of(self.0);
        state.taken.retain(|queue| *queue != self.0);
        if state.waiting > 0 {
            shard.freed.notify_all();
        }
    }
}
