//! Decides whether two accesses are ordered, and remembers enough past ones to find any that are not.

use crate::signals::Signals;

/// A stretch of one block's run with no barrier and no atomic access inside it. All its threads share it.
#[derive(Clone, Copy, Default)]
pub struct Phase {
    pub block: u32,
    pub cluster: u32,
    /// How many barriers of the block lie behind it.
    pub barriers: u64,
    /// How many times the block has arrived at the cluster's barrier.
    pub arrivals: u64,
    /// The last of the cluster's arrivals that released memory and that the block has waited for.
    pub acquired: u64,
}

/// Who made an access, and when.
#[derive(Clone, Copy)]
pub struct Stamp {
    /// Its place in the launch's list of phases.
    pub phase: u32,
    pub step: u32,
    pub thread: u16,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Atomic,
    /// A copy that has not landed.
    InFlight,
}

/// All that orders the accesses of a launch so far.
#[derive(Default)]
pub struct History {
    pub phases: Vec<Phase>,
    pub signals: Signals,
}

impl Stamp {
    #[inline]
    fn races(self, now: Stamp, history: &History) -> bool {
        (self.kind, now.kind) != (Kind::Atomic, Kind::Atomic) && self.unordered(now, history).is_some()
    }

    /// `None` if this comes before `now`. Otherwise a rank that is higher the longer it stays unordered.
    #[inline]
    fn unordered(self, now: Stamp, history: &History) -> Option<(u8, u64)> {
        let (then, here) = (&history.phases[self.phase as usize], &history.phases[now.phase as usize]);
        let distance = match () {
            _ if then.cluster != here.cluster => 2,
            _ if then.arrivals < here.acquired => return None,
            _ if then.block != here.block => 1,
            _ if then.barriers < here.barriers || self.thread == now.thread => return None,
            _ => 0,
        };
        (!history.signals.order(self, then, now, here)).then_some((distance, then.arrivals))
    }
}

/// The accesses of some bytes that a later one could still race with.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    write: Option<Stamp>,
    /// The latest read since the write, and the earlier one that is hardest to order.
    reads: [Option<Stamp>; 2],
}

impl Cell {
    /// Records a read, or gives the access that it conflicts with.
    #[inline]
    pub fn read(&mut self, now: Stamp, history: &History) -> Result<(), Stamp> {
        self.follows_write(now, history)?;
        let [latest, earlier] = self.reads.map(|read| read.and_then(|read| read.unordered(now, history)));
        self.reads = [Some(now), if latest > earlier { self.reads[0] } else { earlier.and(self.reads[1]) }];
        Ok(())
    }

    /// Records a write, or gives the access that it conflicts with.
    #[inline]
    pub fn write(&mut self, now: Stamp, history: &History) -> Result<(), Stamp> {
        self.follows_write(now, history)?;
        if let Some(read) = self.reads.into_iter().flatten().find(|read| read.races(now, history)) {
            return Err(read);
        }
        *self = Cell::written(now);
        Ok(())
    }

    pub fn written(now: Stamp) -> Cell {
        Cell { write: Some(now), reads: [None; 2] }
    }

    #[inline]
    fn follows_write(&self, now: Stamp, history: &History) -> Result<(), Stamp> {
        self.write
            .filter(|write| write.kind == Kind::InFlight || write.races(now, history))
            .map_or(Ok(()), Err)
    }
}
