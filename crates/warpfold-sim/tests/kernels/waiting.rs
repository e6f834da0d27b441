//! Blocks that wait for each other, with faults planted in them, and what the lanes of a warp tell each other.

use warpfold_ir::kernel::Space::{Global, Shared};
use warpfold_ir::kernel::{Action, Control, Inst, Source, Value};
use warpfold_ir::scalar::{Op, Type};
use warpfold_sim::FaultKind;

use crate::builder::Builder;

const BLOCKS: u32 = 12;
/// Word 0 counts the tickets. Word `FLAGS + n` starts as its own index, and is -1 once turn `n` has written its totals.
const FLAGS: i32 = 8;
const TOTALS: i32 = 512;

#[derive(Clone, Copy, PartialEq)]
enum Planted {
    Nothing,
    NoAcquire,
    NoRelease,
    NoBarrierBeforeRelease,
    NoBarrierAfterAcquire,
    NoTicket,
}

fn on_first_thread(k: &mut Builder, also: Value, body: impl FnOnce(&mut Builder)) {
    let is_first = k.with(Op::Eq, k.thread, 0);
    let condition = k.op(Op::And, &[is_first, also]);
    k.nest([], |k, []| {
        body(k);
        (Control::If(condition), [])
    });
}

/// Each thread adds one to what its counterpart wrote in the turn before.
fn chain(planted: Planted) -> Result<Vec<u32>, FaultKind> {
    let mut k = Builder::new(32, 1);
    let (zero, one, always) = (k.int(0), k.int(1), k.op(Op::Eq, &[k.thread, k.thread]));
    on_first_thread(&mut k, always, |k| {
        let counter = k.word(Global, zero, 0);
        let ticket = k.atomic(counter, Action::Update(Op::Add, one), false, false);
        k.store(Shared, zero, 0, if planted == Planted::NoTicket { k.block } else { ticket });
    });
    k.emit(Inst::Barrier);
    let turn = k.load(Shared, zero, 0);
    let turn = k.op(Op::Cast(Type::I32), &[turn]);

    let follows = k.with(Op::Ne, turn, 0);
    on_first_thread(&mut k, follows, |k| {
        k.nest([], |k, []| {
            let flag = k.word(Global, turn, FLAGS - 1);
            let flag = k.atomic(flag, Action::Read, planted != Planted::NoAcquire, false);
            (Control::While(k.with(Op::Ne, flag, -1)), [])
        });
    });
    if planted != Planted::NoBarrierAfterAcquire {
        k.emit(Inst::Barrier);
    }
    let first = k.with(Op::Mul, turn, 32);
    let own = k.op(Op::Add, &[first, k.thread]);
    let before = k.load(Global, own, TOTALS - 32);
    let before = k.op(Op::Cast(Type::I32), &[before]);
    let total = k.with(Op::Add, before, 1);
    k.store(Global, own, TOTALS, total);

    if planted != Planted::NoBarrierBeforeRelease {
        k.emit(Inst::Barrier);
    }
    on_first_thread(&mut k, always, |k| {
        let (flag, done) = (k.word(Global, turn, FLAGS), k.int(-1));
        k.atomic(flag, Action::Write(done), false, planted != Planted::NoRelease);
    });
    k.run(BLOCKS).map_err(|fault| fault.kind)
}

#[test]
fn a_block_sees_what_lower_tickets_released() {
    let last = TOTALS as usize + 32 * (BLOCKS as usize - 1);
    let start = TOTALS as u32 - 32 + BLOCKS;
    assert_eq!(chain(Planted::Nothing).unwrap()[last..last + 2], [start, start + 1]);
}

#[test]
fn each_missing_link_is_a_race() {
    use Planted::*;
    for planted in [NoAcquire, NoRelease, NoBarrierBeforeRelease, NoBarrierAfterAcquire] {
        let found = chain(planted);
        assert!(matches!(found, Err(FaultKind::Race { .. } | FaultKind::Uninitialised { .. })), "{found:?}");
    }
    assert!(matches!(chain(NoAcquire), Err(FaultKind::Race { .. })));
}

#[test]
fn waiting_for_a_block_by_its_index_is_a_deadlock() {
    assert_eq!(chain(Planted::NoTicket), Err(FaultKind::Deadlock));
}

#[test]
fn an_atomic_access_races_only_with_a_plain_one() {
    let count = |then_reads: bool| {
        let mut k = Builder::new(64, 1);
        let (zero, one) = (k.int(0), k.int(1));
        let counter = k.word(Global, zero, 0);
        k.atomic(counter, Action::Update(Op::Add, one), false, false);
        if then_reads {
            k.load(Global, zero, 0);
        }
        k.run(3).map(|words| words[0]).map_err(|fault| fault.kind)
    };
    assert_eq!(count(false), Ok(192));
    assert!(matches!(count(true), Err(FaultKind::Race { .. })));
}

#[test]
fn lanes_vote_match_and_read_each_other() {
    let mut k = Builder::new(32, 1);
    let (test, third, next) =
        (k.with(Op::Lt, k.thread, 3), k.with(Op::Div, k.thread, 3), k.with(Op::Add, k.thread, 4));
    let word = k.op(Op::Cast(Type::U32), &[third]);
    let results = [Type::U32; 3].map(|ty| k.kernel.types.push(ty));
    k.emit(Inst::Vote { result: results[0], test });
    k.emit(Inst::Match { result: results[1], word });
    k.emit(Inst::Shuffle { result: results[2], word, source: Source::Lane(next) });
    (0..).zip(results).for_each(|(row, result)| k.store(Global, k.thread, 32 * row, result));
    let words = k.run(1).unwrap();
    assert_eq!([words[9], words[32 + 4], words[64], words[64 + 31]], [0b111, 0b111000, 1, 1]);
}
