//! From what a launch demands to how long it takes.
//!
//! The blocks that are resident together make a wave. It lasts as long as memory takes to move its bytes, or as one block
//! takes to get through its waits and instructions, queueing behind its neighbours. Where the two are close they get in
//! each other's way, so the maximum is a soft one. No wave is shorter than the work of the busiest part of an SM.

use std::fmt;

use super::Rates;
use super::pipes::Pipes;
use super::rates::Rate::*;

/// The warps of an SM that issue in each cycle.
const SCHEDULERS: f64 = 4.0;
/// A cluster's blocks must all lie in one group of SMs. The groups have these sizes in turn, and the last has what is left.
const GROUP_SMS: [f64; 2] = [18.0, 16.0];
const PACKED_SHARE: f64 = 0.95;
/// The instructions that an SM's cache holds. Those past it are fetched again for each block, and are slow to compile.
const CACHED_INSTRUCTIONS: f64 = 4096.0;

/// Each instruction counts as this share of the time, for what it adds to compiling and to the doubt in the count.
const CODE_SHARE: f64 = 5e-6;
/// Such a copy is now and then far slower than its estimate, so it loses a near tie.
const STAGING_DOUBT: f64 = 0.05;
/// A cluster that copies in slices of several rows is measured to run this much further over its estimate than one with a single row.
const SLICING_DOUBT: f64 = 0.01;
/// The driver's compiler may save registers until each instruction waits for the last, or a further block spoils the waves.
const UNCAPPED_DOUBT: f64 = 0.03;
/// A cluster loses a tie, since the driver's compiler is less sure with its registers.
const CLUSTER_DOUBT: f64 = 7e-4;

/// What a shortage of registers costs, in proportion and by its cube. Near its cap the assembler computes values again, so few
/// kernels spill until the count is a third past it.
const NEAR_SPILL: f64 = 0.3;
const FAR_SPILL: f64 = 3.0;

/// What DRAM is measured to lose for each spare buffer.
const SPARE_BUFFER_SHARE: f64 = 0.02;

/// Short blocks fall out of step, so that a last, partial wave blends with the full ones this many times as often as not.
const BLENDING: f64 = 2.0;
/// The chance that the registers are too many for as many blocks as were counted on.
const CROWDING_CHANCE: f64 = 0.35;

/// The longest row is taken to be this many times the mean. Padding says nothing of that.
const SKEW: f64 = 8.0;
/// What it is measured to cost when the busy blocks of uneven rows start in one bunch, and their idle ones in another.
const BUNCHING_SHARE: f64 = 0.08;

/// What one launch asks of a GPU, at one call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub(super) sms: f64,
    pub(super) blocks: f64,
    pub(super) warps: f64,
    pub(super) cluster: f64,
    pub(super) launches: f64,
    pub(super) registers: u32,
    /// Those that it may need beyond its cap, as a share of that.
    pub(super) spilled: f64,
    /// The blocks that fit one SM, and those that do if the registers are more than was counted.
    pub(super) resident: f64,
    pub(super) fewest: f64,
    /// The share of an SM's shared memory that one block takes.
    pub(super) shared_share: f64,

    // The whole launch's bytes, and the contiguous runs that DRAM sees them in.
    pub(super) read: f64,
    pub(super) written: f64,
    pub(super) read_runs: f64,
    pub(super) written_runs: f64,
    /// The stored runs that share a sector with another block's.
    pub(super) ragged_runs: f64,
    pub(super) l2_bytes: f64,
    /// The lines that SMs wait for from DRAM and from L2, and those that they send.
    pub(super) cold_lines: f64,
    pub(super) warm_lines: f64,
    pub(super) store_lines: f64,
    /// The partial results among those written.
    pub(super) handed: f64,
    pub(super) is_prefetched: bool,
    pub(super) takes_turns: bool,
    /// Whether its next trip is copied in while it works on this one, with no cluster to wait for.
    pub(super) is_pipelined: bool,
    /// Whether it is such a one and sums over pairs, so that a trip is a long run of arithmetic.
    pub(super) is_tiled: bool,
    /// Whether its registers could be far fewer or more than counted, and no cap settles that.
    pub(super) is_uncapped: bool,
    /// Its buffers beyond those that keep memory busy.
    pub(super) spare_buffers: f64,
    pub(super) is_staged: bool,
    /// Whether it copies in a window of unknown size, only to read it once.
    pub(super) is_doubtful: bool,
    /// Whether its window has a slice of each of several rows, which a cluster shares.
    pub(super) is_sliced: bool,
    /// Whether its warps wait for each other inside a loop.
    pub(super) is_in_step: bool,
    /// If its blocks stop early, the share of the trips that they make on average. Some may make them all.
    pub(super) live: Option<f64>,
    /// Whether blocks share out a row that stops early, and neighbours have the same part of it.
    pub(super) is_bunched: bool,

    // One thread's instructions, and what it waits for one after another.
    pub(super) issue: f64,
    pub(super) logic: f64,
    pub(super) special: f64,
    pub(super) double: f64,
    pub(super) matrix: f64,
    pub(super) memory: f64,
    pub(super) code: f64,
    /// The most trips through one loop's body, and those through all.
    pub(super) trips: f64,
    pub(super) all_trips: f64,
    pub(super) far_waits: f64,
    pub(super) near_waits: f64,
    /// The levels of a chain that all the resident blocks wait at together, and those with later tiles' prefetches under way.
    pub(super) stalls: f64,
    pub(super) prefetched_stalls: f64,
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
        self.matrix += f64::from(pipes.matrix) * times;
        self.memory += f64::from(pipes.memory) * times;
    }

    /// The bytes that DRAM moves.
    pub fn bytes(&self) -> f64 {
        self.read + self.written
    }

    /// Those of its partial results.
    pub(crate) fn handed_bytes(&self) -> f64 {
        self.handed
    }

    /// The least that its partial results add to the launch that finishes them.
    pub(crate) fn finishing_microseconds(&self, rates: &Rates) -> f64 {
        self.handed / (rates[ReadSpeed] * self.sms)
    }

    /// On a GPU with these rates.
    pub fn estimate(&self, rates: &Rates) -> Estimate {
        let (mut microseconds, bound) = self.time(self.resident, rates);
        if self.fewest < self.resident && self.blocks > self.places(self.fewest) {
            microseconds += CROWDING_CHANCE * (self.time(self.fewest, rates).0 - microseconds).max(0.0);
        }
        Estimate { microseconds, registers: self.registers, resident: self.resident as u32, bound }
    }

    fn time(&self, resident: f64, rates: &Rates) -> Part {
        let (clock, sms, doublings) = (rates[Clock], self.sms, self.cluster.log2());
        let (memory, work, transfer) =
            (self.memory_time(rates), self.work_time(rates), self.transfer_time(resident, rates));
        let busiest = greatest([
            work,
            (transfer, "the path from L2 to one SM"),
            (rates[StartCycles] / clock, "starting blocks"),
        ]);

        let waits = self.far_waits * rates[DramCycles]
            + self.near_waits * rates[L2Cycles]
            + self.barriers * rates[if self.is_tiled { TiledBarrierCycles } else { BarrierCycles }]
            + self.all_trips * rates[TripCycles]
            + self.shuffles * rates[ShuffleCycles]
            + self.cluster_waits * doublings * rates[ClusterCycles];
        let cold = self.far_waits / (self.far_waits + self.near_waits).max(f64::MIN_POSITIVE);
        let working = (self.fetched_issue() * rates[DependentCycles] / clock).max(work.0);
        let fetching = (rates[TransferShare] + cold * rates[ColdShare]) * transfer;
        let in_flight = fetching + self.far_waits * rates[DramCycles] / clock;
        let overlap = match () {
            _ if self.is_pipelined => 1.0,
            _ if !self.is_staged && !self.is_in_step => {
                rates[LooseShare].min(1.0) * (1.0 - SCHEDULERS / self.warps).max(0.0)
            }
            _ => 0.0,
        };
        let hidden = overlap * working.min(in_flight) * (1.0 - 1.0 / self.trips);
        let alone = waits / clock + working + fetching - hidden;
        let (alone, queueing) = (
            alone * (1.0 + doublings * rates[ClusterSkew]),
            work.0 * rates[WorkQueue] + transfer * rates[TransferQueue],
        );

        let [sharpness, idle_share] =
            if self.is_tiled { [TiledSharpness, TiledIdleShare] } else { [Sharpness, IdleShare] }
                .map(|it| rates[it]);
        let wave = |blocks: f64| {
            let (moving, each) = (memory.0 * blocks / self.blocks, (blocks / sms).ceil());
            let warps = each * self.warps / SCHEDULERS;
            let idling = idle_share / warps.max(1.0) + rates[UnevenShare] * (warps.ceil() / warps - 1.0);
            let (own, floor) =
                (alone + (each - 1.0) * queueing, each * busiest.0.max(work.0 * (1.0 + idling)));
            let bound = greatest([(moving, memory.1), (own, "latency"), (floor, busiest.1)]).1;
            (
                soft_max(soft_max(moving, own, sharpness), floor, rates[PipeSharpness])
                    + (self.stalls * rates[StallCycles]
                        + self.prefetched_stalls * rates[PrefetchedStallCycles])
                        / clock,
                bound,
            )
        };
        let places = self.places(resident);
        let ((first, bound), full, rest) =
            (wave(places.min(self.blocks)), (self.blocks / places).floor(), self.blocks % places);
        let mut microseconds = first * (self.blocks / places).max(1.0);
        if full > 0.0 && rest > 0.0 {
            microseconds += (wave(rest).0 - first * rest / places)
                / (1.0 + BLENDING * full.sqrt() / (1.0 + self.trips.ln()));
        }
        if self.live.is_some() {
            // The longest block starts half way through, on average.
            microseconds += (alone * SKEW - microseconds / 2.0).max(alone);
        }
        if self.is_tiled {
            // Memory waits while a wave's pipelines fill and drain, which takes about one pass through the code.
            let filling = (self.code * rates[DependentCycles] + rates[DramCycles]) / clock;
            microseconds += rates[FillingShare] * filling * (self.blocks / places).ceil() / resident.sqrt();
        }
        let spilling = self.spilled * (NEAR_SPILL + FAR_SPILL * self.spilled.powi(2));
        let shares = [
            (self.is_doubtful, STAGING_DOUBT),
            (self.is_uncapped, UNCAPPED_DOUBT),
            (self.is_sliced, SLICING_DOUBT),
            (self.cluster > 1.0, CLUSTER_DOUBT),
            (self.is_bunched, BUNCHING_SHARE),
        ];
        let doubt: f64 = shares.into_iter().filter(|it| it.0).map(|it| it.1).sum();
        microseconds *= 1.0 + self.code * CODE_SHARE + spilling + doubt;
        let hidden =
            if self.is_prefetched { rates[OverlapMicroseconds].min(rates[LaunchMicroseconds]) } else { 0.0 };
        microseconds += self.launches * rates[LaunchMicroseconds] - hidden
            + rates[if self.is_tiled { TiledTailShare } else { TailShare }] * first
                / self.trips.powf(rates[TailFading])
            + self.code * rates[FetchCycles] / clock;
        (microseconds, bound)
    }

    /// The blocks that can be resident at once.
    fn places(&self, resident: f64) -> f64 {
        if self.cluster == 1.0 {
            return resident * self.sms;
        }
        let groups =
            GROUP_SMS.into_iter().cycle().take(((self.sms / GROUP_SMS[1]) as usize).saturating_sub(1));
        let sizes = groups.clone().chain([self.sms - groups.sum::<f64>()]);
        let clusters = sizes.map(|sms| (sms * resident / self.cluster).floor()).sum::<f64>();
        // Clusters that share SMs seldom fill the last places of a single wave.
        let is_tight = self.cluster > 2.0 && resident > 1.0 && self.blocks <= clusters * self.cluster;
        (clusters * if is_tight { PACKED_SHARE } else { 1.0 }).floor().max(1.0) * self.cluster
    }

    /// That of the whole launch.
    fn memory_time(&self, rates: &Rates) -> Part {
        let read = self.read + rates[ReadRunBytes] * self.read_runs;
        let written = self.written
            + rates[WriteRunBytes] * self.written_runs
            + rates[RaggedRunBytes] * self.ragged_runs;
        let turning =
            if self.takes_turns && self.trips > 1.0 { written / (read + written).max(1.0) } else { 0.0 };
        let lost = rates[DriftShare] * self.trips.ln()
            + rates[TurnShare] * turning
            + SPARE_BUFFER_SHARE * self.spare_buffers;
        let dram = (read / rates[ReadSpeed] + written / rates[WriteSpeed]) * (1.0 + lost);
        greatest([(dram / self.sms, "DRAM"), (self.l2_bytes / (rates[L2Speed] * self.sms), "L2")])
    }

    /// How long one block keeps the busiest pipe of its SM busy.
    fn work_time(&self, rates: &Rates) -> Part {
        let (issuing, accessing) = (self.fetched_issue() * rates[IssueCycles], self.memory * SCHEDULERS);
        let (cycles, pipe) = greatest([
            (issuing, "issuing instructions"),
            (self.logic * rates[LogicCycles], "integer and comparison instructions"),
            (self.special * rates[SpecialCycles], "special functions"),
            (self.double * rates[DoubleCycles], "f64 arithmetic"),
            (self.matrix * rates[MatrixCycles], "the tensor cores"),
            (accessing, "L1 and shared memory"),
        ]);
        // With little idling to hide it, two pipes that are both near their limits are measured to get in each other's way.
        let cycles = if self.is_tiled {
            cycles.max(soft_max(issuing, accessing, rates[TiledSharpness]))
        } else {
            cycles
        };
        (cycles * self.warps / (SCHEDULERS * rates[Clock]), pipe)
    }

    /// Likewise for the path between its SM and L2.
    fn transfer_time(&self, resident: f64, rates: &Rates) -> f64 {
        let waiting = self.cold_lines * rates[DramCycles] + self.warm_lines * rates[L2Cycles];
        let loading = waiting / rates[LinesInFlight]
            * (1.0 + rates[CrowdedL1] * (resident * self.shared_share).powi(2));
        (loading + self.store_lines * rates[StoreCycles]) / (self.blocks * rates[Clock])
    }

    fn fetched_issue(&self) -> f64 {
        self.issue * (self.code / CACHED_INSTRUCTIONS).max(1.0)
    }
}

/// The microseconds that one resource needs, and its name.
type Part = (f64, &'static str);

fn greatest<const N: usize>(parts: [Part; N]) -> Part {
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
