//! Sends accesses through their windows, and starts each copy as far ahead as its buffers allow.

use super::{Loop, Op, Program, Range, Trip, each_op, leading_loads};
use crate::space::{Dims, Mapping, Problem};

pub(super) fn insert(program: &mut Program) {
    let (problem, mapping) = (program.problem, program.mapping);
    each_op(&mut program.body, Dims::NONE, &mut |op, _| {
        if let Op::Load { access, window, .. } | Op::Store { access, window, .. } = op {
            *window = mapping.window_of(*access);
        }
    });
    // A window holds a peeled row's interior alone.
    each_op(&mut program.body, Dims::NONE, &mut |op, _| {
        let Op::Loop(Loop { range: Range::Edges, dim, body, .. }) = op else { return };
        each_op(body, Dims::NONE, &mut |op, _| {
            if let Op::Load { access, window, .. } = op
                && problem.accesses[*access].dims.contains(*dim)
            {
                *window = None;
            }
        });
    });
    program.passes().into_iter().for_each(|pass| *pass = with_copies(problem, mapping, std::mem::take(pass)));
}

fn with_copies(problem: &Problem, mapping: &Mapping, pass: Vec<Op>) -> Vec<Op> {
    let mut body = Vec::new();
    for mut op in pass {
        if let Op::Loop(it) = &mut op
            && it.range != Range::Edges
        {
            body.extend(pipeline(problem, mapping, it));
        }
        body.push(op);
    }
    let (loads, stores) = windows_in(problem, mapping, &body, None);
    direct_loads_first(&mut body);
    if !loads.is_empty() {
        body.insert(leading_loads(&body), Op::Await(0));
        body.splice(..0, stage(&loads, Trip::Ahead(0)));
    }
    body.extend(stores.into_iter().map(Op::Unstage));
    body
}

/// Gives what goes before the loop: the copies for all its first trips but one.
fn pipeline(problem: &Problem, mapping: &Mapping, it: &mut Loop) -> Vec<Op> {
    let (loads, stores) = windows_in(problem, mapping, &it.body, Some(it.dim));
    it.body.extend(stores.into_iter().map(Op::Unstage));
    let Some(ahead) = loads.first().map(|&window| mapping.windows[window].buffers - 1) else {
        return Vec::new();
    };
    direct_loads_first(&mut it.body);
    let (at, copies) = (leading_loads(&it.body), stage(&loads, Trip::Ahead(ahead)));
    if ahead == 0 {
        it.body.insert(at, Op::Await(0));
        it.body.splice(..0, copies);
    } else {
        // One barrier then says both that this trip's copies have landed and that the last trip's buffer is free.
        it.body.splice(at..at, [Op::Await(ahead - 1)].into_iter().chain(copies));
    }
    (0..ahead).flat_map(|trip| stage(&loads, Trip::Number(trip))).collect()
}

fn stage(windows: &[usize], trip: Trip) -> Vec<Op> {
    windows.iter().map(|&window| Op::Stage { window, trip }).chain([Op::Commit]).collect()
}

/// They can be in flight along with the copies.
fn direct_loads_first(body: &mut [Op]) {
    let count =
        body.iter().take_while(|op| matches!(op, Op::Load { indices, .. } if indices.is_empty())).count();
    body[..count].sort_by_key(|op| matches!(op, Op::Load { window: Some(_), .. }));
}

/// The windows for loads, and those for stores, that a body uses and that hold one trip along `trip`.
fn windows_in(
    problem: &Problem,
    mapping: &Mapping,
    body: &[Op],
    trip: Option<usize>,
) -> (Vec<usize>, Vec<usize>) {
    let is_used = |number: usize| {
        let uses = |op: &Op| matches!(op, Op::Load { window, .. } | Op::Store { window, .. } if *window == Some(number));
        body.iter().any(|op| op.any(&uses))
    };
    let used =
        (0..mapping.windows.len()).filter(|&number| mapping.windows[number].trip == trip && is_used(number));
    used.partition(|&number| !problem.accesses[mapping.windows[number].access].is_store())
}
