//! A domain's numels do not say which of their axes are the long ones. Where some operand or reduction tells axes apart, a
//! tile may have to as well, so those lengths get coarse buckets of their own.

use warpfold_ir::graph::{AxisId, AxisSet, Graph, TensorId};
use warpfold_size::{Facts, Size};

use super::bucket::{Bounds, Domain};

/// Each multiplies the variants that a range of sizes reaches.
const MOST_FACTORS: usize = 3;
const BOUNDS: [i64; 4] = [4, 16, 128, 1024];
/// Of the bins of a total by key, whose count picks its algorithm.
const BIN_BOUNDS: [i64; 6] = [32, 256, 1024, 8192, 1 << 16, 1 << 18];

/// Of the results of a reduction over pairs. A block takes many, so many more fill a device than a domain's buckets allow for.
const PAIR_BOUNDS: [i64; 2] = [1 << 12, 1 << 15];

/// The length of some neighbouring axes that a program treats alike.
#[derive(Debug)]
pub(super) struct Factor {
    pub length: Size,
    /// One bucket, where a domain's numel says enough.
    pub bounds: Bounds,
    /// The vector that it is tested against, or 1.
    pub vector: i64,
}

impl Factor {
    /// Those of a call whose tensors all have their dims in the declared order, or of one whose tensors may not.
    pub fn all(graph: &Graph, domains: &[Domain], runs: &[&Size], is_permuted: bool) -> Vec<Factor> {
        let (facts, order) = (graph.declared_facts(), |id: TensorId| axes_in_order(graph, id));
        let leaders: Vec<Vec<AxisId>> = domains.iter().filter_map(|it| it.leader).map(order).collect();
        let symbols = |size: &Size| facts.simplify(size).symbols();
        let numels = domains.iter().flat_map(|it| [&it.kept, &it.reduced]).chain(runs.iter().copied());
        let mut known: Vec<_> = numels.map(symbols).collect();
        let mut factors = Vec::new();
        for axes in groups(graph, domains, is_permuted).into_iter().rev() {
            let length = graph.numel(axes.iter().copied());
            let leads_at = |end: fn(&[AxisId]) -> Option<&AxisId>| {
                leaders.iter().any(|it| end(it).is_some_and(|it| axes.contains(it)))
            };
            // The outermost takes what the numels leave. A tile that is too short along it loses little.
            let is_bucketed = !known.contains(&symbols(&length)) && (is_permuted || !leads_at(<[_]>::first));
            let bounds = match leads_at(<[_]>::last) {
                _ if !is_bucketed => Bounds::default(),
                true => domains[0].run_lengths.clone(),
                false => Bounds::of(&BOUNDS),
            };
            let vector = if !is_permuted && leads_at(<[_]>::last) {
                1
            } else {
                vector_along(graph, &facts, domains, &axes, is_permuted)
            };
            if !symbols(&length).is_empty() && (is_bucketed || vector > 1) {
                known.push(symbols(&length));
                factors.push(Factor { length, bounds, vector });
            }
        }
        factors.truncate(if is_permuted { graph.axes.len() } else { MOST_FACTORS });
        let keyed =
            graph.live_nodes().into_iter().filter_map(|id| graph.keyed(graph.reduction(graph.total_of(id)?)));
        let keyed = Vec::from_iter(keyed);
        let pairs =
            domains.iter().rfind(|it| it.is_of_pairs && keyed.is_empty() && !symbols(&it.kept).is_empty());
        factors.extend(pairs.map(|it| Factor {
            length: it.kept.clone(),
            bounds: Bounds::of(&PAIR_BOUNDS),
            vector: 1,
        }));
        for length in keyed.into_iter().map(|it| graph.numel(it.bins)).filter(|it| !symbols(it).is_empty()) {
            let bounds = Bounds::of(&BIN_BOUNDS);
            if factors.iter().all(|it| it.length != length || it.bounds != bounds) {
                factors.push(Factor { length, bounds, vector: 1 });
            }
        }
        factors
    }
}

fn axes_in_order(graph: &Graph, id: TensorId) -> Vec<AxisId> {
    graph.tensors[id].dims.iter().flat_map(|dim| dim.axes.iter().copied()).collect()
}

/// The axes that follow each other in every tensor that has any, and that every reduction takes all or none of.
fn groups(graph: &Graph, domains: &[Domain], is_permuted: bool) -> Vec<Vec<AxisId>> {
    let tensors: Vec<Vec<AxisId>> = graph.tensors.keys().map(|id| axes_in_order(graph, id)).collect();
    let follows = |outer: &AxisId, inner: &AxisId| {
        let is_kept = |axes: &Vec<AxisId>| {
            axes.windows(2).any(|it| it == [*outer, *inner])
                || !(axes.contains(outer) || axes.contains(inner))
        };
        let is_alike = |axes: AxisSet| axes.contains(*outer) == axes.contains(*inner);
        !is_permuted && tensors.iter().all(is_kept) && domains.iter().all(|it| is_alike(it.reduced_axes))
    };
    let mut all: Vec<AxisId> = Vec::new();
    for axes in domains
        .iter()
        .filter_map(|it| it.leader)
        .map(|id| axes_in_order(graph, id))
        .chain(tensors.iter().cloned())
    {
        all.extend(axes.into_iter().filter(|axis| !all.contains(axis)).collect::<Vec<_>>());
    }
    all.chunk_by(follows).map(Vec::from).collect()
}

/// The widest vector of the tensors as large as a domain that may be contiguous along some axes, if it is not known to divide them.
fn vector_along(graph: &Graph, facts: &Facts, domains: &[Domain], axes: &[AxisId], is_permuted: bool) -> i64 {
    let is_large = |id: &TensorId| {
        domains
            .iter()
            .filter_map(|it| it.leader)
            .any(|leader| graph.tensors[*id].axes().includes(graph.tensors[leader].axes()))
    };
    let is_along = |id: &TensorId| {
        let own = axes_in_order(graph, *id);
        own.len() > 1
            && own[if is_permuted { 0 } else { own.len() - 1 }..].iter().any(|axis| axes.contains(axis))
    };
    let widths = graph
        .tensors
        .keys()
        .filter(is_large)
        .filter(is_along)
        .map(|id| Graph::PHASE_BYTES / graph.tensors[id].dtype.bytes());
    let vector = widths.max().map_or(1, |widest| i64::from(widest).min(8));
    if facts.prove_divisible(&graph.numel(axes.iter().copied()), &vector.into()).is_proved() {
        1
    } else {
        vector
    }
}
