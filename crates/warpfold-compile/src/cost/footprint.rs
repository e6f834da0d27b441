//! The sectors, lines and runs of memory that a box of an operand touches.

use warpfold_ir::graph::Graph;

use crate::region::alignment;
use crate::space::Problem;

pub(super) const SECTOR_BYTES: f32 = crate::space::SECTOR_BYTES as f32;
pub(super) const LINE_BYTES: f32 = 128.0;
const ALLOCATION_ALIGNMENT: u32 = 256;

/// How an operand lies in memory at one call.
pub(super) struct Lie {
    element_bytes: f32,
    /// Of its first element, in bytes.
    alignment: u32,
    /// The shortest first.
    steps: Vec<Step>,
}

/// A dim that the operand moves evenly along, or one axis of a dim that it does not.
struct Step {
    dim: usize,
    /// The positions of the dim within one step.
    inner: f32,
    length: f32,
    bytes: f32,
    /// A power of two that `bytes` is a multiple of.
    alignment: u32,
}

/// Some equal runs of memory.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub runs: f32,
    pub run_bytes: f32,
    alignment: f32,
}

impl Footprint {
    /// With each run so many bytes shorter, and moved to a multiple of that.
    pub fn trimmed(self, bytes: f32) -> Footprint {
        Footprint { run_bytes: (self.run_bytes - bytes).max(bytes), alignment: bytes, ..self }
    }

    /// The runs that start inside an aligned piece of this size, on average.
    pub fn ragged(&self, bytes: f32) -> f32 {
        self.runs * (1.0 - self.alignment / bytes).max(0.0)
    }

    /// The aligned pieces of memory of this size that it touches, on average.
    pub fn pieces(&self, bytes: f32) -> f32 {
        let alignment = self.alignment.min(bytes);
        self.runs * (((self.run_bytes / alignment).ceil() - 1.0) * alignment + bytes) / bytes
    }
}

impl Lie {
    pub fn of(problem: &Problem, access: usize, sample: usize) -> Lie {
        let (indexing, operand, it) =
            (&problem.analysis.indexing, problem.operand(access), &problem.accesses[access]);
        let (values, bytes) = (&problem.setting().variant.samples[sample], it.element_bytes);
        let mut steps = Vec::new();
        for dim in it.dims.iter() {
            let (axes, mut inner) = (&problem.dims[dim].axes, 1.0);
            let is_even = it.strides[dim].is_some();
            for &axis in axes.iter().rev().take(if is_even { 1 } else { axes.len() }) {
                let own = || problem.graph().axes[axis].length.evaluate(values).unwrap_or(i64::MAX).max(1);
                let length = if is_even { problem.dims[dim].samples[sample] } else { own() } as f32;
                let of_gathers =
                    operand.checked.iter().map(|index| alignment(&indexing.facts, &index.stride)).min();
                let alignment = operand
                    .stride(axis)
                    .map(|stride| alignment(&indexing.facts, &stride))
                    .or(of_gathers)
                    .unwrap_or(1);
                let step = operand.step_at(indexing, values, axis) as f32 * bytes as f32;
                // Gathered elements may lie anywhere.
                let step = if operand
                    .checked
                    .iter()
                    .any(|index| index.gathered.contains(axis) && !index.is_sparse)
                {
                    step.max(1e9)
                } else {
                    step
                };
                steps.extend((step > 0.0).then_some(Step {
                    dim,
                    inner,
                    length,
                    bytes: step,
                    alignment: likely(alignment * bytes, step as i64),
                }));
                inner *= length;
            }
        }
        steps.sort_by(|a, b| a.bytes.total_cmp(&b.bytes));
        let origin =
            operand.offset.substitute(&|symbol| indexing.axis_of(symbol).map(|_| 0.into())) + &operand.phase;
        let start = origin.evaluate(values).map_or(1, |start| start.saturating_mul(bytes.into()));
        let alignment = likely(alignment(&indexing.facts, &origin) * bytes, start);
        Lie { element_bytes: bytes as f32, alignment, steps }
    }

    /// Of pieces of `elements` each. `along` gives a dim's count of pieces, and the positions from one to the next.
    /// Gaps of under `gap` bytes count as touched.
    pub fn footprint(&self, elements: u32, gap: f32, along: impl Fn(usize) -> (u32, u32)) -> Footprint {
        let mut it = Footprint { runs: 1.0, run_bytes: elements as f32 * self.element_bytes, alignment: 0.0 };
        let mut alignment = self.alignment;
        for step in &self.steps {
            let (count, apart) = along(step.dim);
            let positions = count.saturating_mul(apart);
            let (apart, spanned) = (
                (apart as f32 / step.inner).max(1.0),
                (positions as f32 / step.inner).clamp(1.0, step.length),
            );
            let (count, bytes) = ((spanned / apart).max(1.0), step.bytes * apart);
            let joins = it.runs == 1.0 && bytes < it.run_bytes + gap;
            if joins {
                it.run_bytes += (count - 1.0) * bytes;
            } else {
                it.runs *= count;
            }
            if !joins || spanned < step.length {
                let stride = if joins && step.inner == 1.0 {
                    positions
                } else if step.inner == 1.0 {
                    apart as u32
                } else {
                    1
                };
                alignment = alignment.min(step.alignment << stride.trailing_zeros().min(8));
            }
        }
        Footprint { alignment: alignment as f32, ..it }
    }
}

/// The alignment of an offset. No more than a vector's is ever proved, and beyond that the call's own counts.
fn likely(proved: u32, bytes: i64) -> u32 {
    let own = 1 << bytes.trailing_zeros().min(ALLOCATION_ALIGNMENT.ilog2());
    if proved < Graph::PHASE_BYTES { proved } else { own.max(Graph::PHASE_BYTES) }
}
