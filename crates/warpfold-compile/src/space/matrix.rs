//! Sums of products of 16-bit floats on the tensor cores, in the layout that the kernel has anyway.
//!
//! An instruction multiplies what each of a warp's 8 quads of lanes gives as two rows by what each gives as a column. Quads that
//! have the same elements of the second factor give different columns of it, and all their products count. Between quads that
//! do not, the products are thrown away. Each sum lands in one lane of its quad, and the others add nothing to the fold.

use warpfold_ir::graph::{NodeId, ReductionId};
use warpfold_ir::kernel::{QUAD, WARP};
use warpfold_ir::scalar::{DType, Op};

use super::legality::Reason;
use super::{Dims, Mapping, Problem};
use crate::region::Port;

/// A lane's elements of a factor in one instruction.
pub(crate) const STEP_ELEMENTS: u32 = 4;
/// An instruction truncates, which costs as much as 10 roundings. A sum is allowed one for each of its terms, so it must have
/// this many, and only so many instructions add to each other's results.
const LEAST_TERMS: i64 = 32;
pub(crate) const CHAINED_STEPS: u32 = 4;

/// A sum along one dim of the products of two loads, each of which lacks a kept dim.
#[derive(Clone, Copy)]
pub(crate) struct Contraction {
    pub reduction: ReductionId,
    pub dtype: DType,
    pub dim: usize,
    /// The larger first.
    pub factors: [NodeId; 2],
    /// The kept dims of the first factor alone, of the second alone, and of both.
    pub rows: Dims,
    pub columns: Dims,
    pub batch: Dims,
}

impl Contraction {
    pub(super) fn of(problem: &Problem, id: ReductionId) -> Option<Contraction> {
        let (graph, fold, setting) = (problem.graph(), problem.fold(id), problem.setting());
        let (reduction, dim) = (graph.reduction(id), fold.folded.iter().next()?);
        let is_plain = problem.analysis.reductions[&id].op == Some(Op::Add)
            && reduction.prefix.is_none()
            && graph.is_fusable_product(reduction.elements[0])
            && (fold.folded.len(), fold.is_tally()) == (1, false);
        let is_free =
            !problem.dims[dim].is_ordered && !problem.has_fixed_orders() && !setting.options.batch_invariant;
        (is_plain && is_free && problem.dims[dim].least >= LEAST_TERMS && setting.target.has_close_mma())
            .then_some(())?;

        let mut factors = [0, 1].map(|side| graph.operands(reduction.elements[0])[side]);
        let [dtype, other] = factors.map(|id| graph.tensor_of(id).map(|tensor| graph.tensors[tensor].dtype));
        let dtype = dtype.filter(|&it| matches!(it, DType::F16 | DType::BF16) && other == Some(it))?;
        factors.sort_by_key(|&id| problem.access(Port::Load(id)));
        let [first, second] = factors.map(|id| &problem.accesses[problem.access(Port::Load(id))]);
        let (rows, columns) = (first.dims - second.dims, second.dims - first.dims);
        let is_along = [first, second].iter().all(|it| it.run.first().is_some_and(|step| step.dim == dim));
        // Rows that stop early are measured to gain nothing.
        let is_whole = !first.is_guarded && !second.is_guarded;
        (is_along && is_whole && !rows.is_empty() && !columns.is_empty()).then_some(Contraction {
            reduction: id,
            dtype,
            dim,
            factors,
            rows,
            columns,
            batch: fold.kept - rows - columns,
        })
    }

    /// The bits of a lane's index that pick which of its columns it gives, the lowest first.
    pub fn picking_bits(&self, mapping: &Mapping) -> Vec<u32> {
        let is_shared = |&bit: &u32| {
            let mut digits =
                self.columns.iter().chain(self.batch.iter()).chain([self.dim]).map(|dim| mapping.digit(dim));
            digits.all(|it| {
                it.count == 1 || it.stride.is_multiple_of(2 * bit) || bit.is_multiple_of(it.stride * it.count)
            })
        };
        let wanted = mapping.elements(self.columns).next_power_of_two().ilog2();
        (QUAD.ilog2()..WARP.ilog2()).map(|power| 1 << power).filter(is_shared).take(wanted as usize).collect()
    }
}

impl Problem {
    /// The sums that the tensor cores take, under a schedule that has `mma` or lacks it.
    pub fn contracted(&self, has_mma: bool) -> &[Contraction] {
        if has_mma { &self.contractions } else { &[] }
    }

    pub(super) fn check_contractions(&self, mapping: &Mapping) -> Result<(), Reason> {
        let schedule = &mapping.schedule;
        if !schedule.has_mma {
            return Ok(());
        }
        require!(!self.contractions.is_empty(), "no sum suits the tensor cores");
        require!(
            !schedule.is_peeled && !schedule.has_tail,
            "the tensor cores need a warp's lanes to keep in step"
        );
        for it in &self.contractions {
            let (digit, width) =
                (mapping.digit(it.dim), |id| mapping.widths[self.access(Port::Load(id))].elements);
            require!(
                digit.stride == 1 && digit.count.is_multiple_of(QUAD),
                "a quad of lanes must share a sum"
            );
            require!(
                schedule.tiles[it.dim].vector.is_multiple_of(STEP_ELEMENTS)
                    && it.factors.into_iter().all(|id| width(id) > 1),
                "the tensor cores need vectors of 4, loaded in whole words"
            );
        }
        Ok(())
    }
}

impl Mapping {
    /// That of a reduction, if the tensor cores sum it.
    pub fn contraction(&self, problem: &Problem, id: ReductionId) -> Option<Contraction> {
        problem.contracted(self.schedule.has_mma).iter().copied().find(|it| it.reduction == id)
    }
}
