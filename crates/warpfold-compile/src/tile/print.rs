use std::fmt;

use super::{Job, Op, Program, Value};
use crate::space::Dims;

impl fmt::Display for Program<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (graph, mapping) = (self.problem.graph(), self.mapping);
        writeln!(
            f,
            "{} threads, {} bytes of shared memory",
            mapping.threads,
            graph.show_size(&self.shared_bytes)
        )?;
        for (number, (dim, tile)) in self.problem.dims.iter().zip(mapping.schedule.tiles()).enumerate() {
            writeln!(
                f,
                "d{number} = {}: {} elements, {} lanes {} threads apart, {} repeats, {:?} on {} blocks",
                graph.show_axes(dim.axes.iter().copied()),
                tile.vector,
                tile.lanes,
                mapping.digit(number).stride,
                mapping.repeats[number],
                tile.cover,
                graph.show_size(&self.geometry.blocks[number])
            )?;
        }
        for (number, (window, at)) in mapping.windows.iter().zip(&self.windows_at).enumerate() {
            let (tensor, within) = (self.problem.operand(window.access).tensor, names(window.within));
            writeln!(
                f,
                "window {number} of {tensor} at {}: {} buffers of stretches through {within}",
                graph.show_size(at),
                window.buffers
            )?;
        }
        self.print_body(f, &self.body, 1)
    }
}

fn names(dims: Dims) -> String {
    format!("[{}]", dims.iter().map(|dim| format!("d{dim}")).collect::<Vec<_>>().join(", "))
}

impl Program<'_> {
    fn print_body(&self, f: &mut fmt::Formatter<'_>, body: &[Op], depth: usize) -> fmt::Result {
        let defined =
            |value: &Value| format!("{value}: {}{}", self.shapes[*value].ty, names(self.shapes[*value].dims));
        let job = |it: &Job| format!("{:?} = {} of {:?}", it.outputs, it.reduction, it.inputs);
        let jobs = |jobs: &[Job]| jobs.iter().map(job).collect::<Vec<_>>().join(", ");
        let place = |access: &usize, window: &Option<usize>| {
            window.map_or(self.problem.operand(*access).tensor.to_string(), |it| format!("window {it}"))
        };
        for op in body {
            let line = match op {
                Op::Map { value, node, operands } => match self.problem.graph().node(*node) {
                    warpfold_ir::graph::Node::Apply(op, _) => {
                        format!("{} = {op} {operands:?}", defined(value))
                    }
                    other => format!("{} = {other:?}", defined(value)),
                },
                Op::Load { value, access, indices, window } => {
                    format!(
                        "{} = load {} by {} {indices:?}",
                        defined(value),
                        place(access, window),
                        self.mapping.widths[*access].elements
                    )
                }
                Op::Store { value, access, indices, window } => format!(
                    "store {} by {} {indices:?} = {value}",
                    place(access, window),
                    self.mapping.widths[*access].elements
                ),
                Op::Pack { value, index, ring } => format!(
                    "store {} through a ring at {} [{index}] = {value}",
                    place(&ring.access, &None),
                    ring.at
                ),
                Op::Fold { level, fold, jobs: all } => {
                    format!("fold {} in each {level:?}: {}", names(fold.folded), jobs(all))
                }
                Op::Contract { contraction, job: it } => {
                    format!("contract d{}: {}", contraction.dim, job(it))
                }
                Op::Exchange { fold, jobs: all, room } => {
                    format!("exchange {} at {}: {}", names(fold.folded), room.at, jobs(all))
                }
                Op::Scan(it) => format!(
                    "scan {} after {:?}: {}, and {:?} in all",
                    names(it.fold.folded),
                    it.before,
                    job(&it.job),
                    it.total
                ),
                Op::Sort { fold, job: it, .. } => format!("sort {}: {}", names(fold.folded), job(it)),
                Op::Clear(table) => format!("clear the table at {}", table.at),
                Op::Tally { table, key, value } => {
                    format!("tally {value} by {key} in the table at {}", table.at)
                }
                Op::Count { table, job: it } => format!("read the table at {}: {}", table.at, job(it)),
                Op::Combine { job: it, later } => format!("{} and then {later:?}", job(it)),
                Op::Loop(it) => format!(
                    "loop d{} {:?}{}{}: {}",
                    it.dim,
                    it.range,
                    it.cutoff.map(|(length, step)| format!(" up to {length} / {step}")).unwrap_or_default(),
                    if it.is_uniform { ", in step" } else { "" },
                    jobs(&it.carried)
                ),
                Op::Stage { window, trip } => format!("stage window {window} for {trip:?}"),
                Op::Ticket => "take a ticket".into(),
                Op::Pass(it) if it.is_second => {
                    format!("second pass, {} tiles behind", self.problem.graph().show_size(&self.lag))
                }
                Op::Pass(_) => "first pass".into(),
                Op::Post { jobs: all, at, .. } => format!("post at {at}: {}", jobs(all)),
                Op::Signal => "signal".into(),
                Op::AwaitBand => "await the band".into(),
                Op::Collect { jobs: all, at, .. } => format!("collect at {at}: {}", jobs(all)),
                Op::Commit => "commit".into(),
                Op::Await(pending) => format!("await all copies but {pending}"),
                Op::Unstage(window) => format!("unstage window {window}"),
                Op::Prefetch { window, trip, later } => {
                    format!("prefetch {} for {trip:?}, {later} later", place(&window.access, &None))
                }
                Op::Barrier => "barrier".into(),
                Op::Fence => "fence".into(),
                Op::AwaitCluster => "await the cluster".into(),
                Op::AwaitPrevious => "await the launch before".into(),
                Op::AdmitNext => "admit the next launch".into(),
            };
            writeln!(f, "{}{line}", "  ".repeat(depth))?;
            self.print_body(f, op.body(), depth + 1)?;
        }
        Ok(())
    }
}
