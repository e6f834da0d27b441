//! From what a launch demands to how long it takes.
//!
//! The blocks that are resident together make a wave. A wave lasts as long as the slowest of: DRAM, L2, the busiest pipe of
//! the busiest SM, and one block's own chain of waits and instructions. Where two of those are close they get in each
//! other's way, so the maximum is a soft one.

use std::fmt;

use super::Rates;
use super::pipes::Pipes;
use super::rates::Rate::*;

/// The warps of an SM that issue in each cycle, and the cycles that a warp's instruction keeps each narrow pipe busy.
const SCHEDULERS: f64 = 4.0;
/// The SMs among which a cluster's blocks must all lie.
const CLUSTER_SMS: f64 = 16.0;
/// The instructions that an SM's cache holds. Those past it are fetched again for each block, and are slow to compile.
const CACHED_INSTRUCTIONS: f64 = 4096.0;

/// Each instruction counts as this share of the time, for what it adds to compiling and to the doubt in the count.
const CODE_SHARE: f64 = 5e-6;
/// Likewise each register that may spill.
const SPILL_SHARE: f64 = 0.01;

/// What one launch asks of a GPU, at one call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub(super) sms: f64,
    pub(super) blocks: f64,
    pub(super) warps: f64,
    pub(super) cluster: f64,
    pub(super) registers: u32,

    pub(super) spilled: f64,
    /// The blocks that fit one SM.
    pub(super) resident: f64,
    // The whole launch's bytes, and the contiguous runs that DRAM sees them in.
    pub(super) read: f64,
    pub(super) written: f64,
    pub(super) read_runs: f64,
    pub(super) written_runs: f64,
    pub(super) l2_bytes: f64,
    pub(super) partial_sectors: f64,
    pub(super) ragged_sectors: f64,
    pub(super) ragged_runs: f64,
    pub(super) ragged_reads: f64,
    pub(super) cold_lines: f64,
    pub(super) warm_lines: f64,
    pub(super) store_lines: f64,
    pub(super) trips: f64,
    pub(super) distance: f64,
    pub(super) band: f64,
    pub(super) again: f64,
    pub(super) shared_again: f64,
    pub(super) broadcast: f64,
    pub(super) prefetched: f64,
    pub(super) warm: f64,
    pub(super) early: f64,
    pub(super) shared_bytes: f64,
    pub(super) window_bytes: f64,
    /// The partial results among those written.
    pub(super) handed: f64,
    pub(super) is_prefetched: bool,
    pub(super) is_relay: bool,
    // One thread's instructions, and what it waits for one after another.
    pub(super) issue: f64,
    pub(super) logic: f64,
    pub(super) special: f64,
    pub(super) double: f64,
    pub(super) memory: f64,
    pub(super) code: f64,
    pub(super) far_waits: f64,
    pub(super) near_waits: f64,
    pub(super) barriers: f64,
    pub(super) shuffles: f64,
    pub(super) cluster_waits: f64,
}

/// How long a launch should take, and why.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// Its time.
    pub microseconds: f64,
    /// A thread's registers.
    pub registers: u32,
    /// The blocks that fit one SM.
    pub resident: u32,
    /// What binds it.
    pub bound: &'static str,
}

impl Demand {
    pub(super) fn add(&mut self, pipes: Pipes, times: f64) {
        self.issue += f64::from(pipes.issue) * times;
        self.logic += f64::from(pipes.logic) * times;
        self.special += f64::from(pipes.special) * times;
        self.double += f64::from(pipes.double) * times;
        self.memory += f64::from(pipes.memory) * times;
    }

    /// The bytes that DRAM moves.
    pub fn bytes(&self) -> f64 {
        self.read + self.written
    }

    /// The least that its partial results add to the launch that finishes them.
    pub(crate) fn finishing_microseconds(&self, rates: &Rates) -> f64 {
        self.handed / (rates[ReadRate] * self.sms)
    }

    /// On a GPU with these rates.
    pub fn estimate(&self, rates: &Rates) -> Estimate {
        let (clock, sms) = (rates[Clock], self.sms);
        let read = (self.read + rates[ReadRunBytes] * self.read_runs) / rates[ReadRate];
        let written = self.written
            + rates[WriteRunBytes] * self.written_runs
            + rates[RaggedRunBytes] * self.ragged_runs
            + rates[RaggedSectorBytes] * self.ragged_sectors;
        let dram = (read + written / rates[WriteRate]) / sms;
        let l2 = (self.l2_bytes + rates[PartialSectorBytes] * self.partial_sectors) / (rates[L2Rate] * sms);

        // The time that one block keeps each part of its SM busy.
        let cycles = |each: f64| each * self.warps / (SCHEDULERS * clock);
        let issue = self.issue * (self.code / CACHED_INSTRUCTIONS).max(1.0);
        let in_flight =
            (self.cold_lines * rates[DramCycles] + self.warm_lines * rates[L2Cycles]) / rates[LinesInFlight];
        let transfer = (in_flight + self.store_lines * rates[StoreCycles]) / (self.blocks * clock);
        let work = greatest([
            (cycles(issue * rates[IssueCycles]), "issuing instructions"),
            (cycles(self.logic * rates[LogicCycles]), "integer and comparison instructions"),
            (cycles(self.special * rates[SpecialCycles]), "special functions"),
            (cycles(self.double * rates[DoubleCycles]), "f64 arithmetic"),
            (cycles(self.memory * SCHEDULERS * rates[MemoryCycles]), "L1 and shared memory"),
        ]);
        let busiest = greatest([
            work,
            (transfer, "the path from L2 to one SM"),
            (rates[StartCycles] / clock, "starting blocks"),
        ]);

        let waits = self.far_waits * rates[DramCycles]
            + self.near_waits * rates[L2Cycles]
            + self.barriers * rates[BarrierCycles]
            + self.shuffles * rates[ShuffleCycles]
            + (self.cluster_waits + self.cluster.log2() / 4.0) * rates[ClusterCycles]
            + rates[BlockCycles];
        let chain = waits / clock
            + (issue * rates[DependentCycles] / clock).max(work.0)
            + rates[TransferShare] * transfer;

        let in_group = (self.resident * CLUSTER_SMS.min(sms) / self.cluster).floor().max(1.0) * self.cluster;
        let (crowding, places) = if self.cluster > 1.0 {
            (
                1.0 + rates[ClusterIdle] * self.cluster / in_group,
                in_group * (sms / CLUSTER_SMS).floor().max(1.0),
            )
        } else {
            (1.0, self.resident * sms)
        };
        let parts = |blocks: f64| {
            let share = blocks / self.blocks;
            [
                (share * dram, "DRAM"),
                (share * l2, "L2"),
                ((blocks / sms).ceil() * busiest.0, busiest.1),
                (chain * crowding, "latency"),
            ]
        };
        let wave = |blocks: f64| {
            let [dram, l2, sm, chain] = parts(blocks).map(|part| part.0);
            soft_max(dram.max(l2), soft_max(sm, chain, rates[SmSharpness]), rates[Sharpness])
        };

        let (full, rest, first) =
            ((self.blocks / places).floor(), self.blocks % places, wave(places.min(self.blocks)));
        let mut microseconds =
            if full > 0.0 { full * first + if rest > 0.0 { wave(rest) } else { 0.0 } } else { first };
        microseconds *= 1.0
            + self.code * CODE_SHARE
            + self.spilled * SPILL_SHARE
            + rates[ClusterShare] * self.cluster.log2();
        microseconds +=
            rates[LaunchMicroseconds] + rates[TailShare] * first + self.code * rates[FetchCycles] / clock;
        if self.is_relay {
            microseconds += rates[LaunchMicroseconds] + first;
        }
        if self.is_prefetched {
            microseconds -= rates[OverlapShare] * rates[DramCycles] / clock;
        }
        let bound = greatest(parts(places.min(self.blocks))).1;
        Estimate { microseconds, registers: self.registers, resident: self.resident as u32, bound }
    }
}

fn greatest<const N: usize>(parts: [(f64, &'static str); N]) -> (f64, &'static str) {
    parts.into_iter().fold((0.0, ""), |most, part| if part.0 > most.0 { part } else { most })
}

fn soft_max(a: f64, b: f64, sharpness: f64) -> f64 {
    let (most, ratio) = (a.max(b), (a.min(b) / a.max(b).max(f64::MIN_POSITIVE)) as f32);
    most * f64::from((1.0 + ratio.powf(sharpness as f32)).powf(1.0 / sharpness as f32))
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { microseconds, registers, resident, bound } = self;
        write!(
            f,
            "{microseconds:.1} us, bound by {bound}, with about {registers} registers and room for {resident} blocks an SM"
        )
    }
}
