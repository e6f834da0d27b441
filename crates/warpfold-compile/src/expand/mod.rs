//! Turns the user's graph into core nodes: picks each named node's algorithm, and rewrites the arithmetic.

mod at;
mod by_key;
mod keys;
mod kit;
mod last_prefix;
mod moments;
mod packed_keys;
mod pairs;
mod picks;
mod pieces;
mod placed;
mod range;
mod ranking;
mod segments;
mod selection;
mod sorting;
mod spans;
mod stash;
mod statistics;

use warpfold_ir::graph::{AxisId, Graph, Named, NamedOp, Node};
use warpfold_ir::scalar::Op;
use warpfold_size::Facts;

use self::kit::Kit;
pub(crate) use self::pairs::is_storable;
use self::statistics::Statistic;
use crate::options::Options;
use crate::{rewrite, term};

/// `facts` are what is known of the lengths.
pub(crate) fn expand(
    program: &Graph,
    facts: &Facts,
    Options { precise, batch_invariant, .. }: Options,
) -> Graph {
    let mut graph = rewritten(program, precise, |graph| {
        // An approximation may fall by a bit, and what is proved of a row must not show in a batch-invariant result.
        if !batch_invariant {
            rewrite::hoist_rising_functions(graph, facts);
        }
        merge_passes(graph, facts, precise);
        if precise {
            range::widen_sums(graph);
        }
        expand_named(graph, facts, precise, |_| true);
    });
    spans::expand(&mut graph, facts, batch_invariant);
    by_key::expand(&mut graph, facts);
    last_prefix::take_totals_from_scans(&mut graph, facts);
    rewrite::narrow_running_sums(&mut graph, facts);
    // Only now, so that a copy rounds as its original does.
    let mut graph = at::expand(graph, facts);
    placed::forward(&mut graph);
    placed::read_first(&mut graph);
    rewrite::share_exact_reciprocals(&mut graph);
    rewrite::guard_loads(&mut graph);
    graph
}

/// Turns the named nodes along one axis into reductions, but for `At` and `Top`, by what is declared alone.
pub(crate) fn expand_along(graph: &mut Graph, axis: AxisId, precise: bool) {
    let facts = &graph.declared_facts();
    rewrite::order_operands(graph);
    merge_passes(graph, facts, precise);
    expand_named(graph, facts, precise, |named| {
        named.over.contains(&axis) && !matches!(named.op, NamedOp::Top { .. })
    });
}

fn merge_passes(graph: &mut Graph, facts: &Facts, precise: bool) {
    if !precise {
        rewrite::merge_weighted_sums(graph, facts);
        rewrite::merge_centred_sums(graph, facts);
    }
    rewrite::merge_max_and_sum_of_exp(graph);
}

/// The rows that a program reduces and the maths of their elements, before any algorithm is picked.
pub(crate) fn outline(program: &Graph, precise: bool) -> Graph {
    let mut graph = rewritten(program, precise, rewrite::merge_max_and_sum_of_exp);
    at::copy(&mut graph);
    graph
}

fn rewritten(program: &Graph, precise: bool, pick_algorithms: impl FnOnce(&mut Graph)) -> Graph {
    let mut graph = program.clone();
    rewrite::order_operands(&mut graph);
    pick_algorithms(&mut graph);
    if !precise {
        rewrite::use_fast_division(&mut graph);
        rewrite::fuse_multiply_adds(&mut graph);
    }
    graph
}

fn expand_named(graph: &mut Graph, facts: &Facts, precise: bool, is_wanted: impl Fn(&Named) -> bool) {
    let kit = Kit::new(facts);
    graph.rewrite_stores(|graph, _, id| {
        let Node::Named(named) = graph.node(id).clone() else { return id };
        if !is_wanted(&named) {
            return id;
        }
        term::write(graph, id, |whole| {
            let (x, over) = (whole.sibling(named.body()), &whole.look(|graph| graph.over(id)));
            let free = |position: usize| whole.sibling(named.free[position]);
            let most = whole.look(|graph| facts.interval(&graph.numel(over.axes.iter().copied())).max);
            let statistic = Statistic { x, over, ty: whole.ty(), most, precise };
            match named.op {
                NamedOp::Mean => statistic.mean(),
                NamedOp::Centre => statistic.centre(),
                NamedOp::Variance => statistic.variance(free(0)),
                NamedOp::Deviation => statistic.deviation(free(0)),
                NamedOp::L2Norm => statistic.l2_norm(),
                NamedOp::Normalised { centred } => statistic.normalised(centred, free(1)),
                NamedOp::LogSumExp => statistic.log_sum_exp(),
                NamedOp::Best { least, part } => {
                    ranking::best(x, over, if least { Op::Min } else { Op::Max })[part as usize]
                }
                NamedOp::Top { count, is_ordered, part } => {
                    kit.top(x, over, count, is_ordered, free(0))[part as usize]
                }
                NamedOp::Sorted { is_descending, part } => {
                    let [value, index] = kit.sorted(x, over, is_descending, free(0));
                    let first = over.span.map(|span| x.elements_in(x.sibling(span.start), over));
                    [value, first.map_or(index, |first| index - first)][part as usize]
                }
                NamedOp::Reach { part } => {
                    kit.reach(x, whole.sibling(named.bound[1]), over, free(0))[part as usize]
                }
                NamedOp::Boundary | NamedOp::Owner | NamedOp::At | NamedOp::Marked(_) => whole,
            }
            .id
        })
    });
    kit.stash.finish(graph);
}
