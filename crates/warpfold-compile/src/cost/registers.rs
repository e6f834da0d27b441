//! The registers that the driver's compiler is likely to give a thread.

use warpfold_ir::kernel::WARP;
use warpfold_ir::target::Target;

use super::REGISTER_GRAIN;
use super::profile::Profile;
use super::thread::Counter;
use crate::space::{Dims, Kind, Ladder};

/// The registers of indices and of one element's temporaries, and those that peeling adds.
const WORKING_REGISTERS: f32 = 12.0;
const PEELING_REGISTERS: f32 = 6.0;
/// The driver's compiler needs this many times the values that are alive, since it cannot order them perfectly.
const SLACK: f32 = 1.2;
/// Its needs are known only to about this factor, so a cap must leave room for that.
const DOUBT: f32 = 1.15;

#[derive(Clone, Copy, Default)]
pub(super) struct Registers {
    pub likely: u32,
    pub most: u32,
    /// Those that it may need beyond its cap, as a share of that.
    pub spilled: f32,
}

impl Counter<'_> {
    pub fn registers(&self, profile: &Profile) -> Registers {
        let (problem, mapping) = (&self.model.problem, self.mapping);
        let of_load = |&access: &usize| {
            let (it, width) = (&problem.accesses[access], mapping.widths[access]);
            let words = (mapping.elements(it.dims) / width.elements
                * (width.elements * it.element_bytes).div_ceil(4)) as f32;
            if width.is_shifted { 2.0 * words } else { words }
        };
        // Bins that are only stored are read from their table a vector at a time.
        let is_streamed = |&dim: &usize| {
            problem.dims[dim].is_binned && !problem.dims[dim].is_folded && !problem.dims[dim].is_scanned()
        };
        let held = |dims: Dims| {
            dims.iter()
                .filter(is_streamed)
                .fold(mapping.elements(dims), |all, dim| all / mapping.repeats[dim]) as f32
        };
        let of_peak = |(words, loads): &(Vec<(Dims, f32)>, Vec<usize>)| {
            SLACK * words.iter().map(|&(dims, words)| words * held(dims)).sum::<f32>()
                + loads.iter().map(of_load).sum::<f32>()
        };
        // Each further run of a scan keeps its own totals.
        let of_runs = mapping.nest.meetings.iter().filter(|it| it.kind == Kind::Scan).map(|it| {
            let ladder = Ladder::of(mapping, it.fold);
            ((ladder.runs - 1) * ladder.team.results * it.words * (1 + ladder.team.parties())) as f32
        });
        let fixed = WORKING_REGISTERS
            + of_runs.fold(0.0, f32::max)
            + if mapping.schedule.is_peeled { PEELING_REGISTERS } else { 0.0 }
            + problem.accesses.iter().map(|access| self.pointers(access).min(16.0)).sum::<f32>();
        let [needed, in_bursts] = [&profile.peaks, &profile.bursts]
            .map(|peaks| fixed + peaks.iter().map(of_peak).fold(0.0, f32::max));
        let threads = mapping.threads.next_multiple_of(4 * WARP).min(mapping.threads * 4);
        let threads = if mapping.schedule.resident > 0 {
            (mapping.threads * u32::from(mapping.schedule.resident)).next_multiple_of(4 * WARP)
        } else {
            threads
        };
        let cap =
            (Target::REGISTERS_PER_SM / threads / REGISTER_GRAIN * REGISTER_GRAIN).min(Target::MAX_REGISTERS);
        let takes_all = mapping.schedule.resident > 0 && self.model.has_loose_registers(mapping);
        Registers {
            likely: (needed as u32).min(cap),
            most: if takes_all { cap } else { ((needed * DOUBT) as u32).min(cap) },
            spilled: ((needed * DOUBT).max(in_bursts) / cap as f32 - 1.0).max(0.0),
        }
    }
}
