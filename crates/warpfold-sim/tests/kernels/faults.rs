use warpfold_ir::kernel::Space::{self, Global, Shared};
use warpfold_ir::kernel::{Address, Inst};
use warpfold_ir::scalar::{Op, Type};
use warpfold_sim::{FaultKind, LaunchError, Limits, Memory, Place};

use crate::builder::{Builder, SHARED_BYTES, WORDS};

macro_rules! assert_fault {
    ($result:expr, $kind:pat) => {
        let result = $result.map(|_| ()).map_err(|fault| fault.kind);
        assert!(matches!(result, Err($kind)), "{result:?}");
    };
}

/// Each thread writes its word, and after `between` reads its neighbour's.
fn exchange(space: Space, between: impl Fn(&mut Builder)) -> Builder {
    let mut k = Builder::new(64, 1);
    k.store(space, k.thread, 0, k.thread);
    between(&mut k);
    let neighbour = k.with(Op::Xor, k.thread, 1);
    let word = k.load(space, neighbour, 0);
    k.store(Global, k.thread, 64, word);
    k
}

#[test]
fn only_a_barrier_orders_the_lanes_of_a_warp() {
    for space in [Shared, Global] {
        assert_eq!(exchange(space, |k| k.emit(Inst::Barrier)).run(1).unwrap()[64..68], [1, 0, 3, 2]);
        assert_fault!(exchange(space, |k| _ = k.shuffle(k.thread, 1)).run(1), FaultKind::Race { .. });
    }
}

#[test]
fn a_race_names_both_threads_and_instructions() {
    let report = exchange(Shared, |_| ()).run(1).unwrap_err().to_string();
    assert!(report.starts_with("kernel probe, block 0, thread 0, instruction 11 `Load"), "{report}");
    let other = "shared byte 4 of rank 0: nothing orders this with block 0, thread 1, instruction 6 `Store";
    assert!(report.contains(other), "{report}");
}

#[test]
fn a_write_races_with_a_read_that_is_not_the_latest() {
    let mut k = Builder::new(64, 1);
    let (zero, last) = (k.int(0), k.with(Op::Eq, k.thread, 63));
    let word = k.word(Global, zero, 0);
    k.load_bytes(word, 4, None);
    k.load_bytes(word, 4, Some(last));
    k.store_bytes(word, 4, zero, Some(last));
    assert_fault!(k.run(1), FaultKind::Race { .. });
}

#[test]
fn blocks_race_whatever_their_barriers() {
    let build = |reader_offset| {
        let mut k = Builder::new(32, 1);
        let (first, second) = (k.with(Op::Eq, k.block, 0), k.with(Op::Eq, k.block, 1));
        let (from, to) = (k.own(Global, reader_offset), k.own(Global, 0));
        k.load_bytes(from, 4, Some(first));
        k.emit(Inst::Barrier);
        k.store_bytes(to, 4, k.thread, Some(second));
        k.run(2)
    };
    build(32).unwrap();
    assert_fault!(build(0), FaultKind::Race { .. });
}

#[test]
fn bytes_of_one_word_are_told_apart() {
    let build = |writers| {
        let mut k = Builder::new(32, 1);
        let mask = k.with(Op::Lt, k.thread, writers);
        k.store_bytes(
            Address { space: Shared, base: k.thread, offset: 0, is_streamed: false },
            1,
            k.thread,
            Some(mask),
        );
        k.emit(Inst::Barrier);
        let zero = k.int(0);
        let word = k.load(Shared, zero, 0);
        k.store(Global, k.thread, 0, word);
        k.run(1)
    };
    assert_eq!(build(4).unwrap()[0], 0x0302_0100);
    assert_fault!(build(3), FaultKind::Uninitialised { place: Place::Shared { rank: 0, offset: 0 } });
}

#[test]
fn stray_misaligned_and_uninitialised_loads() {
    let load = |space, offset, bytes| {
        let mut k = Builder::new(32, 1);
        let zero = k.int(0);
        let from = k.word(space, zero, offset);
        k.load_bytes(from, bytes, None);
        k.run(1)
    };
    load(Global, WORDS / 2 - 4, 16).unwrap();
    assert_fault!(load(Global, WORDS / 2, 4), FaultKind::Uninitialised { .. });
    for (space, end) in [(Global, WORDS), (Shared, SHARED_BYTES as i32 / 4)] {
        assert_fault!(load(space, end, 1), FaultKind::Stray { .. });
        assert_fault!(load(space, -1, 4), FaultKind::Stray { .. });
        assert_fault!(load(space, 2, 16), FaultKind::Misaligned { .. });
    }
}

#[test]
fn a_prefetch_needs_a_valid_address() {
    let prefetch = |offset| {
        let mut k = Builder::new(32, 1);
        let from = k.own(Global, offset);
        k.emit(Inst::Prefetch { from, mask: None });
        k.run(1)
    };
    prefetch(WORDS - 32).unwrap();
    assert_fault!(prefetch(WORDS - 31), FaultKind::Stray { .. });
}

#[test]
fn divergent_barriers_and_shuffles() {
    let build = |threads_alike, body: fn(&mut Builder)| {
        let mut k = Builder::new(64, 1);
        let trips = k.with(Op::Div, k.thread, threads_alike);
        k.repeat(trips, 1, [], |k, _, []| {
            body(k);
            []
        });
        k.run(1)
    };
    assert_fault!(build(16, |k| k.emit(Inst::Barrier)), FaultKind::DivergentBarrier);
    assert_fault!(build(32, |k| k.emit(Inst::Barrier)), FaultKind::DivergentBarrier);
    assert_fault!(build(16, |k| _ = k.shuffle(k.thread, 1)), FaultKind::DivergentShuffle);
    build(32, |k| _ = k.shuffle(k.thread, 1)).unwrap();
}

#[test]
fn runaway_loops() {
    for step in [0, 1 << 30] {
        let mut k = Builder::new(32, 1);
        let end = k.int(i32::MAX);
        k.repeat(end, step, [], |_, _, []| []);
        assert_fault!(k.run(1), FaultKind::RunawayLoop);
    }
}

#[test]
fn a_copy_lands_at_its_await() {
    let build = |between: fn(&mut Builder), neighbour| {
        let mut k = Builder::new(32, 1);
        let (from, to) = (k.own(Global, 100), k.own(Shared, 0));
        k.kernel.body.extend([Inst::Copy { from, to, bytes: 4, mask: None }, Inst::CommitCopies]);
        between(&mut k);
        let index = k.with(Op::Xor, k.thread, neighbour);
        let word = k.load(Shared, index, 0);
        k.store(Global, k.thread, 0, word);
        k.run(1)
    };
    assert_eq!(build(|k| k.emit(Inst::AwaitCopies(0)), 0).unwrap()[..2], [100, 101]);
    assert_eq!(
        build(|k| k.kernel.body.extend([Inst::AwaitCopies(0), Inst::Barrier]), 1).unwrap()[..2],
        [101, 100]
    );
    assert_fault!(
        build(|k| k.kernel.body.extend([Inst::Barrier, Inst::AwaitCopies(0)]), 1),
        FaultKind::Race { .. }
    );
    assert_fault!(build(|k| k.emit(Inst::Barrier), 0), FaultKind::CopyInFlight { .. });
    assert_fault!(build(|k| k.emit(Inst::AwaitCopies(1)), 0), FaultKind::CopyInFlight { .. });
    build(|k| k.kernel.body.extend([Inst::CommitCopies, Inst::AwaitCopies(1)]), 0).unwrap();
    assert_fault!(build(|k| k.store(Shared, k.thread, 0, k.thread), 0), FaultKind::CopyInFlight { .. });
    let overwrite_source = |k: &mut Builder| {
        k.store(Global, k.thread, 100, k.thread);
        k.emit(Inst::AwaitCopies(0));
    };
    assert_fault!(build(overwrite_source, 0), FaultKind::CopyInFlight { place: Place::Global { .. } });
}

/// Each block of a pair sends its index to the other.
fn swap(before: fn(&mut Builder), after: fn(&mut Builder)) -> Builder {
    let mut k = Builder::new(32, 2);
    let rank = k.with(Op::Mod, k.block, 2);
    let peer = k.with(Op::Xor, rank, 1);
    k.emit(Inst::OpenMailboxes(vec![128]));
    before(&mut k);
    let (word, mailbox) = (k.op(Op::Bitcast(Type::U32), &[k.block]), k.int(0));
    let to = k.word(Shared, k.thread, 2);
    k.emit(Inst::Send { word, rank: peer, to, mailbox, mask: None });
    after(&mut k);
    k
}

fn publish(k: &mut Builder) {
    let (word, start) = (k.load(Shared, k.thread, 2), k.with(Op::Mul, k.block, 32));
    let index = k.op(Op::Add, &[start, k.thread]);
    k.store(Global, index, 0, word);
}

fn receive(k: &mut Builder, parity: i32) {
    let (mailbox, parity) = (k.int(0), k.int(parity));
    k.emit(Inst::Receive { mailbox, parity, next: None });
}

#[test]
fn a_word_is_sent_to_a_block_that_has_started_and_waits_for_it() {
    let start = |k: &mut Builder| k.cluster_barrier(false);
    let finish = |k: &mut Builder| {
        receive(k, 0);
        publish(k);
    };
    let words = swap(start, finish).run(4).unwrap();
    assert_eq!([0, 32, 64, 96].map(|at| words[at]), [1, 0, 3, 2]);
    let arrive = |k: &mut Builder| k.emit(Inst::ClusterArrive { release: true });
    assert_fault!(swap(arrive, |_| ()).run(2), FaultKind::PeerNotStarted { rank: 1 });
    assert_fault!(swap(start, arrive).run(2), FaultKind::PeerMayHaveEnded { rank: 0 });
    assert_fault!(
        swap(start, |k| (0..2).for_each(|parity| receive(k, parity))).run(2),
        FaultKind::Mailbox { .. }
    );
    assert_fault!(swap(start, |k| receive(k, 1)).run(2), FaultKind::Mailbox { .. });
    let relaxed = |k: &mut Builder| {
        k.cluster_barrier(false);
        publish(k);
    };
    assert_fault!(swap(start, relaxed).run(2), FaultKind::Race { .. });
}

#[test]
fn a_store_after_the_arrival_is_not_released_by_it() {
    let before = |k: &mut Builder| {
        k.cluster_barrier(false);
        k.emit(Inst::ClusterArrive { release: true });
    };
    let after = |k: &mut Builder| {
        k.emit(Inst::ClusterWait);
        publish(k);
    };
    assert_fault!(swap(before, after).run(2), FaultKind::Race { .. });
}

#[test]
fn cluster_barriers_pair_up_in_every_block() {
    assert_fault!(swap(|k| k.emit(Inst::ClusterWait), |_| ()).run(2), FaultKind::UnpairedClusterBarrier);
    let mut k = Builder::new(32, 2);
    k.repeat(k.block, 1, [], |k, _, []| {
        k.cluster_barrier(true);
        []
    });
    assert_fault!(k.run(2), FaultKind::DivergentBarrier);
}

#[test]
fn global_accesses_follow_the_await_of_the_previous_launch() {
    let mut early = exchange(Global, |k| k.emit(Inst::Barrier));
    early.emit(Inst::AwaitPrevious);
    assert_fault!(early.run(1), FaultKind::BeforeAwaitPrevious);
    exchange(Shared, |k| k.kernel.body.extend([Inst::Barrier, Inst::AwaitPrevious])).run(1).unwrap();
}

#[test]
fn launch_limits() {
    let (program, mut memory) = (Builder::new(32, 2).program(), Memory::new(Limits::default()));
    for blocks in [0, 3, 1 << 31] {
        assert!(matches!(program.launch(&mut memory, blocks, 0, &[0]), Err(LaunchError::Grid { .. })));
    }
    assert!(matches!(
        program.launch(&mut memory, 2, SHARED_BYTES + 1, &[0]),
        Err(LaunchError::SharedMemory { .. })
    ));
    assert!(matches!(program.launch(&mut memory, 2, 0, &[]), Err(LaunchError::Arguments { .. })));
}
