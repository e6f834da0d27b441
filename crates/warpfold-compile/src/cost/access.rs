//! What one operand's loads or stores cost a thread.

use warpfold_ir::kernel::WARP;

use super::footprint::{LINE_BYTES, SECTOR_BYTES};
use super::pipes::Pipes;
use super::thread::Counter;
use crate::region::Port;
use crate::space::{Access, Contraction, Dims, Geometry, Window};

const BANKS: usize = 32;
/// The instructions that find an axis's index within a dim, and add its part of an address.
pub(super) const DIVISION: f32 = 8.0;
pub(super) const UNKNOWN_DIVISION: f32 = 18.0;
/// Those that find a piece of a list from its page's entry, and test whether it is whole.
const PAGE_LOOKUP: f32 = 12.0;

/// One of a warp's instructions for an operand.
#[derive(Clone, Copy, Default)]
pub(super) struct Touch {
    /// The sectors and lines that it touches, and the bytes that it moves.
    pub sectors: f32,
    pub lines: f32,
    pub bytes: f32,
}

impl Counter<'_> {
    pub fn access(&self, number: usize) -> (Pipes, Touch) {
        let (problem, mapping, tiles) = (&self.model.problem, self.mapping, &self.mapping.schedule.tiles);
        let (access, width, operand) =
            (&problem.accesses[number], mapping.widths[number], problem.operand(number));
        let (elements, bytes) = (mapping.elements(access.dims) as f32, width.elements * access.element_bytes);
        let lie = &self.model.operands[0].lies[number];
        // Where it does not move with a vector, one load serves all its elements.
        let distinct = access
            .dims
            .iter()
            .filter(|&dim| tiles[dim].vector > 1 && access.run.iter().all(|step| step.dim != dim))
            .fold(elements, |count, dim| {
                let inner = *problem.dims[dim].axes.last().expect("it has an operand");
                let is_still = access.strides[dim].is_none()
                    && operand.stride(inner).is_some_and(|it| it.as_constant() == Some(0))
                    && problem.dims[dim].inner_multiple.is_multiple_of(tiles[dim].vector);
                if is_still { count / tiles[dim].vector as f32 } else { count }
            });
        let edges = if mapping.schedule.is_peeled && access.dims.contains(0) && !mapping.looped.contains(0) {
            mapping.edges as f32
        } else {
            0.0
        };
        let pieces = (distinct - edges) / width.elements as f32 + edges;

        let uneven =
            access.dims.iter().filter(|&dim| access.strides[dim].is_none() && operand.checked.is_empty());
        let mut addresses: f32 = uneven
            .map(|dim| {
                let division =
                    if problem.dims[dim].constant().is_some() { DIVISION } else { UNKNOWN_DIVISION };
                division
                    * (problem.dims[dim].axes.len() - 1) as f32
                    * (mapping.elements(Dims::of(dim)) as f32).min(pieces)
            })
            .sum();
        addresses += operand
            .checked
            .iter()
            .map(|index| 5.0 * mapping.elements(problem.dims_of(index.axes)) as f32)
            .sum::<f32>();
        addresses += 2.0 * self.pointers(access) - 1.0;
        let masked = access.dims & self.masked;
        if !masked.is_empty() {
            addresses += pieces * (0.5 + if access.is_store() { 0.0 } else { bytes.div_ceil(8) as f32 });
        }
        addresses += if masked.len() > 1 { self.chunks(masked) } else { 0.0 };
        let is_factor = |it: &Contraction| it.factors.map(Port::Load).contains(&access.port);
        let conversions = match () {
            _ if problem.contracted(mapping.schedule.has_mma).iter().any(is_factor) => 0.0,
            _ if access.is_store() && width.elements > 1 => 0.5 * distinct,
            _ => distinct,
        };
        let mut pipes = Pipes::INDEX * addresses
            + Pipes::of_conversion(operand.dtype) * conversions
            + Pipes::PLAIN * pieces;
        if access.is_paged {
            pipes += (Pipes::INDEX * PAGE_LOOKUP + Pipes { memory: 4.0, ..Pipes::PLAIN }) * pieces;
        }
        if width.is_shifted {
            pipes += (Pipes::MEMORY * 4.0 + Pipes::LOGIC * 14.0) * pieces;
        }

        let warp = lie.footprint(width.elements, SECTOR_BYTES, |dim| (self.in_warp[dim], mapping.pitch(dim)));
        let lanes: u32 = access.dims.iter().map(|dim| self.in_warp[dim]).product();
        let lines = lie
            .footprint(width.elements, LINE_BYTES, |dim| (self.in_warp[dim], mapping.pitch(dim)))
            .pieces(LINE_BYTES)
            .min(WARP as f32);
        let touch =
            Touch { sectors: warp.pieces(SECTOR_BYTES), lines, bytes: (lanes.min(WARP) * bytes) as f32 };
        let passes = mapping.window_of(number).map_or_else(
            || {
                // L1 takes the lanes that fill a line at a time, and looks up each line that those touch.
                let group = (LINE_BYTES as u32 / bytes).min(WARP);
                let along = |dim: usize| {
                    (group.div_ceil(mapping.digit(dim).stride).min(tiles[dim].lanes), mapping.pitch(dim))
                };
                lie.footprint(width.elements, LINE_BYTES, along).pieces(LINE_BYTES).min(group as f32)
                    * (WARP / group) as f32
            },
            |window| self.bank_passes(&mapping.windows[window], bytes),
        );
        // Even where all lanes load the same, each takes its words from L1 a pass at a time, or two at a time from a window.
        let picking = operand.checked.iter().find(|index| index.is_sparse && access.is_store());
        let Some(dims) = picking.map(|index| problem.dims_of(index.axes)) else {
            return (
                pipes
                    + Pipes {
                        memory: passes
                            .max(bytes as f32 / if mapping.window_of(number).is_some() { 8.0 } else { 4.0 })
                            * pieces,
                        ..Pipes::NONE
                    },
                touch,
            );
        };
        if mapping.ring_of(number).is_some() {
            return ((Pipes::INDEX * 7.0 + Pipes::MEMORY * 3.0) * elements + Pipes::INDEX * 30.0, touch);
        }
        // A warp takes the branch if any of its lanes does.
        let share = self.model.operands[0].shares[number] as f32;
        let taken = (share * dims.iter().map(|dim| self.in_warp[dim] as f32).product::<f32>()).min(1.0);
        let branches = Pipes::PLAIN * (3.0 * mapping.elements(dims) as f32);
        (
            branches + pipes * taken + Pipes { memory: (passes * share).max(taken) * pieces, ..Pipes::NONE },
            touch,
        )
    }

    /// The addresses that an operand's others lie at known distances from.
    pub fn pointers(&self, access: &Access) -> f32 {
        let is_unknown =
            |&dim: &usize| access.strides[dim].as_ref().is_some_and(|it| it.as_constant().is_none());
        self.mapping.elements(access.dims.iter().filter(is_unknown).collect()) as f32
    }

    /// The passes that a warp's access to a window takes, since a bank serves one word in each.
    fn bank_passes(&self, window: &Window, bytes: u32) -> f32 {
        let (problem, mapping) = (&self.model.problem, self.mapping);
        let access = &problem.accesses[window.access];
        let geometry = Geometry::of(problem, &mapping.schedule, |dim| problem.dims[dim].samples[0]);
        let values = &problem.setting().variant.samples[0];
        let stride =
            |dim: usize| access.strides[dim].as_ref().and_then(|it| it.evaluate(values)).unwrap_or(1);
        let extent =
            window.extent(problem, mapping, &geometry, |dim| stride(dim).rem_euclid(access.widest().into()));
        let mut addresses = [0i64; WARP as usize];
        for dim in access.dims.iter().filter(|&dim| self.in_warp[dim] > 1) {
            let pitch = extent.outer.iter().find(|it| it.0 == dim).map_or_else(|| stride(dim), |it| it.2);
            let (step, digit) =
                (pitch.wrapping_mul((mapping.pitch(dim) * access.element_bytes).into()), mapping.digit(dim));
            for (lane, address) in (0..).zip(&mut addresses) {
                *address =
                    address.wrapping_add(step.wrapping_mul((lane / digit.stride % digit.count).into()));
            }
        }
        let passes = |lanes: &[i64]| {
            let (mut counts, mut last) = ([0u8; BANKS], [-1; BANKS]);
            for word in lanes.iter().map(|address| address / i64::from(bytes.max(4))) {
                let bank = word as usize % (4 * BANKS / bytes.max(4) as usize);
                counts[bank] += u8::from(std::mem::replace(&mut last[bank], word) != word);
            }
            f32::from(counts.into_iter().max().unwrap_or(1))
        };
        // The lanes that fill the banks go together, or twice as many if they pair up on the same addresses.
        let is_paired = addresses[0] == addresses[1] || addresses[0] == addresses[2];
        addresses.chunks((4 * BANKS / bytes.max(4) as usize) << usize::from(is_paired)).map(passes).sum()
    }
}
