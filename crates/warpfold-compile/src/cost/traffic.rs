//! The bytes that cross between DRAM, L2 and the SMs, and the work of copying windows.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Graph, TensorId};

use super::access::{DIVISION, UNKNOWN_DIVISION};
use super::footprint::{LINE_BYTES, Lie, SECTOR_BYTES};
use super::pipes::Pipes;
use super::rates::Rate;
use super::thread::Thread;
use super::{Demand, LIVE_SHARE, Rates};
use crate::space::{AHEAD_BYTES, Dims, Geometry, LAG_BYTES, Mapping, Prefetch, Problem, Window};

/// DRAM is read in pairs of sectors.
const BURST_BYTES: f32 = 64.0;
/// An operand this small stays in each SM's L1.
const L1_BYTES: f64 = (64 << 10) as f64;
/// A relay's second pass is late by the loads of the blocks that are running, and by their stores and second passes.
const RELAY_SPREAD: f64 = 2.25;
/// Of a share that is asked for all at once, this much is needed so late that it may have left L2.
const EVICTED_SHARE: f64 = 0.6;
/// A run that is asked for a sector at a time costs DRAM as much as this many more.
const PREFETCHED_RUN: f64 = 4.0;
/// A relay's copies do not ask L2 to drop what they have read, which costs this share of it in later misses.
const UNSTREAMED_SHARE: f64 = 0.2;
/// A launch that runs backwards finds this share of L2 still filled by the end of the one before.
const LEFT_SHARE: f64 = 0.1;

/// A store to little of a sector costs as much as sending this many more lines.
const UNFILLED_LINES: f32 = 0.25;

const LEAST_LIVE_SHARE: f64 = 1.0 / 64.0;

/// A problem's operands at one call.
pub(super) struct Operands {
    pub lies: Vec<Lie>,
    /// The bytes that each must bring from DRAM, or take there.
    bytes: Vec<f64>,
    /// The share of each one's elements that are touched at all.
    pub shares: Vec<f64>,
    /// That of a row whose length is data.
    pub live: f64,
    /// Those of the loads that the launches before have touched.
    warm_bytes: f64,
    /// Whether each is a gather from a tensor that the launch loads in order too, and so finds in a cache.
    is_within_another: Vec<bool>,
}

impl Operands {
    pub fn of(problem: &Problem, sample: usize) -> Operands {
        let (graph, values) = (problem.graph(), &problem.setting().variant.samples[sample]);
        let lies: Vec<Lie> =
            (0..problem.accesses.len()).map(|access| Lie::of(problem, access, sample)).collect();
        let whole = |lie: &Lie| {
            let all = lie.footprint(1, BURST_BYTES, |_| (u32::MAX, 1));
            f64::from(all.runs) * f64::from(all.run_bytes.max(SECTOR_BYTES))
        };
        let held = |id: TensorId| {
            graph.tensors[id].numel().evaluate(values).map_or(f64::MAX, |it| it as f64)
                * f64::from(graph.tensors[id].dtype.bytes())
        };
        // Rows that are gathered up to their lengths are taken not to share what they gather, and to use half of it.
        let guarded = (0..lies.len())
            .filter(|&number| problem.accesses[number].is_guarded && problem.accesses[number].is_large);
        let used = guarded.map(|number| 0.5 * held(problem.operand(number).tensor) / whole(&lies[number]));
        // Only the last page of a list's member is short.
        let is_of_pages = problem.accesses.iter().any(|it| it.is_paged);
        let live = if is_of_pages { 1.0 } else { used.fold(LIVE_SHARE, f64::min).max(LEAST_LIVE_SHARE) };
        let share = |(number, lie): (usize, &Lie)| {
            let (it, operand) = (&problem.accesses[number], problem.operand(number));
            let is_sparse = operand.checked.iter().any(|index| index.is_sparse);
            // No element is placed twice.
            let most = if it.is_store() && !operand.checked.is_empty() {
                held(operand.tensor) / whole(lie)
            } else {
                1.0
            };
            most.min(if it.is_guarded && !it.is_mostly_live {
                live
            } else if is_sparse {
                LIVE_SHARE
            } else {
                1.0
            })
        };
        let shares: Vec<f64> = lies.iter().enumerate().map(share).collect();
        let mut bytes: Vec<f64> = lies.iter().zip(&shares).map(|(lie, share)| whole(lie) * share).collect();
        let is_within_another: Vec<bool> = (0..lies.len())
            .map(|access| {
                let (it, own) = (&problem.accesses[access], problem.operand(access));
                let holds = |other: usize| {
                    let (theirs, operand) = (&problem.accesses[other], problem.operand(other));
                    operand.tensor == own.tensor
                        && operand.checked.is_empty()
                        && !theirs.is_store()
                        && theirs.dims.includes(it.dims)
                };
                !own.checked.is_empty() && (0..lies.len()).any(holds)
            })
            .collect();
        // Several loads of one tensor bring it in once.
        let loads = || {
            (0..lies.len())
                .filter(|&access| !problem.accesses[access].is_store() && !is_within_another[access])
                .map(|access| (access, problem.operand(access).tensor))
        };
        let mut totals: FxHashMap<TensorId, f64> = FxHashMap::default();
        loads().for_each(|(access, tensor)| *totals.entry(tensor).or_default() += bytes[access]);
        let mut warm_bytes = 0.0;
        for (access, id) in loads() {
            let is_alone = totals[&id] == bytes[access] && problem.operand(access).checked.is_empty();
            bytes[access] *= if is_alone { 1.0 } else { (held(id) / totals[&id]).min(1.0) };
            warm_bytes += if problem.analysis.region.warm.contains(&id) { bytes[access] } else { 0.0 };
        }
        Operands { lies, bytes, shares, live, warm_bytes, is_within_another }
    }

    /// What a relay's blocks load for one band.
    fn band_bytes(&self, problem: &Problem, geometry: &Geometry<i64>, dim: usize) -> f64 {
        let loads = problem.accesses.iter().zip(&self.bytes).filter(|(it, _)| !it.is_store());
        let bands = |dims: Dims| {
            (dims - Dims::of(dim)).iter().map(|dim| geometry.blocks[dim] as f64).product::<f64>()
        };
        loads.map(|(it, bytes)| bytes / bands(it.dims)).sum()
    }

    /// Gives the share of the loads that L2 has from the launches before.
    pub fn add_traffic(
        &self,
        problem: &Problem,
        mapping: &Mapping,
        geometry: &Geometry<i64>,
        thread: &Thread,
        rates: &Rates,
        demand: &mut Demand,
    ) -> f64 {
        let (schedule, trips) = (&mapping.schedule, thread.trips(mapping, geometry, self.live));
        let missed = |distance: f64| rates.missed(distance);
        let (all_bytes, running) =
            (self.bytes.iter().sum::<f64>(), (demand.resident * demand.sms).min(demand.blocks));
        let block_bytes = all_bytes / demand.blocks;
        let under_way = running * geometry.loaded_bytes(problem);
        let between_passes = schedule.relay_dim().map_or(under_way, |dim| {
            self.band_bytes(problem, geometry, dim) + LAG_BYTES + RELAY_SPREAD * under_way
        });
        let mut cold = 0.0;
        for (number, access) in problem.accesses.iter().enumerate() {
            let (window, touch, bytes) = (
                mapping.window_of(number).map(|it| &mapping.windows[it]),
                thread.touches[number],
                self.bytes[number],
            );
            let extent = |dim: usize| {
                match window {
                    Some(window) => window.capacity(mapping, geometry, dim),
                    None => geometry.shares[dim].min(schedule.tiles[dim].extent().into()),
                }
                .clamp(1, geometry.lengths[dim].min(u32::MAX.into()))
            };
            let mut tile = self.lies[number].footprint(1, SECTOR_BYTES, |dim| (extent(dim) as u32, 1));
            let seam = schedule
                .overlapped_dim()
                .filter(|&dim| window.is_some() && access.is_store() && access.dims.contains(dim));
            if let Some(overlap) = seam.map(|dim| schedule.tiles[dim].overlap * access.element_bytes) {
                tile = tile.trimmed(overlap as f32);
            }
            let tiles: f64 = access
                .dims
                .iter()
                .map(|dim| {
                    geometry.lengths[dim] as f64
                        / (extent(dim) - i64::from(schedule.tiles[dim].overlap)).max(1) as f64
                })
                .product::<f64>()
                * self.shares[number];
            let others = problem.all_dims() - access.dims;
            let sites = || thread.sites.iter().filter(|site| site.0 == number).map(|site| site.1);
            let visits = |open: Dims| open.iter().map(|dim| trips[dim]).product::<f64>();
            // How often each block moves it, and how often the whole grid moves each of its tiles.
            let (copies, passes) = match window {
                Some(Window { trip: None, .. }) if schedule.relay_dim().is_none() => (1.0, 1.0),
                Some(Window { trip: None, .. }) => (sites().count() as f64, sites().count() as f64),
                Some(Window { trip: Some(dim), .. }) => {
                    (trips[*dim] * sites().count() as f64, sites().count() as f64)
                }
                None => (0.0, sites().map(|open| visits(open & others)).sum()),
            };
            let sectors = f64::from(tile.pieces(SECTOR_BYTES) * SECTOR_BYTES) * tiles;
            if let Some(window) = window {
                demand.add(copy(problem, mapping, window, tile.runs, tile.run_bytes, seam.is_some()), copies);
            }

            if access.is_store() {
                let is_partial = problem.is_partial(number);
                let parts = if is_partial { geometry.parts(problem, schedule) as f64 } else { 1.0 };
                let touched = if window.is_some() {
                    sectors
                } else {
                    bytes * f64::from((touch.sectors * SECTOR_BYTES / touch.bytes).max(1.0))
                };
                demand.written += bytes * parts;
                demand.handed += if is_partial { bytes * parts } else { 0.0 };
                demand.written_runs += tiles * f64::from(tile.runs) * parts;
                demand.l2_bytes += touched * parts;
                let instructions =
                    if window.is_some() { 0.0 } else { bytes * parts / f64::from(touch.bytes) };

                demand.ragged_runs += tiles * f64::from(tile.ragged(SECTOR_BYTES)) * parts;
                // Without a ring, each of a warp's stores of a compaction starts and ends inside a sector.
                if problem.compacted_dim(number).is_some_and(|dim| mapping.digit(dim).stride == 1)
                    && mapping.ring_of(number).is_none()
                {
                    demand.ragged_runs += instructions / self.shares[number];
                }
                demand.store_lines += if window.is_some() {
                    tiles * f64::from(tile.pieces(LINE_BYTES)) * parts
                } else {
                    // Where data places the elements, nothing says how they fill sectors.
                    let is_placed = !problem.operand(number).checked.is_empty();
                    let unfilled = if is_placed {
                        0.0
                    } else {
                        (1.0 - touch.bytes / (touch.sectors * SECTOR_BYTES)).max(0.0)
                    };
                    instructions * f64::from(touch.lines + UNFILLED_LINES * unfilled * touch.sectors)
                };
                continue;
            }
            if self.is_within_another[number] {
                continue;
            }
            let sharers: f64 = others.iter().map(|dim| geometry.blocks[dim] as f64).product();
            let is_cached = window.is_none() && bytes <= L1_BYTES;
            let fetched =
                (sectors * passes * sharers).min(if is_cached { bytes * demand.sms } else { f64::MAX });
            demand.l2_bytes += fetched;
            let (mut reads, mut between) = (1.0, 1.0);
            for dim in schedule.block_order() {
                let blocks = geometry.blocks[dim] as f64;
                reads *= if others.contains(dim) {
                    1.0 + (blocks - 1.0) * missed(between * block_bytes)
                } else {
                    1.0
                };
                between *= blocks;
            }
            // What is read over and over stays in L2 however much else passes through.
            reads = 1.0 + (reads - 1.0) * if passes * sharers > 2.0 { missed(bytes * 2.0) } else { 1.0 };
            cold += bytes;
            let filled = if window.is_some() {
                tile.pieces(SECTOR_BYTES) / tile.pieces(LINE_BYTES)
            } else {
                touch.sectors / touch.lines
            };
            let lines = fetched / f64::from(filled * SECTOR_BYTES);
            let is_asked_for = schedule.prefetch != Prefetch::None && access.is_large && access.is_boxed;
            let far = if is_asked_for { 0.0 } else { (reads / (passes * sharers)).min(1.0) };
            demand.cold_lines += lines * far;
            demand.warm_lines += lines * (1.0 - far);
            reads += if window.is_some() && schedule.relay_dim().is_some() { UNSTREAMED_SHARE } else { 0.0 };
            demand.read +=
                bytes * (reads + (passes - 1.0).max(0.0) * missed(between_passes.min(bytes * running)));
            demand.read_runs += tiles * f64::from(tile.runs) * reads;
            if is_asked_for {
                let each =
                    sectors / f64::from(SECTOR_BYTES) * sharers / demand.blocks / f64::from(mapping.threads);
                let starts = schedule
                    .resident_dim()
                    .filter(|_| schedule.prefetch == Prefetch::Ahead)
                    .map_or(1.0, |dim| trips[dim]);
                let within = Window::of(problem, mapping, number, None).within;
                demand.add(
                    Pipes::INDEX
                        * (if tile.runs > 1.0 { 12.0 } else { 3.0 }
                            + divisions(problem, mapping, access.dims, within))
                        + Pipes { memory: 8.0, ..Pipes::PLAIN },
                    each.max(starts),
                );
                demand.add(Pipes::INDEX * 15.0, starts);
                demand.l2_bytes += sectors * sharers / 2.0;
                demand.read_runs += PREFETCHED_RUN * tiles * f64::from(tile.runs);
                // What is asked for long before its trip may be evicted first.
                let is_at_once =
                    window.is_some_and(|it| it.trip.is_none()) || !access.dims.intersects(mapping.looped);
                if !is_at_once && schedule.resident_dim().is_none() {
                    let lead =
                        under_way + if schedule.prefetch == Prefetch::Ahead { AHEAD_BYTES } else { 0.0 };
                    demand.read += bytes * EVICTED_SHARE * missed(lead);
                }
            }
        }
        demand.is_prefetched = schedule.prefetch == Prefetch::Own;
        let left =
            if schedule.is_backwards { self.warm_bytes.min(LEFT_SHARE * rates[Rate::L2Size]) } else { 0.0 };
        let found = left.max(self.warm_bytes * (1.0 - missed(all_bytes)));
        demand.read -= found;
        demand.read_runs *= 1.0 - found / (demand.read + found).max(1.0);
        found / cold.max(1.0)
    }
}

/// A thread's part in one copy of a window.
fn copy(
    problem: &Problem,
    mapping: &Mapping,
    window: &Window,
    stretches: f32,
    stretch_bytes: f32,
    has_seam: bool,
) -> Pipes {
    let (access, vector_bytes) = (&problem.accesses[window.access], Graph::PHASE_BYTES as f32);
    let (is_ragged, has_outer) = (window.grain < access.widest(), window.within != access.dims);
    let vectors = stretches * (stretch_bytes / vector_bytes + f32::from(u8::from(is_ragged && !has_seam)));
    let turns = |slots: f32| (slots / mapping.threads as f32).ceil();
    let is_async = !access.is_store() && problem.setting().target.has_async_copy();
    let moving = if is_async {
        Pipes { memory: 6.0, ..Pipes::PLAIN }
    } else {
        Pipes { memory: 8.0, ..Pipes::PLAIN * 2.0 }
    };
    let finding = Pipes::INDEX
        * if !has_outer {
            5.0
        } else if is_ragged {
            24.0
        } else {
            12.0
        };
    let finding = finding + Pipes::INDEX * divisions(problem, mapping, access.dims, window.within);
    let mut pipes = Pipes::INDEX * 20.0 + (moving + finding) * turns(vectors);
    if is_ragged && !has_seam && !(access.can_overread && is_async) {
        pipes += (Pipes::MEMORY * 4.0 + Pipes::INDEX * 20.0)
            * turns(stretches * 2.0 * (access.widest() / window.grain - 1) as f32);
    }
    pipes
}

/// The further instructions that find one of a box's stretches, where those lie along several dims or have unknown sizes.
fn divisions(problem: &Problem, mapping: &Mapping, dims: Dims, within: Dims) -> f32 {
    let is_unknown = |dim: usize| {
        let (it, tile) = (&problem.dims[dim], &mapping.schedule.tiles[dim]);
        it.constant().is_none() && (!tile.is_spread() || it.least < tile.extent().into())
    };
    let is_long =
        |&dim: &usize| !mapping.schedule.tiles[dim].is_spread() || mapping.schedule.tiles[dim].extent() > 1;
    let outer = || (dims - within).iter().filter(is_long);
    let before_last = outer().take(outer().count().saturating_sub(1));
    let of_length = if outer().count() > 0 && within.iter().any(is_unknown) { UNKNOWN_DIVISION } else { 0.0 };
    of_length + before_last.map(|dim| if is_unknown(dim) { UNKNOWN_DIVISION } else { DIVISION }).sum::<f32>()
}
