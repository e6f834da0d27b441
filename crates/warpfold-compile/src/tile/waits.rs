//! Inserts the barriers that windows and exchanges need, and finds the loops that all threads must keep in step in.

use super::{Level, Op, Program, each_op};
use crate::space::{Dims, Mapping, Team};

/// What has happened to the windows since the last barrier, with a bit for each.
#[derive(Clone, Copy, Default)]
struct Unordered {
    read: u128,
    written: u128,
}

pub(super) fn insert(program: &mut Program) {
    let mapping = program.mapping;
    for (number, pass) in program.passes().into_iter().enumerate() {
        order(mapping, pass, Unordered::default(), 0);
        if number > 0 && !mapping.windows.is_empty() {
            pass.insert(0, Op::Barrier);
        }
    }
    if program.revisits && (!mapping.windows.is_empty() || mapping.exchange_bytes > 0) {
        program.body.push(Op::Barrier);
    }

    // Each block says that it has started as it does, and the wait comes as late as it can.
    let reaches_peers = |op: &Op| match op {
        Op::Exchange { fold, .. } => Team::of(mapping, *fold).blocks > 1,
        other => matches!(other, Op::Fence),
    };
    if mapping.cluster > 1 {
        let at =
            program.body.iter().position(|op| op.any(&reaches_peers)).expect("a cluster shares a reduction");
        program.body.insert(at, Op::AwaitCluster);
    }

    let is_collective = |op: &Op| match op {
        Op::Fold { level: Level::Warp, fold, .. } => Team::of(mapping, *fold).in_warp() > 1,
        other => matches!(
            other,
            Op::Exchange { .. }
                | Op::Contract { .. }
                | Op::Scan(_)
                | Op::Sort { .. }
                | Op::Pack { .. }
                | Op::Barrier
                | Op::Prefetch { .. }
        ),
    };
    each_op(&mut program.body, Dims::NONE, &mut |op, _| {
        let is_uniform = op.any(&is_collective);
        if let Op::Loop(it) = op {
            it.is_uniform = is_uniform;
        }
    });
}

fn order(mapping: &Mapping, body: &mut Vec<Op>, mut state: Unordered, depth: usize) -> Unordered {
    // Past so many windows, some share a bit, which costs at most a barrier.
    let bit = |window: usize| 1u128 << (window % u128::BITS as usize);
    let memory_of = |window: usize| bit(window) | mapping.windows[window].twin.map_or(0, bit);
    let mut ordered: Vec<Op> = Vec::new();
    for mut op in std::mem::take(body) {
        let reads_written = |op: &Op| matches!(op, Op::Load { window: Some(it), .. } if state.written & bit(*it) != 0 && mapping.windows[*it].trip.is_none());
        let must_wait = match &op {
            Op::Load { window: Some(it), .. } | Op::Unstage(it) => state.written & bit(*it) != 0,
            Op::Store { window: Some(it), .. } | Op::Stage { window: it, .. } => state.read & bit(*it) != 0,
            Op::Exchange { .. } => depth > 1 && !matches!(ordered.last(), Some(Op::Barrier)),
            Op::Pack { .. } => depth > 0 && !matches!(ordered.last(), Some(Op::Barrier)),
            Op::Scan(it) => {
                depth > 1
                    && Team::of(mapping, it.fold).needs_exchange()
                    && !matches!(ordered.last(), Some(Op::Barrier))
            }
            Op::Loop(_) => op.any(&reads_written) || (depth > 0 && state.read | state.written != 0),
            _ => false,
        };
        if must_wait {
            ordered.push(Op::Barrier);
            state = Unordered::default();
        }
        match &mut op {
            Op::Load { window: Some(it), .. } => state.read |= bit(*it),
            Op::Unstage(it) => state.read |= memory_of(*it),
            Op::Store { window: Some(it), .. } => state.written |= bit(*it),
            Op::Await(_) => {
                let is_due = |&it: &usize| {
                    mapping.windows[it].trip.is_some() == (depth > 0) && mapping.windows[it].twin.is_none()
                };
                state.written |= (0..mapping.windows.len()).filter(is_due).fold(0, |all, it| all | bit(it));
            }
            Op::Barrier | Op::Fence | Op::Signal | Op::AwaitBand => state = Unordered::default(),
            Op::Exchange { fold, .. } if Team::of(mapping, *fold).blocks == 1 => state = Unordered::default(),
            Op::Loop(it) => {
                // The second time through covers what one trip leaves for the next.
                for _ in 0..2 {
                    let after = order(mapping, &mut it.body, state, depth + 1);
                    state =
                        Unordered { read: state.read | after.read, written: state.written | after.written };
                }
            }
            _ => {}
        }
        ordered.push(op);
    }
    *body = ordered;
    state
}
