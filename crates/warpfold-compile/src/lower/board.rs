//! The scratch memory through which the blocks of a relay or a chain take their tickets and pass states to each other.

use warpfold_ir::kernel::{Action, Address, Atomic, Inst, Value};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::clearing::VECTOR_BYTES;
use crate::space::{Count, SECTOR_BYTES};
use crate::tile::Program;

/// Each counter has a sector to itself, so that waiting on one does not hold up another.
const COUNTER_BYTES: i64 = SECTOR_BYTES as i64;
/// A word of a chain's total, with its mark.
pub(super) const SLOT_BYTES: u32 = 8;

/// The count of tickets, then for a relay that of each band's posted tiles, and then the states.
pub(super) struct Board {
    scratch: usize,
    pub dim: usize,
    counters: Size,
    /// The bytes that must start as zeros.
    cleared: Size,
    pub ticket: Size,
}

impl Board {
    pub fn new(program: &Program, dim: usize, scratch: &mut Vec<Size>) -> Board {
        let (geometry, facts) = (&program.geometry, &program.problem.analysis.indexing.facts);
        let is_chain = program.mapping.chained.is_some();
        let bands: Size =
            geometry.blocks.iter().enumerate().filter(|it| it.0 != dim).map(|it| it.1.clone()).product();
        let counters = facts.simplify(&if is_chain { 1.into() } else { bands + 1 });
        let each = if is_chain {
            i64::from(SLOT_BYTES) * chained_slots(program)
        } else {
            4 * program.mapping.posted_words()
        };
        let states = (geometry.all_blocks() * each).rounded_up(VECTOR_BYTES);
        scratch.push(&counters * COUNTER_BYTES + &states);
        let cleared = &counters * COUNTER_BYTES + if is_chain { states } else { 0.into() };
        Board { scratch: scratch.len() - 1, dim, counters, cleared, ticket: 0.into() }
    }

    pub fn cleared(&self) -> (usize, Size) {
        (self.scratch, self.cleared.clone())
    }
}

/// Those of each tile. They fill whole sectors, since a write waits for the polls of its sector.
pub(super) fn chained_slots(program: &Program) -> i64 {
    program.chained_words().rounded_up((SECTOR_BYTES / SLOT_BYTES).into())
}

impl Lowering<'_> {
    pub fn take_ticket(&mut self) {
        let (is_first, one) = (self.is_first_with([]), self.code.int(Type::I64, 1));
        let ticket = self.count(&0.into(), Action::Update(Op::Add, one), is_first, false);
        let (words, place) = (self.code.encode(Type::I64.dtype(), &[ticket]), self.code.shared(&0.into()));
        self.code.store(place, 8, &words, is_first);
        self.code.push(Inst::Barrier);
        let words = self.code.load(place, 8, None);
        let ticket = self.code.decode(Type::I64.dtype(), &words, 0);
        let ticket = self.code.counter(ticket, &(self.program.geometry.all_blocks() + &self.program.lag));
        if self.mapping.chained.is_some() {
            self.enter(&ticket);
        }
        self.board.as_mut().expect("it has tickets").ticket = ticket;
    }

    pub fn board(&self) -> &Board {
        self.board.as_ref().expect("only a relay or a chain has such ops")
    }

    fn board_pointer(&mut self) -> Value {
        let argument = Argument::Scratch(self.board().scratch);
        self.code.parameter(argument, Type::U64)
    }

    /// A place among the states, which has so many bytes.
    pub fn on_board(&mut self, number: &Size, bytes: u32) -> Address {
        let first = &self.board().counters * (COUNTER_BYTES / i64::from(bytes));
        let pointer = self.board_pointer();
        self.code.global(pointer, &(first + number), bytes)
    }

    /// An access to a counter. One that `orders` acquires if it reads, and releases if it writes.
    pub fn count(&mut self, counter: &Size, action: Action, mask: Mask, orders: bool) -> Value {
        let pointer = self.board_pointer();
        let (at, result) =
            (self.code.global(pointer, counter, COUNTER_BYTES as u32), self.code.fresh(Type::I64));
        let (acquires, releases) = (orders && action == Action::Read, orders && action != Action::Read);
        self.code.push(Inst::Atomic(Atomic { result, action, at, acquires, releases, mask }));
        result
    }
}
