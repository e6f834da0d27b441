//! One thread's instructions and waits.

use smallvec::SmallVec;
use warpfold_ir::kernel::WARP;

use super::access::Touch;
use super::footprint::LINE_BYTES;
use super::monoid::FoldCost;
use super::pipes::Pipes;
use super::profile::{Maths, Profile, ScopeProfile};
use super::registers::Registers;
use super::{Demand, Model};
use crate::space::{
    Count, Cover, Dims, Exchange, Geometry, MAX_DIMS, Mapping, PerDim, Prefetch, Team, Window,
};

/// The trips to DRAM that a level of a chain waits for others to make.
const LAGGING: f64 = 1.5;

/// Memory idles at each level of a chain once many more tiles than this wait together.
const CROWD: f64 = 32.0;

/// One trip through a scope.
#[derive(Default)]
pub(super) struct Trip {
    open: Dims,
    own: Option<usize>,
    pub pipes: Pipes,
    /// Its round trips to memory, for large operands and for small ones.
    far_waits: f32,
    near_waits: f32,
    /// What the loop's first trip waits for as well, since no copy is under way yet.
    first_waits: f32,
    pub barriers: f32,
    pub shuffles: f32,
    cluster_waits: f32,
    /// For each scan of a chain: the radix of its tree, and the work of a level.
    pub levels: SmallVec<[(u32, Pipes); 1]>,
    /// For each of a relay's folds: the posted states that a team collects at a time, and the work of doing so.
    collections: SmallVec<[(u32, Pipes); 1]>,
}

pub(super) struct Thread {
    trips: SmallVec<[Trip; 4]>,
    /// For each access.
    pub touches: SmallVec<[Touch; 8]>,
    /// For each access, the loops around each scope that has it.
    pub sites: SmallVec<[(usize, Dims); 8]>,
    pub registers: Registers,
    /// The dims whose loops stop early.
    pub stopping: Dims,
    /// The rows of a warp that have lengths of their own. It runs for as long as the longest needs.
    rows: f64,
    /// Whether a prefetch covers all the large loads.
    can_prefetch: bool,
}

pub(super) struct Counter<'a> {
    pub model: &'a Model,
    pub mapping: &'a Mapping,
    /// The dims whose positions may lie past the end.
    pub masked: Dims,
    pub in_warp: PerDim<u32>,
    /// In the order of the problem's folds.
    pub folds: SmallVec<[FoldCost; 4]>,
}

impl Thread {
    pub fn of(model: &Model, mapping: &Mapping, profile: &Profile) -> Thread {
        let (problem, schedule) = (&model.problem, &mapping.schedule);
        let is_masked = |&dim: &usize| {
            let (tile, it) = (&schedule.tiles[dim], &problem.dims[dim]);
            let covered = tile.round() * mapping.repeats[dim] * tile.cluster;
            let is_exact = if tile.cover == Cover::Whole {
                it.constant() == Some(covered.into())
            } else {
                it.is_multiple_of(covered)
            };
            // Only an innermost loop has a tail, and a dim shorter than a tile is nothing else.
            let is_innermost = mapping.nest.loops.iter().all(|(_, around)| !around.contains(dim));
            let is_long = it.samples[0] >= covered.into();
            !(is_exact || (schedule.has_tail && tile.is_looped() && is_innermost && is_long))
                || problem.peeled_dim(schedule) == Some(dim)
        };
        let mut in_warp = [1; MAX_DIMS];
        problem.all_dims().iter().for_each(|dim| {
            in_warp[dim] = WARP.div_ceil(mapping.digit(dim).stride).min(schedule.tiles[dim].lanes)
        });
        let counter = Counter {
            model,
            mapping,
            masked: problem.all_dims().iter().filter(is_masked).collect(),
            in_warp,
            folds: model.folds.iter().map(|it| it.each(mapping)).collect(),
        };

        let cutoffs = mapping.nest.cutoffs.iter().filter_map(|it| it.1);
        let of_lengths = cutoffs.fold(Dims::NONE, |dims, it| dims | problem.dims_of_node(it.length));
        let mut thread = Thread {
            trips: SmallVec::new(),
            touches: SmallVec::new(),
            sites: SmallVec::new(),
            registers: Registers::default(),
            stopping: mapping.stopping(problem),
            can_prefetch: problem.accesses.iter().all(|it| it.is_boxed || !it.is_large || it.is_store()),
            rows: of_lengths.iter().map(|dim| f64::from(in_warp[dim])).product::<f64>()
                * f64::from(mapping.elements(of_lengths)),
        };
        let mut of_accesses: SmallVec<[Pipes; 8]> = SmallVec::new();
        for access in 0..problem.accesses.len() {
            let (pipes, touch) = counter.access(access);
            of_accesses.push(pipes);
            thread.touches.push(touch);
        }
        for scope in &profile.scopes {
            let mut trip = counter.trip(scope);
            for access in scope.accesses() {
                trip.pipes += of_accesses[access];
                thread.sites.push((access, scope.open));
            }
            thread.trips.push(trip);
        }
        thread.registers = counter.registers(profile);
        thread
    }

    /// `warm_share` of the large loads are found in L2.
    pub fn add_work(
        &self,
        mapping: &Mapping,
        geometry: &Geometry<i64>,
        warm_share: f64,
        demand: &mut Demand,
    ) {
        let schedule = &mapping.schedule;
        let trips = self.trips(mapping, geometry, demand.live.unwrap_or(1.0));
        let is_ahead = |trip: &Trip| {
            schedule.prefetch == Prefetch::Ahead
                && schedule.resident_dim().is_none_or(|dim| trip.open.contains(dim))
        };
        for trip in &self.trips {
            let mut times: f64 = trip.open.iter().map(|dim| trips[dim]).product();
            let own = trip.own.map_or(1.0, |dim| trips[dim].max(1.0));
            demand.trips = demand.trips.max(times);
            demand.all_trips += if trip.own.is_some() { times } else { 0.0 };
            let copies = 1.0 + f64::from(u8::from(schedule.has_tail && trip.own.is_some()));
            demand.code += f64::from(trip.pipes.issue) * copies;
            // The first trips of a loop have nothing before them to hide their wait behind.
            let hidden = match () {
                _ if !self.can_prefetch => 0.0,
                _ if is_ahead(trip) && schedule.resident_dim().is_some() => 1.0 - 1.0 / own,
                _ if is_ahead(trip) => (1.0 - demand.resident * demand.sms / demand.blocks).max(0.0),
                _ if schedule.prefetch == Prefetch::Own && schedule.resident_dim().is_none() => {
                    1.0 - 1.0 / times.max(1.0)
                }
                _ => 0.0,
            };
            let far = (f64::from(trip.far_waits) + f64::from(trip.first_waits) / own) * times;
            let cold = (1.0 - warm_share) * (1.0 - hidden);
            demand.far_waits += far * cold;
            demand.near_waits += far * (1.0 - cold) + f64::from(trip.near_waits) * times;
            demand.barriers += f64::from(trip.barriers) * times;
            demand.is_in_step |= trip.own.is_some() && trip.barriers + trip.cluster_waits > 0.0;
            demand.shuffles += f64::from(trip.shuffles) * times;
            demand.cluster_waits += f64::from(trip.cluster_waits) * times;
            for &(states, pipes) in &trip.collections {
                let posted = schedule.relay_dim().map_or(0, |dim| geometry.blocks[dim]);
                let turns = posted.ceil_over(&states.into()) as f64 * times;
                demand.near_waits += turns;
                demand.add(pipes, turns);
            }
            for &(radix, pipes) in &trip.levels {
                let tiles = mapping.chained.map_or(1, |dim| geometry.blocks[dim]) as f64;
                let levels = tiles.log(radix.into()).max(0.0) + 0.5;
                demand.near_waits += levels;
                // Tiles of one chain that run together all wait for the slowest, and then all move on at once.
                let before = schedule.block_order().take_while(|&dim| Some(dim) != mapping.chained);
                let together = (demand.resident * demand.sms
                    / before.map(|dim| geometry.blocks[dim] as f64).product::<f64>())
                .min(tiles);
                demand.far_waits += LAGGING * levels.min(2.0);
                let stalls = together.max(1.0).log(radix.into()).min(levels) * together / (together + CROWD);
                demand.stalls += stalls * (1.0 - hidden);
                demand.prefetched_stalls += stalls * hidden;
                demand.add(pipes, levels);
                demand.l2_bytes +=
                    demand.blocks * demand.warps * f64::from(pipes.memory * LINE_BYTES) * levels;
            }
            if schedule.is_peeled && trip.own == Some(0) {
                times += f64::from(mapping.edges) / f64::from(mapping.elements(Dims::of(0))) * times / own;
            }
            demand.add(trip.pipes, times);
        }
    }

    /// The trips that a block makes along each dim.
    pub fn trips(&self, mapping: &Mapping, geometry: &Geometry<i64>, live: f64) -> PerDim<f64> {
        let mut trips = [1.0; MAX_DIMS];
        for dim in mapping.looped.iter() {
            let most =
                geometry.shares[dim].ceil_over(&mapping.schedule.tiles[dim].extent().into()).max(1) as f64;
            // The last trip is half empty on average.
            let stopped = most * live * self.rows.sqrt() + 0.5 * live.sqrt();
            trips[dim] = if self.stopping.contains(dim) { most.min(stopped) } else { most };
        }
        trips
    }
}

impl Counter<'_> {
    pub fn chunks(&self, dims: Dims) -> f32 {
        dims.iter()
            .map(|dim| {
                self.mapping.elements(Dims::of(dim)).div_ceil(self.mapping.schedule.tiles[dim].vector) as f32
            })
            .product()
    }

    fn trip(&self, scope: &ScopeProfile) -> Trip {
        let (problem, mapping, schedule) = (&self.model.problem, self.mapping, &self.mapping.schedule);
        let elements = |dims: Dims| mapping.elements(dims) as f32;
        let mut trip = Trip { open: scope.open, own: scope.own, ..Trip::default() };
        let opened = scope.own.map_or(problem.all_dims() - mapping.looped, Dims::of);
        let setup = match scope.own {
            Some(_) => 4.0,
            None => {
                10.0 + 5.0 * problem.dims.len() as f32
                    + 3.0 * problem.accesses.len() as f32
                    + if schedule.is_peeled { 25.0 } else { 0.0 }
                    + if mapping.cluster > 1 { 25.0 } else { 0.0 }
            }
        };
        trip.pipes += Pipes::INDEX
            * (setup + (opened & self.masked).iter().map(|dim| self.chunks(Dims::of(dim))).sum::<f32>());
        let is_unrolled = |dim: usize| {
            let tile = &schedule.tiles[dim];
            tile.cover == Cover::Whole && tile.lanes * tile.cluster == 1
        };
        for &(Maths { dims, grain, tested }, pipes) in &scope.maths {
            if tested.is_some_and(|dims| dims.iter().all(is_unrolled)) {
                continue;
            }
            let alike = grain.map_or(1, |(dim, grain)| schedule.tiles[dim].vector.min(grain));
            trip.pipes += pipes * (elements(dims) / alike as f32);
        }
        let is_copied_first =
            mapping.windows.iter().any(|it| it.trip.is_none() && !problem.accesses[it.access].is_store());
        for (loads, chain) in &scope.loads {
            let mut direct = loads.iter().filter(|&&access| mapping.window_of(access).is_none());
            let is_any = direct.clone().next().is_some();
            let is_far = direct.any(|&access| problem.accesses[access].is_large);
            // Weights that go with a window's copy wait along with it.
            let is_hidden = scope.own.is_none() && is_copied_first && std::ptr::eq(loads, &scope.loads[0].0);
            trip.far_waits += f32::from(u8::from(is_far && !is_hidden));
            trip.near_waits += if is_any { (chain - u32::from(is_far || is_hidden)) as f32 } else { 0.0 };
        }
        // Each list's entry must arrive before its elements can move, and a branch parts it from the next list's.
        trip.near_waits +=
            scope.accesses().filter(|&access| problem.accesses[access].is_paged).count() as f32;
        let is_here = |window: &&Window| scope.open.len() <= 1 && window.trip == scope.own;
        let windows =
            || mapping.windows.iter().filter(is_here).filter(|window| scope.within.contains(&window.access));
        if let Some(window) = windows().find(|it| !problem.accesses[it.access].is_store()) {
            trip.first_waits = 1.0 - 1.0 / window.buffers as f32;
            trip.far_waits += 1.0 - trip.first_waits;
            trip.barriers += if window.trip.is_some() && window.buffers == 1 { 2.0 } else { 1.0 };
        }
        trip.barriers += f32::from(u8::from(windows().any(|it| problem.accesses[it.access].is_store())))
            + f32::from(u8::from(scope.is_fenced))
            + scope.stores.iter().filter_map(|&it| mapping.ring_of(it)).count() as f32;

        for &number in &scope.folded {
            let (cost, fold) = (&self.folds[number], problem.folds[number].1);
            if let Some(table) = mapping.table_of(problem.folds[number].0) {
                self.tally(table, fold, &mut trip);
                continue;
            }
            if let Some(contraction) = mapping.contraction(problem, problem.folds[number].0) {
                trip.pipes += self.contract(&contraction, scope);
                continue;
            }
            let (results, each) = (elements(fold.kept), elements(fold.folded));
            trip.pipes += (cost.element * each + cost.tile) * if each > 1.0 { results } else { 0.0 };
            if fold.folded.intersects(self.masked) {
                trip.pipes += Pipes::LOGIC
                    * (results
                        * cost.words
                        * (2.0 * self.chunks(fold.folded) + f32::from(u8::from(cost.words > 1.0))));
            }
        }
        scope.scanned.iter().for_each(|&number| self.scan(number, &mut trip));
        let is_joined = |&&number: &&usize| {
            let (id, fold) = problem.folds[number];
            fold.folded.intersects(self.masked)
                || scope.own.is_none_or(|dim| mapping.chained_products(problem, id, dim).is_none())
        };
        for &number in scope.carried.iter().filter(is_joined) {
            trip.pipes += self.folds[number].combine * elements(problem.folds[number].1.kept);
        }
        for (fold, numbers) in &scope.finished {
            let team = Team::of(mapping, *fold);
            let costs = || numbers.iter().map(|&number| &self.folds[number]);
            for table in numbers.iter().filter_map(|&number| mapping.table_of(problem.folds[number].0)) {
                self.count(table, *fold, &mut trip);
            }
            self.finish(&team, costs(), &mut trip);
            trip.barriers += f32::from(u8::from(team.needs_exchange() && scope.open.len() > 1));
            if schedule.relay_dim().is_some() && scope.own.is_none() {
                let each = costs().fold(Pipes::NONE, |all, cost| {
                    all + cost.combine + (Pipes::MEMORY + Pipes::INDEX) * cost.words
                });
                trip.pipes += each * team.results as f32;
                trip.collections.push((team.in_warp() * team.parties(), each * team.results as f32));
                self.finish(&team, costs(), &mut trip);
            }
        }
        if schedule.relay_dim().is_some() && scope.own.is_none() {
            // The ticket, the signal and the wait for the band each take a barrier and a trip to L2.
            trip.pipes += Pipes::INDEX * (setup + 40.0);
            trip.near_waits += 3.0;
            trip.barriers += 3.0;
        }
        if mapping.chained.is_some() && scope.own.is_none() {
            trip.near_waits += 1.0;
            trip.barriers += 1.0;
        }
        trip
    }

    fn finish<'c>(&self, team: &Team, costs: impl Iterator<Item = &'c FoldCost> + Clone, trip: &mut Trip) {
        let (results, form) = (team.results as f32, self.mapping.schedule.exchange);
        let depth = costs.clone().map(|cost| cost.depth).fold(0.0, f32::max);
        let sum =
            |each: &dyn Fn(&FoldCost) -> Pipes| costs.clone().fold(Pipes::NONE, |all, cost| all + each(cost));
        let words = sum(&|cost| Pipes::MEMORY * cost.words);
        let gather = |trip: &mut Trip, states: f32, lanes: u32, results: f32| {
            let steps = lanes.ilog2() as f32;
            trip.pipes += sum(&|cost| cost.state * states + cost.states + cost.shuffle * steps) * results;
            trip.shuffles += steps * depth;
        };
        if team.in_warp() > 1 {
            gather(trip, 1.0, team.in_warp(), results);
        }
        if !team.needs_exchange() {
            return;
        }
        let dealt = (team.results * team.teams()).div_ceil(self.mapping.threads) as f32;
        for (states, is_of_cluster) in team.steps(form) {
            let (readers, own) =
                if form == Exchange::Dealt { (1, dealt) } else { (team.readers(states), results) };
            let senders = if form == Exchange::Dealt {
                1
            } else {
                team.in_warp() * if form == Exchange::ByBlock { team.parties() } else { 1 }
            };
            let sends =
                if is_of_cluster { 3.0 * team.blocks.div_ceil(senders) as f32 * own } else { results };
            trip.pipes += words * (sends + own * (states / readers) as f32) + Pipes::INDEX * 8.0;
            gather(trip, (states / readers) as f32, readers, own);
            *(if is_of_cluster { &mut trip.cluster_waits } else { &mut trip.barriers }) += 1.0;
        }
        if form == Exchange::Dealt {
            let first = if team.parties() == 1 { results + dealt } else { 0.0 };
            trip.pipes += words * (first + dealt + results) + Pipes::INDEX * 6.0;
            trip.barriers += 1.0 + f32::from(u8::from(team.parties() == 1));
        }
    }
}
