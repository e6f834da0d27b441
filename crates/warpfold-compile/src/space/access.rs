//! How an operand lies along the dims, and how wide a thread can access it.

use smallvec::SmallVec;
use warpfold_ir::graph::{Graph, Node, Role};
use warpfold_size::Size;

use super::{Dim, Dims, Problem, Schedule, grouping};
use crate::region::{Analysis, Operand, Port, alignment};

/// A warp can keep so many elements of a small operand in its registers.
const HELD_ELEMENTS: f64 = 2048.0;

/// An operand of a problem.
pub(crate) struct Access {
    pub port: Port,
    pub dims: Dims,
    pub element_bytes: u32,
    /// Whether it is a real share of the traffic.
    pub is_large: bool,
    /// Whether it is a small load that is read again for each tile of a large one, since each has a dim of its own.
    pub is_partner: bool,
    /// For each dim, the elements of a step along it, if all steps are alike.
    pub strides: Vec<Option<Size>>,
    /// The dims that it is contiguous through, innermost first.
    pub run: SmallVec<[RunStep; 2]>,
    /// Whether it is a load that is skipped where a test fails.
    pub is_guarded: bool,
    /// Whether that test counts from the end, as it does in the pieces of segments. Most of those are whole.
    pub is_mostly_live: bool,
    /// Whether it is a list of tensors, whose pages lie anywhere.
    pub is_paged: bool,
    /// Whether a tile of it is a box of contiguous stretches, which a block can copy.
    pub is_boxed: bool,
    /// Whether whole aligned vectors around its elements may be read.
    pub can_overread: bool,
    /// If it runs along the dim that can be peeled: how aligned it is where the anchor is.
    pub skew: Option<u32>,
    pub can_shift: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct RunStep {
    pub dim: usize,
    /// Whether the run goes through all the dim's axes.
    pub is_whole: bool,
    /// A power of two that divides the length of those that it does go through.
    pub multiple: u32,
    /// The alignment, in elements, of where such a run starts.
    pub alignment: u32,
}

/// The elements that one access moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Width {
    pub elements: u32,
    /// How many steps of the operand's run they may span.
    pub steps: usize,
    /// Whether they are not aligned as the peeled row is. A load then takes the two aligned pieces around them.
    pub is_shifted: bool,
}

/// The dim that can be peeled.
pub(crate) struct Peel {
    pub dim: usize,
    /// How far past an aligned address a row starts, in the operand that its interior is aligned to.
    pub anchor: Size,
    /// The dims that this changes along.
    pub shifting: Dims,
}

impl Access {
    pub(super) fn new(analysis: &Analysis, dims: &[Dim], port: Port, is_large: bool) -> Access {
        let (graph, operand) = (analysis.graph(), &analysis.operands[&port]);
        let stride = |dim: &Dim| {
            let is_even =
                dim.axes.windows(2).all(|pair| grouping::follows(analysis, operand, pair[1], pair[0]));
            dim.axes.last().map_or(Some(0.into()), |&inner| operand.stride(inner)).filter(|_| is_even)
        };
        let strides: Vec<Option<Size>> = dims.iter().map(stride).collect();
        let run = run_steps(analysis, dims, operand);
        let is_paged = graph.tensors[operand.tensor].is_paged();
        let can_stray =
            matches!(port, Port::Load(_)) && graph.tensors[operand.tensor].role != Role::InOut && !is_paged;
        let guard = match port {
            Port::Load(id) if let Node::Load { guard, .. } = graph.node(id) => *guard,
            _ => None,
        };
        let position = guard.and_then(|test| analysis.indexing.size_of(graph.operands(test)[0]));
        let is_guarded = guard.is_some();
        Access {
            port,
            dims: (0..dims.len())
                .filter(|&dim| dims[dim].axes.iter().any(|&axis| operand.axes.contains(axis)))
                .collect(),
            element_bytes: operand.dtype.bytes(),
            is_large,
            is_partner: false,
            is_guarded,
            is_mostly_live: position.is_some_and(|it| it.terms().iter().any(|term| term.coefficient < 0)),
            is_paged,
            is_boxed: !is_guarded
                && !is_paged
                && operand.checked.is_empty()
                && strides.iter().all(Option::is_some)
                && !run.is_empty(),
            can_overread: can_stray && analysis.setting.variant.is_dense(operand.tensor),
            strides,
            run,
            skew: None,
            // A shifted load also touches its neighbours' elements, which in an inout they may be writing.
            can_shift: can_stray,
        }
    }

    pub fn is_store(&self) -> bool {
        matches!(self.port, Port::Store(_))
    }

    /// The elements of the widest access.
    pub fn widest(&self) -> u32 {
        Graph::PHASE_BYTES / self.element_bytes
    }

    pub(super) fn width(&self, problem: &Problem, schedule: &Schedule) -> Width {
        let (mut width, mut inner) = (Width { elements: 1, steps: 0, is_shifted: false }, 1);
        for (steps, step) in (1..).zip(&self.run) {
            let vector = schedule.tiles[step.dim].vector;
            if problem.peeled_dim(schedule) == Some(step.dim) {
                let (Some(skew), widest) = (self.skew, vector.min(self.widest())) else { break };
                let is_shifted = 2 * skew < widest && self.can_shift && widest == self.widest();
                return Width {
                    elements: if is_shifted { widest } else { skew.min(widest) },
                    steps,
                    is_shifted,
                };
            }
            inner *= if step.is_whole { vector } else { power_in(vector).min(step.multiple) };
            let elements = power_in(inner).min(step.alignment).min(self.widest());
            if elements > width.elements {
                width = Width { elements, steps, is_shifted: false };
            }
            if !step.is_whole || !is_one_vector(problem, schedule, step.dim) {
                break;
            }
        }
        width
    }
}

/// Whether a thread's vector is all of a dim, whatever its cover. An access may then run on into the next dim.
pub(super) fn is_one_vector(problem: &Problem, schedule: &Schedule, dim: usize) -> bool {
    let tile = &schedule.tiles[dim];
    tile.lanes * tile.cluster == 1 && problem.dims[dim].constant() == Some(tile.vector.into())
}

/// The greatest power of two that divides a number.
pub(super) fn power_in(number: u32) -> u32 {
    1 << number.trailing_zeros().min(16)
}

/// Marks the partners among some accesses.
pub(super) fn find_partners(dims: &[Dim], accesses: &mut [Access]) {
    let large_loads = accesses.iter().filter(|it| it.is_large && !it.is_store());
    let of_large = large_loads.fold(Dims::NONE, |all, it| all | it.dims);
    for it in accesses.iter_mut().filter(|it| !it.is_large && !it.is_store() && it.is_boxed) {
        let is_swept = |&dim: &usize| !of_large.contains(dim) || dims[dim].is_folded || dims[dim].is_split;
        let swept: f64 = it.dims.iter().filter(is_swept).map(|dim| dims[dim].samples[0] as f64).product();
        it.is_partner = !of_large.includes(it.dims) && !it.dims.includes(of_large) && swept > HELD_ELEMENTS;
    }
}

fn run_steps(analysis: &Analysis, dims: &[Dim], operand: &Operand) -> SmallVec<[RunStep; 2]> {
    let (mut steps, mut left) = (SmallVec::new(), &operand.run[..]);
    while let Some(dim) =
        left.first().and_then(|(axis, _)| dims.iter().position(|dim| dim.axes.last() == Some(axis)))
    {
        let count = dims[dim].axes.iter().rev().zip(left).take_while(|(axis, (own, _))| *axis == own).count();
        let (own, is_whole) =
            (left.split_off(..count).expect("they were counted"), count == dims[dim].axes.len());
        let length = analysis.graph().numel(own.iter().map(|&(axis, _)| axis));
        steps.push(RunStep {
            dim,
            is_whole,
            multiple: alignment(&analysis.indexing.facts, &length),
            alignment: own[count - 1].1,
        });
        if !is_whole {
            break;
        }
    }
    steps
}

impl Peel {
    /// Also gives each access its skew. The anchor is a store if there is one, since loads can be shifted into place
    /// and stores cannot.
    pub(super) fn of(analysis: &Analysis, dims: &[Dim], accesses: &mut [Access]) -> Option<Peel> {
        let (indexing, facts) = (&analysis.indexing, &analysis.indexing.facts);
        let whole_run = |access: &Access| access.run.first().filter(|step| step.is_whole).copied();
        let leading = whole_run(accesses.first()?)?.dim;
        let candidates = || {
            accesses.iter().filter(|it| it.is_large && whole_run(it).is_some_and(|step| step.dim == leading))
        };
        if candidates()
            .all(|it| it.run[0].alignment >= it.widest() && dims[leading].is_multiple_of(it.widest()))
        {
            return None;
        }
        let start = |access: &Access| {
            let operand = &analysis.operands[&access.port];
            let is_along =
                |symbol| indexing.axis_of(symbol).is_some_and(|axis| dims[leading].axes.contains(&axis));
            let start =
                operand.offset.substitute(&|symbol| is_along(symbol).then(|| 0.into())) + &operand.phase;
            operand.checked.is_empty().then_some(start)
        };
        let is_parted = |access: &Access| {
            analysis.region.split.is_some_and(|it| analysis.operands[&access.port].axes.contains(it.parts))
        };
        let anchor = candidates()
            .filter(|it| !is_parted(it))
            .max_by_key(|it| (it.is_store(), it.dims.len(), it.element_bytes))?;
        let anchor = start(anchor)?;
        for access in accesses.iter_mut().filter(|it| whole_run(it).is_some_and(|step| step.dim == leading)) {
            access.skew = start(access).map(|start| alignment(facts, &(start - &anchor)));
        }
        let axes: Vec<_> =
            anchor.symbols().into_iter().filter_map(|symbol| indexing.axis_of(symbol)).collect();
        let shifting =
            (0..dims.len()).filter(|&dim| dims[dim].axes.iter().any(|axis| axes.contains(axis))).collect();
        Some(Peel { dim: leading, anchor, shifting })
    }
}
