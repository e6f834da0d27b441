//! How a thread sums products: in a few chains of fused multiply-adds, or in one that runs through a whole loop.

use warpfold_ir::graph::ReductionId;
use warpfold_ir::scalar::Op;

use super::{Count, Cover, Dims, MAX_CHAIN, Mapping, Problem};

/// Longer chains save additions, and overlap less.
pub(crate) const PRODUCTS_PER_CHAIN: u32 = 16;
/// With so many sums under way, a thread always has one whose last step is done.
const OVERLAPPING_SUMS: u32 = 8;

impl Mapping {
    /// The products of a trip, if it adds them straight to the running sum, which spares an addition for each result.
    pub fn chained_products(&self, problem: &Problem, id: ReductionId, dim: usize) -> Option<u32> {
        let (graph, fold, tile) = (problem.graph(), problem.fold(id), &self.schedule.tiles[dim]);
        let (reduction, each) = (graph.reduction(id), self.elements(fold.folded));
        let trips = || problem.dims[dim].most.ceil_over(&(tile.extent() * tile.cluster).into());
        let is_one_chain = problem.analysis.reductions[&id].op == Some(Op::Add)
            && reduction.prefix.is_none()
            && graph.is_fusable_product(reduction.elements[0])
            && tile.cover == Cover::Loop
            && fold.folded & self.looped == Dims::of(dim)
            && !problem.has_fixed_orders()
            && self.contraction(problem, id).is_none()
            && each <= PRODUCTS_PER_CHAIN
            && self.elements(fold.kept) >= OVERLAPPING_SUMS
            && trips() <= MAX_CHAIN / i64::from(each);
        is_one_chain.then_some(each)
    }
}
