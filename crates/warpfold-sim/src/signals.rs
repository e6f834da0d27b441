//! What threads learn of each other through atomic accesses that release and acquire.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::race::{Phase, Stamp};

/// Whose accesses a time speaks of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Party {
    /// Its time counts the arrivals at its barrier.
    Cluster(u32),
    /// Its time counts its barriers.
    Block(u32),
    /// Its time is a phase of the launch.
    Thread(u32, u16),
}

/// For each party, the time before which its accesses are known to have happened.
#[derive(Clone, Default)]
struct Clock(FxHashMap<Party, u64>);

impl Clock {
    fn raise(&mut self, times: impl IntoIterator<Item = (Party, u64)>) {
        for (party, time) in times {
            self.0.entry(party).and_modify(|known| *known = time.max(*known)).or_insert(time);
        }
    }

    fn has_seen(&self, stamp: Stamp, phase: &Phase) -> bool {
        times(stamp, phase, phase.arrivals)
            .iter()
            .any(|(party, time)| self.0.get(party).is_some_and(|known| time < known))
    }
}

fn times(stamp: Stamp, phase: &Phase, arrivals: u64) -> [(Party, u64); 3] {
    [
        (Party::Cluster(phase.cluster), arrivals),
        (Party::Block(phase.block), phase.barriers),
        (Party::Thread(phase.block, stamp.thread), stamp.phase.into()),
    ]
}

fn join(into: &mut Rc<Clock>, other: &Rc<Clock>) {
    if into.0.is_empty() {
        *into = other.clone();
    } else if !Rc::ptr_eq(into, other) {
        Rc::make_mut(into).raise(other.0.iter().map(|(&party, &time)| (party, time)));
    }
}

/// What a block's threads have acquired: all of them, by a barrier, and each by itself since.
#[derive(Default)]
struct Acquired {
    all: Rc<Clock>,
    own: FxHashMap<u16, Rc<Clock>>,
}

#[derive(Default)]
pub struct Signals {
    /// By global address.
    released: FxHashMap<u64, Rc<Clock>>,
    /// By block.
    acquired: FxHashMap<u32, Acquired>,
}

impl Signals {
    /// Whether the thread at `now` has learnt that an access has happened.
    pub fn order(&self, earlier: Stamp, then: &Phase, now: Stamp, here: &Phase) -> bool {
        self.known(now, here).any(|clock| clock.has_seen(earlier, then))
    }

    pub fn acquire(&mut self, now: Stamp, here: &Phase, address: u64) {
        if let Some(released) = self.released.get(&address) {
            join(self.acquired.entry(here.block).or_default().own.entry(now.thread).or_default(), released);
        }
    }

    /// The thread's phase must end with this.
    pub fn release(&mut self, now: Stamp, here: &Phase, address: u64) {
        let mut clock = self.released.remove(&address).unwrap_or_default();
        self.known(now, here).for_each(|known| join(&mut clock, known));
        Rc::make_mut(&mut clock).raise(times(Stamp { phase: now.phase + 1, ..now }, here, here.acquired));
        self.released.insert(address, clock);
    }

    /// A write that is no update ends what earlier ones released.
    pub fn overwrite(&mut self, address: u64) {
        self.released.remove(&address);
    }

    /// A barrier tells all the threads of some blocks what any has acquired.
    pub fn meet(&mut self, blocks: std::ops::Range<u32>) {
        let mut all = Rc::default();
        for known in blocks.clone().filter_map(|block| self.acquired.remove(&block)) {
            known.own.values().chain([&known.all]).for_each(|clock| join(&mut all, clock));
        }
        if !all.0.is_empty() {
            self.acquired
                .extend(blocks.map(|block| (block, Acquired { all: all.clone(), ..Acquired::default() })));
        }
    }

    pub fn forget(&mut self, block: u32) {
        self.acquired.remove(&block);
    }

    fn known(&self, now: Stamp, here: &Phase) -> impl Iterator<Item = &Rc<Clock>> {
        self.acquired
            .get(&here.block)
            .into_iter()
            .flat_map(move |it| it.own.get(&now.thread).into_iter().chain([&it.all]))
    }
}
