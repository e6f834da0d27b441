//! The text of `explain`.

use std::cell::LazyCell;
use std::fmt::{self, Write};

use warpfold_ir::graph::Graph;
use warpfold_ir::target::Target;

use crate::cost::{Demand, Estimate, Rates};
use crate::search::Step;
use crate::space::{Cover, Dims, MAX_PERSISTENT_RBLOCK, Mapping, Problem, Schedule};
use crate::variant::{Variant, VariantKey};

/// How one launch is scheduled, and why.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The schedule.
    pub schedule: Schedule,
    /// Whether its rows are each loaded once into one block's registers, with no loop over them.
    pub is_persistent: bool,
    /// The rows of a block, and the elements of each that it takes at a time.
    pub xblock: u32,
    /// See [`Self::xblock`].
    pub rblock: u32,
    /// What it asks of the GPU at the variant's typical size.
    pub demand: Demand,
    /// How long that should take.
    pub estimate: Estimate,
    lines: Vec<String>,
}

impl Decision {
    pub(crate) fn of(step: &Step, rates: &Rates) -> Decision {
        let (problem, mapping, graph) = (&step.model.problem, &step.mapping, step.model.problem.graph());
        let show = |dims: Dims| {
            let axes = dims.iter().flat_map(|dim| problem.dims[dim].axes.iter().copied());
            graph.show_axes(axes.collect::<warpfold_ir::graph::AxisSet>().iter())
        };
        let extent = |dims: Dims| {
            dims.iter().fold(1u32, |all, dim| all.saturating_mul(mapping.schedule.tiles[dim].extent()))
        };
        let (mut lines, is_persistent) = (Vec::new(), problem.is_persistent(&mapping.schedule));
        let (xblock, rblock) = match problem.main_fold() {
            None => {
                lines.push(format!("pointwise over {}", show(problem.all_dims())));
                (extent(problem.all_dims() - Dims::of(0)), extent(Dims::of(0)))
            }
            Some((id, fold)) => {
                let (row, reduced) =
                    (problem.row(id), graph.show_axes(graph.reduction(id).axes.iter().copied()));
                let (numel, kept) =
                    (graph.show_size(&row.numel), graph.show_axes(graph.kept_axes(id).iter()));
                let others = problem.folds.iter().fold(Dims::NONE, |all, it| all | it.1.folded) - fold.folded;
                let others =
                    if others.is_empty() { String::new() } else { format!(", and also {}", show(others)) };
                let verb = match graph.reduction(id) {
                    it if it.is_sort() => "sorts",
                    it if it.prefix.is_some() => "scans",
                    it if it.key.is_some() => "tallies",
                    _ => "reduces",
                };
                lines.push(format!("{verb} {reduced} for each of {kept}{others}; reduction numel = {numel}"));
                lines.push(match row.persistent_rblock() {
                    Some(rblock) => format!("proved: {numel} <= {rblock}, so persistent is legal"),
                    None => {
                        format!("not proved: {numel} <= {MAX_PERSISTENT_RBLOCK}, so the kernel is looped")
                    }
                });
                (
                    extent(fold.kept),
                    row.persistent_rblock().filter(|_| is_persistent).unwrap_or(extent(fold.folded)),
                )
            }
        };
        let demand = step.model.demands(mapping, rates).next().expect("a variant has a typical size");
        let estimate = demand.estimate(rates);
        let reason = if step.is_given { "it was tuned" } else { "the cost model knows none quicker" };
        lines.push(format!("chosen because {reason}: {estimate}"));
        let kind = if is_persistent { "persistent" } else { "looped" };
        lines.push(format!(
            "{kind} XBLOCK={xblock} RBLOCK={rblock} ({})",
            details(problem, mapping, &show).join(", ")
        ));
        let rest = LazyCell::new(|| step.rest().graph);
        for (number, round) in graph.rounds().iter().enumerate() {
            let sends = |graph: &Graph| {
                graph.stores.iter().any(|store| round.pieces.iter().any(|piece| piece.0[0] == store.tensor))
            };
            let line = || {
                format!(
                    "then collective {number}: an all-gather of {} bytes from each rank",
                    graph.show_size(&round.bytes)
                )
            };
            lines.extend((sends(graph) && !sends(&rest)).then(line));
        }
        Decision {
            schedule: step.junction.name(step.cut, problem, mapping),
            is_persistent,
            xblock,
            rblock,
            demand,
            estimate,
            lines,
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

fn details(problem: &Problem, mapping: &Mapping, show: &dyn Fn(Dims) -> String) -> Vec<String> {
    let schedule = &mapping.schedule;
    let along =
        schedule.lane_order().find(|&dim| schedule.tiles[dim].lanes > 1).expect("a block has threads");
    let copied = |access: usize| {
        if mapping.window_of(access).is_some() {
            problem.accesses[access].widest()
        } else {
            mapping.widths[access].elements
        }
    };
    let mut details = vec![
        format!("{} threads with lanes along {}", mapping.threads, show(Dims::of(along))),
        format!("vectors of {}", copied(0)),
    ];
    for (dim, tile) in schedule.tiles().iter().enumerate() {
        let (axes, it) = (show(Dims::of(dim)), &problem.dims[dim]);
        details.extend(match tile.cover {
            Cover::Resident(blocks) if it.is_split => {
                Some(format!("{axes} split over {blocks} blocks an SM"))
            }
            Cover::Resident(blocks) => Some(format!("{blocks} blocks an SM take turns along {axes}")),
            Cover::Grid if tile.overlap > 0 => Some(format!("tiles overlap along {axes}")),
            Cover::Grid if it.is_scanned() => Some(format!("{axes} scanned by a chain of blocks")),
            Cover::Grid if it.is_split => Some(format!("{axes} split over blocks")),
            Cover::Whole if (it.is_folded || it.is_scanned()) && !problem.is_persistent(schedule) => {
                Some(format!("{axes} held in registers"))
            }
            Cover::Loop if tile.relay > 0 => Some(format!("{axes} relayed between blocks through L2")),
            Cover::Loop => Some(format!("a loop along {axes}")),
            Cover::Whole | Cover::Grid => None,
        });
    }
    details.extend(
        mapping
            .tables
            .iter()
            .map(|it| it.bins)
            .max()
            .map(|bins| format!("tables of {bins} bins in shared memory")),
    );
    let stopping = mapping.stopping(problem);
    details.extend((!stopping.is_empty()).then(|| format!("{} stops at each row's length", show(stopping))));
    details.extend(problem.accesses.iter().any(|it| it.is_guarded).then(|| "masked loads skipped".into()));
    details.extend(
        problem.accesses.iter().any(|it| it.is_paged).then(|| "lists read through tables of pages".into()),
    );
    details.extend((mapping.cluster > 1).then(|| format!("shared by a cluster of {}", mapping.cluster)));
    details.extend(schedule.has_mma.then(|| "products summed on the tensor cores".into()));
    details.extend(schedule.is_peeled.then(|| "ends peeled".into()));
    details.extend(
        (!mapping.windows.is_empty() || !mapping.rings.is_empty()).then(|| "staged in shared memory".into()),
    );
    details
}

pub(crate) fn report(
    graph: &Graph,
    target: &Target,
    variants: &[(&VariantKey, Variant, Vec<Decision>)],
) -> String {
    let mut text = format!("program {:?} for sm_{} with {} SMs\n", graph.name, target.arch, target.sm_count);
    for (number, (key, variant, decisions)) in (1..).zip(variants) {
        let guards: Vec<String> = variant.guards.iter().map(|guard| graph.show_condition(guard)).collect();
        let guards = if guards.is_empty() { "the declared sizes alone".into() } else { guards.join(", ") };
        _ = writeln!(text, "variant {number} of {} ({key}): {guards}", variants.len());
        for (launch, decision) in decisions.iter().enumerate() {
            _ = writeln!(text, "  launch {launch}: {}", decision.lines.join("\n    "));
        }
    }
    text
}
