//! The order of the passes: fuse, schedule and hand over one launch at a time, until no store is left.

use warpfold_ir::graph::{Graph, Role};
use warpfold_ir::target::Target;
use warpfold_size::Size;

use crate::fuse::{self, Handover, Reach, Space, Task, Terms};
use crate::schedule::{self, Dim, Geometry, Problem, Schedule};
use crate::variant::Variant;
use crate::{CompileError, Options};

/// What stays the same through all the launches of a plan.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    /// The graph before any of its work is taken out.
    pub program: &'a Graph,
    pub variant: &'a Variant,
    pub target: &'a Target,
    pub options: Options,
}

/// One launch, ready to be lowered or explained.
pub(crate) struct Step<'a> {
    pub index: usize,
    /// All that a kernel over this space could take on.
    pub offered: &'a Problem<'a>,
    pub schedule: Schedule,
    pub reason: &'static str,
    /// What the schedule does take on.
    pub problem: &'a Problem<'a>,
    pub handover: &'a Handover,
}

/// Gives `each` the launches in order, and returns the bytes of the scratch buffers.
pub(crate) fn walk(
    setting: Setting,
    choices: &[Option<Schedule>],
    mut each: impl FnMut(&Step),
) -> Result<Vec<Size>, CompileError> {
    let mut graph = setting.program.clone();
    if setting.options == (Options { precise: setting.options.precise, ..Options::default() }) {
        fuse::separate_interleaved(&mut graph, setting.variant, setting.target);
    }
    for index in 0.. {
        let Some(space) = Space::next(&graph, setting) else { break };
        let widest = Task::gather(&graph, &space, Reach::RowsAndColumns);
        let offered = Problem::new(setting, &graph, &widest, None);
        let (schedule, reason) = match choices.get(index).copied().flatten() {
            Some(choice) => (choice, "it was tuned"),
            None => schedule::choose(&offered),
        };
        schedule::check(&offered, &schedule)
            .map_err(|reason| CompileError::IllegalSchedule { launch: index, reason })?;

        let mut task = Task::gather(&graph, &space, schedule.reach());
        let mut rest = graph.clone();
        let handover = fuse::commit(&mut rest, &mut task, terms(&offered, &schedule));
        let problem = Problem::new(setting, &rest, &task, Some(offered.axes.clone()));
        each(&Step { index, offered: &offered, schedule, reason, problem: &problem, handover: &handover });
        graph = rest;
    }
    let scratch = graph.tensors.values().filter(|tensor| tensor.role == Role::Scratch);
    Ok(scratch.map(|tensor| graph.numel(tensor.axes().iter()) * i64::from(tensor.dtype.bytes())).collect())
}

fn terms(problem: &Problem, schedule: &Schedule) -> Terms {
    let (geometry, axes) = (Geometry::of(problem, schedule), &problem.axes);
    let is_split = schedule.reach() == Reach::PartOfRow;
    Terms {
        results: if is_split { [&axes[Dim::Y][..], &axes[Dim::X]].concat() } else { axes[Dim::R].clone() },
        parts: if is_split { geometry.parts } else { geometry.groups },
        parts_are_inner: is_split && schedule.along == Dim::R,
        rows_are_in_registers: schedule.is_one_trip(),
    }
}
