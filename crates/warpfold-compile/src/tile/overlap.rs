//! Overlaps waiting with work: a launch's start with the end of the one before, and a tile with the next.

use super::{Op, Program, Trip, each_op};
use crate::space::{AHEAD_BYTES, Dims, Geometry, Prefetch, Window};

pub(super) fn insert(program: &mut Program) {
    let (problem, mapping, schedule) = (program.problem, program.mapping, &program.mapping.schedule);
    let resident = schedule.resident_dim();
    let prefetches = |trip: Trip, later: u32| -> Vec<Op> {
        let large = problem
            .accesses
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_large && it.is_boxed && !it.is_store());
        let suits = |dims: Dims| {
            resident.is_none_or(|dim| {
                !problem.dims[dim].is_ordered && (dims.contains(dim) || matches!(trip, Trip::Number(_)))
            })
        };
        let window = |number: usize, dims: Dims| {
            Window::of(problem, mapping, number, resident.filter(|&dim| dims.contains(dim)))
        };
        large
            .filter(|(_, it)| suits(it.dims))
            .map(|(number, it)| Op::Prefetch { window: window(number, it.dims), trip, later })
            .collect()
    };

    let mut opening = Vec::new();
    match (schedule.prefetch, resident) {
        (Prefetch::None, _) => {}
        // What the launch before writes is seen all the same.
        (Prefetch::Own, _) => opening = prefetches(Trip::Number(0), 0),
        (Prefetch::Ahead, None) => {
            let at = first_loads(&program.body);
            program.body.splice(at..at, prefetches(Trip::Number(0), clusters_ahead(program)));
        }
        (Prefetch::Ahead, Some(dim)) => each_op(&mut program.body, Dims::NONE, &mut |op, _| {
            if let Op::Loop(it) = op
                && it.dim == dim
            {
                let (at, ahead) = (
                    first_loads(&it.body),
                    mapping.windows.iter().map(|window| window.buffers).max().unwrap_or(1),
                );
                it.body.splice(at..at, prefetches(Trip::Ahead(ahead), 0));
            }
        }),
    }

    if problem.setting().target.has_launch_overlap() {
        opening.extend([Op::AwaitPrevious, Op::AdmitNext]);
        // The driver moves no load past this, and would otherwise put some off to save registers. So it is said again after
        // the loads that must be in flight together.
        let admit = |body: &mut Vec<Op>| {
            if let count @ 1.. = first_loads(body) {
                body.insert(count, Op::AdmitNext);
            }
        };
        admit(&mut program.body);
        each_op(&mut program.body, Dims::NONE, &mut |op, _| {
            let Op::Loop(it) = op else { return };
            let leading =
                it.body.iter().take_while(|op| matches!(op, Op::Load { .. } | Op::Map { .. })).count();
            let is_gather = |op: &Op| matches!(op, Op::Load { access, .. } if problem.accesses[*access].is_large && !problem.operand(*access).checked.is_empty());
            if let Some(last) = it.body[..leading].iter().rposition(is_gather) {
                it.body.insert(last + 1, Op::AdmitNext);
            } else if matches!(it.body.first(), Some(Op::Load { window: None, .. })) {
                admit(&mut it.body);
            }
        });
    }
    opening.extend(mapping.chained.map(|_| Op::Ticket));
    program.body.splice(..0, opening);
}

/// The count of ops at the start of a body that ask global memory for something.
fn first_loads(body: &[Op]) -> usize {
    body.iter()
        .take_while(|op| {
            matches!(op, Op::Load { window: None, .. } | Op::Stage { .. } | Op::Commit | Op::Prefetch { .. })
        })
        .count()
}

fn clusters_ahead(program: &Program) -> u32 {
    let (problem, schedule) = (program.problem, &program.mapping.schedule);
    let geometry = Geometry::of(problem, schedule, |dim| problem.dims[dim].samples[0]);
    (AHEAD_BYTES / (geometry.loaded_bytes(problem) * f64::from(program.mapping.cluster))).ceil() as u32
}
