//! A window is a box of an operand that a block keeps in shared memory.
//!
//! The box is made of *stretches*, each contiguous in global memory, which the block copies in whole aligned vectors.
//! An element keeps its address modulo the widest access, so any access that is legal on the operand is legal on the
//! window, and threads may read it in any layout. One long stretch stages a row. Short rows that lie back to back make
//! one stretch too. Many short stretches hold interleaved rows, columns at an odd pitch, or a tile to be transposed.

use smallvec::SmallVec;

use super::access::{is_one_vector, power_in};
use super::geometry::share_grain;
use super::{Count, Cover, Dims, Geometry, Mapping, Problem};

/// Lanes that span this many bytes use each bank of shared memory once.
const BANK_BYTES: u32 = 128;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub access: usize,
    /// The dim of the loop that it holds one trip of, if not the block's whole share.
    pub trip: Option<usize>,
    pub buffers: u32,
    /// The dims within a stretch.
    pub within: Dims,
    /// The elements that each stretch is proved to start at a multiple of, and also to end at one, up to a vector.
    pub start_grain: u32,
    pub grain: u32,
    /// Whether stretches lie an odd number of vectors apart, so that lanes across them use different banks.
    pub is_padded: bool,
    /// For a store, the window of a load whose memory it takes over.
    pub twin: Option<usize>,
}

/// Where a window's elements lie, in elements.
pub(crate) struct Extent<T> {
    /// The most in a stretch.
    pub stretch: T,
    /// For each dim outside the stretch, innermost first: the dim, the most steps along it, and the size of one.
    pub outer: SmallVec<[(usize, T, T); 2]>,
    /// Of one buffer.
    pub elements: T,
}

impl Window {
    /// The box of an operand that a block takes, in all or in one trip.
    pub fn of(problem: &Problem, mapping: &Mapping, access: usize, trip: Option<usize>) -> Window {
        let (schedule, it) = (&mapping.schedule, &problem.accesses[access]);
        let (mut within, mut inner) = (Dims::NONE, 1);
        let (mut last, mut start_grain, mut grain, mut spanned) = (0, 1, 1, it.element_bytes);
        let first = mapping.digit(it.run[0].dim);
        // Rows that lay back to back would put each lane's in the same banks.
        let is_clashing = (first.count == 1 || first.stride > 1)
            && problem.dims[it.run[0].dim].is_multiple_of(BANK_BYTES / 2 / it.element_bytes)
            && it.run.get(1).is_some_and(|step| {
                mapping.digit(step.dim).stride == 1 && schedule.tiles[step.dim].lanes > 1
            });
        for step in &it.run[..if is_clashing { 1 } else { it.run.len() }] {
            let (tile, is_peeled) =
                (&schedule.tiles[step.dim], problem.peeled_dim(schedule) == Some(step.dim));
            if is_peeled && !within.is_empty() {
                break;
            }
            let is_cut = tile.is_spread() || tile.is_shared() || trip == Some(step.dim);
            let is_covered = !is_peeled && (!is_cut || is_one_vector(problem, schedule, step.dim));
            let mut origins =
                if tile.cluster > 1 { power_in(share_grain(problem, schedule, step.dim)) } else { u32::MAX };
            if tile.is_numbered() || trip == Some(step.dim) {
                origins = origins.min(power_in(tile.step()));
            }
            (within, last) = (within | Dims::of(step.dim), step.dim);
            start_grain = step.alignment.min(origins.saturating_mul(inner));
            inner = (inner * step.multiple).min(it.widest());
            grain = start_grain.min(inner);
            if is_peeled {
                start_grain = it.skew.unwrap_or(1).min(tile.vector);
                grain = start_grain;
            }
            spanned = spanned.saturating_mul(tile.round());
            if !is_covered {
                break;
            }
        }
        let is_crossed =
            is_clashing || first.stride > 1 || (spanned < BANK_BYTES && mapping.repeats[last] > 1);
        let (start_grain, grain) = (start_grain.min(it.widest()), grain.min(it.widest()));
        let buffers = if trip.is_some() && !it.is_store() { schedule.staging.buffers.into() } else { 1 };
        Window { access, trip, buffers, within, start_grain, grain, is_padded: is_crossed, twin: None }
    }

    /// The most elements that it holds along a dim.
    pub fn capacity<T: Count>(&self, mapping: &Mapping, geometry: &Geometry<T>, dim: usize) -> T {
        let tile = &mapping.schedule.tiles[dim];
        match tile.cover {
            Cover::Whole | Cover::Loop if self.trip != Some(dim) => geometry.shares[dim].clone(),
            _ => geometry.lengths[dim].at_most(tile.extent().into()),
        }
    }

    /// `excess` gives a dim's stride modulo the widest access, or the most that it can be.
    pub fn extent<T: Count>(
        &self,
        problem: &Problem,
        mapping: &Mapping,
        geometry: &Geometry<T>,
        excess: impl Fn(usize) -> T,
    ) -> Extent<T> {
        let access = &problem.accesses[self.access];
        let vector = i64::from(access.widest());
        let stretch =
            self.within.iter().fold(T::from(1), |all, dim| all.times(&self.capacity(mapping, geometry, dim)));
        // With this much between them, the vectors around one stretch stay clear of the next.
        let slack = T::from(vector - i64::from(self.start_grain));
        let (mut inner, mut outer) = (stretch.clone(), SmallVec::new());
        for dim in (access.dims - self.within).iter() {
            let mut pitch = inner.plus(&slack).rounded_up(vector);
            if self.is_padded && outer.is_empty() {
                pitch = pitch.over(&(2 * vector).into()).times(&(2 * vector).into()).plus(&vector.into());
            }
            let (steps, pitch) = (self.capacity(mapping, geometry, dim), pitch.plus(&excess(dim)));
            inner = steps.times(&pitch);
            outer.push((dim, steps, pitch));
        }
        Extent { stretch, outer, elements: inner.plus(&slack).rounded_up(vector) }
    }

    /// The shared memory that it takes at most, for these lengths.
    pub fn bytes(&self, problem: &Problem, mapping: &Mapping, geometry: &Geometry<i64>) -> i64 {
        let access = &problem.accesses[self.access];
        let excess = i64::from(access.widest() - self.start_grain);
        let each = self.extent(problem, mapping, geometry, |_| excess).elements;
        if self.twin.is_some() {
            0
        } else {
            each.saturating_mul((access.element_bytes * self.buffers).into())
        }
    }
}

/// The windows that a schedule asks for.
pub(super) fn windows(problem: &Problem, mapping: &Mapping) -> SmallVec<[Window; 4]> {
    let (schedule, staging) = (&mapping.schedule, mapping.schedule.staging);
    let mut windows: SmallVec<[Window; 4]> = SmallVec::new();
    if !staging.is_used() {
        return windows;
    }
    for is_store in [false, true] {
        for (number, access) in problem
            .accesses
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_store() == is_store && staging.takes(it))
        {
            let (sites, width) = (&mapping.nest.sites[number], mapping.widths[number]);
            let outer_loop = sites[0].map(|site| site.dim);
            let trip = outer_loop.filter(|&dim| staging.buffers > 0 && access.dims.contains(dim));
            let suits_trips = match trip {
                Some(dim) => {
                    let is_plain =
                        !problem.dims[dim].is_ordered && problem.fixed.iter().all(|it| it.dim != dim);
                    is_plain && sites.iter().all(|site| site.map(|it| it.dim) == trip)
                }
                None => true,
            };
            let suits_resident =
                schedule.resident_dim().is_none_or(|dim| !access.dims.contains(dim) || trip == Some(dim));
            let suits_peel = problem
                .peel
                .as_ref()
                .filter(|peel| schedule.is_peeled && access.dims.contains(peel.dim))
                .is_none_or(|peel| {
                    let is_aligned = access
                        .skew
                        .is_some_and(|skew| skew >= access.widest().min(schedule.tiles[peel.dim].vector));
                    is_aligned && !is_store && peel.shifting.iter().all(|dim| schedule.tiles[dim].lanes == 1)
                });
            // A share that is swept once in full vectors gains nothing from being copied first.
            let is_swept_once = sites.len() == 1 && outer_loop.is_some_and(|dim| access.dims.contains(dim));
            let gains = trip.is_some() || !is_swept_once || width.elements < access.widest();
            if suits_trips && suits_resident && suits_peel && gains {
                let window = Window::of(problem, mapping, number, trip);
                let is_free = |&load: &usize| {
                    windows.iter().all(|it| it.twin != Some(load))
                        && can_take_over(problem, mapping, &window, &windows[load])
                };
                windows.push(Window { twin: (0..windows.len()).find(is_free), ..window });
            }
        }
    }
    windows
}

/// A store can take a load's place if each element is one thread's alone, which has read it for the last time.
fn can_take_over(problem: &Problem, mapping: &Mapping, store: &Window, load: &Window) -> bool {
    let [to, from] = [store, load].map(|window| &problem.accesses[window.access]);
    let [written, read] = [store, load].map(|window| &mapping.nest.sites[window.access]);
    let [own, other] = [store, load].map(|window| problem.operand(window.access));
    let is_last = read.iter().all(|site| {
        site.is_none()
            || *site == written[0]
            || (store.trip.is_none() && site.map(|it| it.round) < written[0].map(|it| it.round))
    });
    to.is_store()
        && !from.is_store()
        && (to.dims, to.element_bytes, store.trip) == (from.dims, from.element_bytes, load.trip)
        && (&own.offset, &own.phase) == (&other.offset, &other.phase)
        && from.dims.iter().map(|dim| mapping.schedule.tiles[dim].lanes).product::<u32>() == mapping.threads
        && is_last
        && (mapping.looped & from.dims).len() <= 1
        && mapping.nest.loops.iter().all(|(_, around)| around.is_empty())
}
