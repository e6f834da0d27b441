//! Finds which points write the wanted elements of a tensor that is written only in part.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisId, NodeId};

use crate::evaluator::Evaluator;
use crate::tape::Points;

/// For each of the `wanted` positions that is written, the row-major position within `axes` of the point that writes it.
/// `None` where roundings leave an index open.
pub fn writers(
    evaluator: &mut Evaluator,
    indices: &[NodeId],
    axes: &[AxisId],
    shape: &[i64],
    wanted: &[u64],
) -> Option<FxHashMap<u64, u64>> {
    let (mut sorted, mut found) = (wanted.to_vec(), FxHashMap::default());
    sorted.sort_unstable();
    sorted.dedup();
    let count = evaluator.context.numel(axes.iter().copied().collect()).expect("the call was checked");
    let (mut tape, mut points) = (evaluator.tape(indices), Points::new(&evaluator.context));
    for first in (0..count).step_by(tape.chunk_size()) {
        let sources: Vec<u64> = (first..count).take(tape.chunk_size()).collect();
        points.set(&evaluator.context, axes, &sources);
        evaluator.run(&mut tape, &points);
        for (lane, &source) in sources.iter().enumerate() {
            let mut position = Some(0);
            for (dim, &length) in shape.iter().enumerate() {
                let index = Some(tape.root(dim).lane(lane).int()).filter(|index| index.is_exact())?.value;
                let is_inside = (0..length.into()).contains(&index);
                position =
                    position.filter(|_| is_inside).map(|outer: u64| outer * length as u64 + index as u64);
            }
            found.extend(position.filter(|it| sorted.binary_search(it).is_ok()).map(|it| (it, source)));
        }
        if found.len() == sorted.len() {
            break;
        }
    }
    Some(found)
}
