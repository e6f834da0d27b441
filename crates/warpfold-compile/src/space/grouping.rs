//! The ways to group a region's axes into dims.
//!
//! Axes can share a dim if every reduction and store treats them alike. Merged, they fill tiles better and let vectors
//! cross from one to the next. Apart, each operand moves by one stride along each dim, and one that lacks a dim is
//! loaded once for all of a thread's steps along it.

use warpfold_ir::graph::{AxisId, AxisSet, NodeId, Store};

use super::MAX_DIMS;
use crate::region::{Analysis, Operand};

/// Each dim's axes, outermost first. The dim that is innermost in memory comes first.
pub(super) type Grouping = Vec<Vec<AxisId>>;

/// `operands` are the largest first, each with whether it counts as large.
pub(super) fn groupings(
    analysis: &Analysis,
    stores: &[Store],
    nodes: &[NodeId],
    operands: &[(&Operand, bool)],
) -> Vec<Grouping> {
    let (graph, region, options) = (analysis.graph(), &analysis.region, analysis.setting.options);
    let reductions = || nodes.iter().filter_map(|&id| graph.reduction_of(id));
    let of_stores = stores.iter().map(|store| graph.store_axes(store));
    let mut sets: Vec<AxisSet> = reductions()
        .flat_map(|id| [graph.kept_axes(id), graph.reduction(id).axis_set(), graph.reduction(id).bins()])
        .chain(of_stores)
        .collect();
    let all = sets.iter().fold(AxisSet::EMPTY, |all, &set| all | set)
        - region.split.map(|it| it.parts).into_iter().collect();
    sets.extend([region.pinned, region.held]);
    sets.dedup();

    // A forced kind of kernel is judged on the dims of each reduction, so those must have one.
    let is_unit = |axis: &AxisId| {
        options.force.is_none() && analysis.indexing.facts.interval(&graph.axes[*axis].length).within(1, 1)
    };
    let mut axes: Vec<AxisId> = all.iter().rev().filter(|axis| !is_unit(axis)).collect();
    axes.sort_by_cached_key(|&axis| {
        let step =
            |operand: &Operand| operand.step_at(&analysis.indexing, &analysis.setting.variant.typical, axis);
        operands
            .iter()
            .map(|(operand, _)| Some(step(operand)).filter(|&step| step > 0.0).map_or(u64::MAX, f64::to_bits))
            .collect::<Vec<u64>>()
    });

    // Each class is innermost first, with whether it may be cut.
    let mut classes: Vec<(Vec<AxisId>, bool)> = Vec::new();
    for &axis in &axes {
        match classes
            .iter_mut()
            .find(|(class, _)| sets.iter().all(|set| set.contains(class[0]) == set.contains(axis)))
        {
            Some((class, _)) => class.push(axis),
            None => classes.push((vec![axis], true)),
        }
    }
    for (class, can_cut) in &mut classes {
        let folding = || reductions().map(|id| graph.reduction(id)).filter(|it| it.axes.contains(&class[0]));
        let logical = folding().find(|it| it.is_ordered()).map(|it| it.axes.clone());
        let is_fixed =
            region.serial.contains(class[0]) || (options.batch_invariant && folding().next().is_some());
        if logical.is_some() || is_fixed {
            class.sort_by_key(|axis| (logical.iter().flatten().position(|it| it == axis), *axis));
            class.reverse();
            *can_cut = false;
        }
    }

    let is_cut_by =
        |operand: &Operand, inner: AxisId, outer: AxisId| !follows(analysis, operand, inner, outer);
    let by_large = |inner, outer| {
        operands.iter().any(|&(operand, is_large)| is_large && is_cut_by(operand, inner, outer))
    };
    let by_any = |inner, outer| operands.iter().any(|&(operand, _)| is_cut_by(operand, inner, outer));
    let rules: [&dyn Fn(AxisId, AxisId) -> bool; 4] = [&by_any, &|_, _| false, &by_large, &|inner, outer| {
        if Some(&inner) == axes.first() { by_large(inner, outer) } else { by_any(inner, outer) }
    }];
    let mut found: Vec<Grouping> = Vec::new();
    for is_cut in rules {
        let dims = classes.iter().flat_map(|(class, can_cut)| {
            class.chunk_by(move |&inner, &outer| !(*can_cut && is_cut(inner, outer)))
        });
        let mut dims: Grouping = dims.map(|axes| axes.iter().rev().copied().collect()).collect();
        dims.sort_by_key(|dim| axes.iter().position(|axis| dim.contains(axis)));
        // A block has at least a warp, whose lanes some dim must take up.
        let has_room = |dim: &Vec<AxisId>| {
            let is_folded = region.pinned.contains(dim[0])
                || reductions().any(|id| graph.reduction(id).axes.contains(&dim[0]));
            !(is_folded && (options.batch_invariant || region.serial.contains(dim[0])))
        };
        if !dims.iter().any(has_room) {
            dims.push(Vec::new());
        }
        if dims.len() <= MAX_DIMS && !found.contains(&dims) {
            found.push(dims);
        }
    }
    found
}

/// Whether a step along `outer` passes exactly the whole of `inner`.
pub(super) fn follows(analysis: &Analysis, operand: &Operand, inner: AxisId, outer: AxisId) -> bool {
    operand.stride(inner).zip(operand.stride(outer)).is_some_and(|(short, long)| {
        let whole = short * &analysis.graph().axes[inner].length;
        whole == long || analysis.indexing.facts.prove_eq(&whole, &long).is_proved()
    })
}
