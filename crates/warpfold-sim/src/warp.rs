//! Steps one warp until its block must meet, or other blocks may go first.

use warpfold_ir::scalar::{Scalar, moderate_exp};

use crate::alu::{self, LANES, Lanes, each};
use crate::bus::{Bus, Data};
use crate::error::{Fault, FaultKind, Place};
use crate::mma;
use crate::program::{Access, AtomicStep, Bank, Compute, Counter, Meeting, Sharing, Step, Test};
use crate::race::{Kind, Stamp};

const ALL_LANES: u32 = u32::MAX;

/// A copy that has been started and not awaited.
struct PendingCopy {
    lane: usize,
    from: Place,
    to: Place,
    bytes: u32,
    data: Data,
    /// How many groups its lane had committed when it started.
    group: u32,
}

/// What a warp knows of its block.
#[derive(Clone, Copy)]
pub struct Seat {
    pub block: u32,
    pub rank: i32,
    pub phase: u32,
}

pub struct Warp {
    first_thread: usize,
    registers: Vec<Lanes>,
    /// The step that it is at.
    pub step: usize,
    /// A bit for each lane that runs, and the same for outside each open loop.
    active: u32,
    outer: Vec<u32>,
    copies: Vec<PendingCopy>,
    /// How many groups each lane has committed.
    groups: [u32; LANES],
    may_access_global: bool,
}

fn lanes_of(mask: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
}

impl Warp {
    pub fn new(index: usize, registers: usize) -> Warp {
        Warp {
            first_thread: index * LANES,
            registers: vec![[0; LANES]; registers],
            step: 0,
            active: ALL_LANES,
            outer: Vec::new(),
            copies: Vec::new(),
            groups: [0; LANES],
            may_access_global: true,
        }
    }

    /// Starts over for another block.
    pub fn restart(&mut self, awaits_previous: bool) {
        (self.step, self.may_access_global) = (0, !awaits_previous);
        self.copies.clear();
    }

    /// The access that a lane would make now.
    pub fn stamp(&self, seat: Seat, lane: usize) -> Stamp {
        let thread = (self.first_thread + lane) as u16;
        Stamp { phase: seat.phase, step: self.step as u32, thread, kind: Kind::Plain }
    }

    /// Runs up to the next meeting, and stays at it. It stops short after each atomic access, and each trip that may
    /// be a wait.
    pub fn run(&mut self, bus: &mut Bus, seat: Seat) -> Result<Option<Meeting>, Box<Fault>> {
        let program = bus.program;
        loop {
            match &program.steps[self.step] {
                Step::Let(result, compute) => self.registers[*result] = self.compute(compute, bus, seat),
                Step::Assign(pairs) => {
                    let values: Vec<Lanes> = pairs.iter().map(|&(_, from)| self.registers[from]).collect();
                    for (&(to, _), value) in pairs.iter().zip(values) {
                        lanes_of(self.active).for_each(|lane| self.registers[to][lane] = value[lane]);
                    }
                }
                Step::Share { result, word, how } => {
                    self.require_all_lanes(bus, seat, FaultKind::DivergentShuffle)?;
                    self.registers[*result] = self.share(&self.registers[*word], *how);
                }
                Step::Mma { sums, dtype, operands } => {
                    self.require_all_lanes(bus, seat, FaultKind::DivergentShuffle)?;
                    let found = mma::multiply(*dtype, operands.map(|it| &self.registers[it]));
                    sums.iter().zip(found).for_each(|(&sum, lanes)| self.registers[sum] = lanes);
                }
                Step::Atomic(atomic) => {
                    self.atomic(bus, seat, atomic)?;
                    self.step += 1;
                    return Ok(None);
                }
                Step::Meet(meeting) => {
                    self.require_all_lanes(bus, seat, FaultKind::DivergentBarrier)?;
                    return Ok(Some(*meeting));
                }
                Step::AwaitPrevious => self.may_access_global = true,
                Step::Enter { test, exit } => {
                    let entering = self.lanes_with_trips(test);
                    if entering == 0 {
                        self.step = *exit;
                        continue;
                    }
                    self.outer.push(std::mem::replace(&mut self.active, entering));
                }
                Step::Repeat { test, body } => {
                    if let Test::Counts(counter) = test {
                        self.advance(counter)
                            .map_err(|lane| bus.fault(self.stamp(seat, lane), FaultKind::RunawayLoop))?;
                    }
                    self.active = self.lanes_with_trips(test);
                    if self.active != 0 {
                        let here = self.stamp(seat, self.active.trailing_zeros() as usize);
                        self.step = *body;
                        match test {
                            Test::Counts(_) => continue,
                            _ => return bus.note_wait(here).map(|()| None),
                        }
                    }
                    self.active = self.outer.pop().expect("the loop was entered");
                }
                Step::Load(words, from) => {
                    words.iter().for_each(|&word| self.registers[word] = [0; LANES]);
                    for lane in lanes_of(self.accessing(bus, seat, from)?) {
                        let data =
                            bus.load(self.stamp(seat, lane), self.place(seat, from, lane), from.bytes)?;
                        for (index, &word) in words.iter().enumerate() {
                            self.registers[word][lane] = u64::from((data >> (32 * index)) as u32);
                        }
                    }
                }
                Step::Store(words, to) => {
                    for lane in lanes_of(self.accessing(bus, seat, to)?) {
                        let data = words
                            .iter()
                            .rfold(0, |data, &word| data << 32 | Data::from(self.registers[word][lane]));
                        bus.store(self.stamp(seat, lane), self.place(seat, to, lane), to.bytes, data)?;
                    }
                }
                Step::OpenMailboxes(_) | Step::Receive { .. } if self.first_thread > 0 => {}
                Step::OpenMailboxes(bytes) => bus.open_mailboxes(self.stamp(seat, 0), seat.rank, bytes)?,
                Step::Send { word, to, mailbox } => {
                    for lane in lanes_of(self.unmasked(to)) {
                        let [word, mailbox] = [word, mailbox].map(|&it| self.registers[it][lane]);
                        bus.send(self.stamp(seat, lane), self.place(seat, to, lane), word.into(), mailbox)?;
                    }
                }
                Step::Receive { mailbox, parity, next } => {
                    let [mailbox, parity] = [mailbox, parity].map(|&it| self.registers[it][0]);
                    bus.receive(self.stamp(seat, 0), seat.rank, mailbox, parity, *next)?;
                }
                Step::Copy { from, to } => self.start_copies(bus, seat, from, to)?,
                Step::CommitCopies => lanes_of(self.active).for_each(|lane| self.groups[lane] += 1),
                Step::AwaitCopies(pending) => self.land_copies(bus, seat, *pending)?,
                Step::Prefetch(from) => {
                    for lane in lanes_of(self.unmasked(from)) {
                        bus.prefetch(self.stamp(seat, lane), self.place(seat, from, lane))?;
                    }
                }
            }
            self.step += 1;
        }
    }

    /// Lanes that are not running compute too. What they define is never read.
    fn compute(&self, compute: &Compute, bus: &Bus, seat: Seat) -> Lanes {
        let registers = &self.registers;
        let three = |[a, b, c]: [usize; 3]| [&registers[a], &registers[b], &registers[c]];
        match compute {
            Compute::Constant(bits) => [*bits; LANES],
            Compute::Parameter(index, ty) => [Scalar::from_bits(*ty, bus.arguments[*index]).bits(); LANES],
            Compute::Thread => each(|lane| (self.first_thread + lane) as u64),
            Compute::Block => [seat.block.into(); LANES],
            Compute::Native(native, [a, b]) => native(&registers[*a], &registers[*b]),
            Compute::Select(operands) => {
                let [condition, yes, no] = three(*operands);
                each(|lane| if condition[lane] != 0 { yes[lane] } else { no[lane] })
            }
            Compute::Apply(op, types, operands) => {
                alu::evaluate(*op, types, three(*operands), bus.program.kernel.precise)
            }
            Compute::Unpack(dtype, word, element) => alu::unpack(*dtype, &registers[*word], *element),
            Compute::Pack(dtype, elements) => alu::pack(*dtype, elements.iter().map(|&it| &registers[it])),
            Compute::Paired(op, dtype, [a, b]) => alu::paired(*op, *dtype, &registers[*a], &registers[*b]),
            Compute::ModerateExp(x) => {
                each(|lane| moderate_exp(f64::from_bits(registers[*x][lane])).to_bits())
            }
            Compute::AndXor(operands) => {
                let [a, b, c] = three(*operands);
                each(|lane| a[lane] & b[lane] ^ c[lane])
            }
            Compute::FunnelShift(operands) => {
                let [low, high, bits] = three(*operands);
                each(|lane| u64::from(((high[lane] << 32 | low[lane]) >> (bits[lane] % 32)) as u32))
            }
        }
    }

    fn require_all_lanes(&self, bus: &Bus, seat: Seat, otherwise: FaultKind) -> Result<(), Box<Fault>> {
        match self.active {
            ALL_LANES => Ok(()),
            some => Err(bus.fault(self.stamp(seat, some.trailing_zeros() as usize), otherwise)),
        }
    }

    fn count(&self, counter: &Counter, register: usize, lane: usize) -> i128 {
        Scalar::from_bits(counter.ty, self.registers[register][lane]).as_int()
    }

    fn lanes_with_trips(&self, test: &Test) -> u32 {
        let has_trip = |&lane: &usize| match test {
            Test::Always => true,
            Test::Never => false,
            Test::Holds(condition) => self.registers[*condition][lane] != 0,
            Test::Counts(it) => self.count(it, it.index, lane) < self.count(it, it.end, lane),
        };
        lanes_of(self.active).filter(has_trip).map(|lane| 1 << lane).sum()
    }

    fn share(&self, words: &Lanes, how: Sharing) -> Lanes {
        let lanes_where = |test: &dyn Fn(u64) -> bool| {
            words.iter().rfold(0, |bits, &word| bits << 1 | u64::from(test(word)))
        };
        each(|lane| match how {
            Sharing::Xor(distance) => words[lane ^ distance],
            Sharing::Lane(index) => words[self.registers[index][lane] as usize % LANES],
            Sharing::Vote => lanes_where(&|word| word != 0),
            Sharing::Match => lanes_where(&|word| word == words[lane]),
        })
    }

    fn atomic(&mut self, bus: &mut Bus, seat: Seat, atomic: &AtomicStep) -> Result<(), Box<Fault>> {
        let mut results = [0; LANES];
        for lane in lanes_of(self.accessing(bus, seat, &atomic.at)?) {
            let operand = atomic.operand.map_or(0, |(_, operand)| self.registers[operand][lane]);
            results[lane] =
                bus.atomic(self.stamp(seat, lane), self.place(seat, &atomic.at, lane), atomic, operand)?;
        }
        self.registers[atomic.result] = results;
        Ok(())
    }

    /// Steps a loop's index, or gives a lane that cannot.
    fn advance(&mut self, counter: &Counter) -> Result<(), usize> {
        for lane in lanes_of(self.active) {
            let step = self.count(counter, counter.step, lane);
            let next = self.count(counter, counter.index, lane) + step;
            let stored = Scalar::int(counter.ty, next);
            if step <= 0 || stored.as_int() != next {
                return Err(lane);
            }
            self.registers[counter.index][lane] = stored.bits();
        }
        Ok(())
    }

    fn unmasked(&self, access: &Access) -> u32 {
        // A lane that is not running may hold any bits, which must not reach its neighbours' places.
        let bits = |mask: &Lanes| mask.iter().rfold(0, |bits, &lane| bits << 1 | u32::from(lane != 0));
        self.active & access.mask.map_or(ALL_LANES, |mask| bits(&self.registers[mask]))
    }

    /// The lanes that make an access, if it is one that the warp may make yet.
    fn accessing(&self, bus: &Bus, seat: Seat, access: &Access) -> Result<u32, Box<Fault>> {
        let lanes = self.unmasked(access);
        if lanes != 0 && matches!(access.bank, Bank::Global) && !self.may_access_global {
            let first = self.stamp(seat, lanes.trailing_zeros() as usize);
            return Err(bus.fault(first, FaultKind::BeforeAwaitPrevious));
        }
        Ok(lanes)
    }

    #[inline]
    fn place(&self, seat: Seat, access: &Access, lane: usize) -> Place {
        let address = self.registers[access.base][lane].wrapping_add_signed(access.offset.into());
        match access.bank {
            Bank::Global => Place::Global { address },
            Bank::Shared => Place::Shared { rank: seat.rank, offset: address as i32 },
            Bank::Peer(rank) => {
                Place::Shared { rank: self.registers[rank][lane] as i32, offset: address as i32 }
            }
        }
    }

    fn start_copies(
        &mut self,
        bus: &mut Bus,
        seat: Seat,
        from: &Access,
        to: &Access,
    ) -> Result<(), Box<Fault>> {
        for lane in lanes_of(self.accessing(bus, seat, from)?) {
            let (now, bytes) = (self.stamp(seat, lane), from.bytes);

            let (from, to) = (self.place(seat, from, lane), self.place(seat, to, lane));
            let data = bus.load(now, from, bytes)?;
            bus.store(Stamp { kind: Kind::InFlight, ..now }, to, bytes, data)?;
            self.copies.push(PendingCopy { lane, from, to, bytes, data, group: self.groups[lane] });
        }
        Ok(())
    }

    fn land_copies(&mut self, bus: &mut Bus, seat: Seat, pending: u32) -> Result<(), Box<Fault>> {
        let is_due = |copy: &mut PendingCopy| {
            self.active >> copy.lane & 1 == 1 && copy.group + pending < self.groups[copy.lane]
        };
        let due: Vec<PendingCopy> = self.copies.extract_if(.., is_due).collect();
        for PendingCopy { lane, from, to, bytes, data, .. } in due {
            let now = self.stamp(seat, lane);
            // Its read and its write may happen as late as this, so both are dated now.
            if bus.load(now, from, bytes)? != data {
                return Err(bus.fault(now, FaultKind::CopyInFlight { place: from }));
            }
            bus.land(now, to, bytes);
        }
        Ok(())
    }
}
