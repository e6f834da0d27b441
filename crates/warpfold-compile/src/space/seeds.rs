//! Schedules to start from: one of each kind, in a few sizes. They need not be good, nor even legal.

use warpfold_ir::kernel::WARP;
use warpfold_ir::target::Target;

use super::access::power_in;
use super::legality::MAX_VECTOR;
use super::{Count, Cover, Dims, Fold, Geometry, Problem, Schedule, Staging, Tile};

/// A dim this short is best left whole to each thread.
const SMALL_DIM: i64 = 8;
/// The elements that a seed gives a thread.
const THREAD_ELEMENTS: u32 = 32;
const THREADS: u32 = 128;
const RESIDENT_BLOCKS: u32 = 4;
/// Rows that stop early are cut finely, so that no long one holds a few blocks up.
const SKEWED_BLOCKS: u32 = 64;
const PAIRED_RESULTS: u32 = 4;
const PRODUCT_LANES: u32 = 8;
const RELAY_TRIPS: u32 = 2;
const OVERLAPS_IN_TILE: u32 = 4;
/// The choices of cover multiply with each dim, so a list of them must stop somewhere.
const MOST_COVERS: usize = 8;

impl Problem {
    /// Each list has schedules of one kind, which differ in their numbers.
    pub fn seeds(&self) -> Vec<Vec<Schedule>> {
        let mut kinds = Vec::new();
        for inner in self.leading_dims().iter() {
            let overlap = self.overlap(inner);
            for covers in self.covers() {
                let mut outline = self.outline(&covers);
                outline.order[..=inner].rotate_right(1);
                for fixed in &self.fixed {
                    outline.order[..self.dims.len()]
                        .sort_by_key(|&dim| (usize::from(dim) == fixed.dim) != fixed.is_innermost);
                }
                let peels = [false]
                    .into_iter()
                    .chain(self.peel.iter().filter(|peel| peel.dim == inner).map(|_| true));
                for is_peeled in peels {
                    for staging in self.stagings(&outline, is_peeled) {
                        // Lanes that lie far apart along the contiguous dim need a window.
                        let is_blocked = self.scans().next().is_some()
                            && self.dims.iter().all(|dim| !dim.is_sorted)
                            && self.fixed.iter().all(|it| !self.dims[it.dim].is_scanned())
                            && (staging.loads || !self.dims[inner].is_scanned());
                        let kind = self.sizes(Schedule { is_peeled, staging, is_blocked, ..outline }, inner);
                        let overlap =
                            overlap.filter(|_| staging.stores && outline.tiles[inner].cover == Cover::Grid);
                        kinds.extend(
                            overlap.map(|overlap| {
                                kind.iter().map(|&it| overlapping(it, inner, overlap)).collect()
                            }),
                        );
                        kinds.extend(
                            self.pairs.map(|fold| kind.iter().map(|&it| in_registers(it, fold)).collect()),
                        );
                        let product = self
                            .pairs
                            .filter(|fold| staging.loads && staging.partners && !fold.folded.contains(inner));
                        kinds.extend(product.map(|fold| self.outer_products(kind[0], fold, inner)));
                        kinds.push(kind);
                    }
                }
            }
        }
        for seed in kinds.iter_mut().flatten().filter(|_| !self.contractions.is_empty()) {
            seed.has_mma = self.map(&Schedule { has_mma: true, ..*seed }).is_ok();
        }
        kinds
    }

    pub(super) fn find_pairs(&self) -> Option<Fold> {
        let is_of_pairs = |fold: &Fold| {
            let mut loads =
                self.accesses.iter().filter(|it| !it.is_store() && it.dims.intersects(fold.folded));
            loads.clone().count() > 1 && loads.all(|it| !it.dims.includes(fold.kept))
        };
        self.main_fold().iter().chain(&self.folds).map(|it| it.1).find(is_of_pairs)
    }

    pub(super) fn has_partners(&self) -> bool {
        self.accesses.iter().any(|it| it.is_partner)
    }

    /// The dims that neighbouring lanes could step along.
    fn leading_dims(&self) -> Dims {
        let of_large = self
            .accesses
            .iter()
            .filter(|it| it.is_large)
            .filter_map(|it| it.run.first())
            .map(|step| step.dim);
        let of_pairs =
            self.folds.iter().filter(|(_, fold)| self.accesses.iter().all(|it| !it.dims.includes(fold.kept)));
        of_large
            .chain([0])
            .chain(of_pairs.flat_map(|(_, fold)| fold.kept.iter().filter(|&dim| self.dims[dim].can_spread)))
            .collect()
    }

    fn covers(&self) -> Vec<Vec<Tile>> {
        let longest_split = (0..self.dims.len())
            .filter(|&dim| self.dims[dim].is_split && self.dims[dim].can_spread)
            .max_by_key(|&dim| (self.dims[dim].samples[0] > SMALL_DIM, dim));
        let relayed = self
            .all_dims()
            .iter()
            .filter(|&dim| self.can_relay(dim) && self.dims[dim].samples[0] > THREADS.into())
            .max_by_key(|&dim| self.dims[dim].samples[0]);
        let mut all = vec![Vec::new()];
        for (number, dim) in self.dims.iter().enumerate() {
            let covers: &[Cover] = match () {
                _ if dim.is_scanned() && dim.can_spread && dim.most <= 1 << 15 => {
                    &[Cover::Whole, Cover::Loop, Cover::Grid]
                }
                _ if dim.is_scanned() && dim.can_spread => &[Cover::Loop, Cover::Grid],
                _ if Some(number) == longest_split && self.can_stop_along(number) => {
                    &[Cover::Resident(SKEWED_BLOCKS), Cover::Resident(RESIDENT_BLOCKS)]
                }
                _ if Some(number) == longest_split => &[Cover::Resident(RESIDENT_BLOCKS), Cover::Grid],
                _ if dim.can_spread
                    && (number == 0 || dim.is_split)
                    && dim.most <= 1 << 10
                    && !dim.axes.is_empty() =>
                {
                    &[Cover::Whole, Cover::Grid]
                }
                // One that every load has is no more than a batch.
                _ if dim.can_spread
                    && dim.most <= SMALL_DIM
                    && self.pairs.is_some()
                    && self
                        .accesses
                        .iter()
                        .any(|it| it.is_large && !it.is_store() && !it.dims.contains(number)) =>
                {
                    &[Cover::Whole]
                }
                _ if dim.can_spread => &[Cover::Grid],
                _ if dim.most <= SMALL_DIM && self.setting().options.force.is_none() || !dim.can_loop => {
                    &[Cover::Whole]
                }
                _ if dim.most <= 1 << 19 => &[Cover::Whole, Cover::Loop],
                _ => &[Cover::Loop],
            };
            let fixed = self.fixed_order(number);
            let mut tiles: Vec<Tile> = fixed.map_or_else(
                || covers.iter().map(|&cover| Tile { label: dim.label, cover, ..Tile::UNIT }).collect(),
                |it| vec![it.tile],
            );
            if Some(number) == relayed {
                tiles.push(Tile { label: dim.label, cover: Cover::Loop, relay: RELAY_TRIPS, ..Tile::UNIT });
            }
            all = all
                .iter()
                .flat_map(|before: &Vec<Tile>| tiles.iter().map(|tile| [&before[..], &[*tile]].concat()))
                .collect();
            // The first has every dim whole that can be, and the last none.
            while all.len() > MOST_COVERS {
                all.remove(all.len() / 2);
            }
        }
        all
    }

    fn stagings(&self, outline: &Schedule, is_peeled: bool) -> Vec<Staging> {
        let has_ring = (0..self.accesses.len()).any(|access| self.compacted_dim(access).is_some());
        let is_boxed = |is_store: bool| {
            self.accesses.iter().any(|it| it.is_large && it.is_boxed && it.is_store() == is_store)
                || (is_store && has_ring)
        };
        let is_looped = outline.tiles().iter().any(Tile::is_looped);
        let buffers = [outline.resident_dim().is_none().then_some(0), (is_looped && !is_peeled).then_some(2)];
        let mut all = vec![Staging::default()];
        for buffers in buffers.into_iter().flatten().filter(|_| is_boxed(false) && (is_looped || !is_peeled))
        {
            let loads = Staging { loads: true, buffers, ..Staging::default() };
            all.push(loads);
            all.extend((is_boxed(true) && !is_peeled).then_some(Staging { stores: true, ..loads }));
        }
        if self.has_partners() && is_looped && !is_peeled {
            all.extend([false, true].map(|loads| Staging {
                loads,
                stores: false,
                partners: true,
                buffers: 2,
            }));
        }
        all
    }

    fn sizes(&self, mut outline: Schedule, inner: usize) -> Vec<Schedule> {
        let is_free = |dim: usize| self.fixed_order(dim).is_none();
        for dim in self.all_dims().iter().filter(|&dim| is_free(dim)) {
            let along = self
                .accesses
                .iter()
                .filter(|it| it.is_large && it.run.first().is_some_and(|step| step.dim == dim));
            let widest = along.map(|it| it.widest()).min().unwrap_or(1);
            let is_peeled = self.peeled_dim(&outline) == Some(dim);
            outline.tiles[dim].vector =
                if is_peeled { widest } else { widest.min(power_in(self.dims[dim].multiple as u32)) };
        }
        let shared = self.main_fold().and_then(|(_, fold)| {
            fold.folded
                .iter()
                .filter(|&dim| self.dims[dim].is_folded && is_free(dim))
                .max_by_key(|&dim| self.dims[dim].samples[0])
        });
        let mut all: Vec<Schedule> = Vec::new();
        for cluster in [1, 4, 16].map(|blocks: u32| blocks.min(self.setting().target.max_cluster)) {
            for lanes in [1, 8, WARP, 8 * WARP] {
                let mut schedule = outline;
                shared.into_iter().for_each(|dim| schedule.tiles[dim].cluster = cluster);
                let is_worth_sharing = cluster == 1
                    || shared.is_some_and(|dim| {
                        outline.relay_dim().is_none()
                            && self.dims[dim].samples[0] >= i64::from(4 * WARP * cluster)
                    });
                let schedule = self.filled(schedule, inner, lanes, &is_free);
                all.extend(Some(schedule).filter(|it| is_worth_sharing && !all.contains(it)));
            }
        }
        all.extend(self.with_fullest_table(all[0], inner));
        // A fixed order's exchange, or a scan's, may leave room for few results.
        if self.has_fixed_orders() || self.scans().next().is_some() {
            all.push(self.narrowed(all[0], &is_free));
        }
        all
    }

    /// With no lanes along the sum, and a square of results to a thread, whose factors come from windows.
    fn outer_products(&self, mut schedule: Schedule, fold: Fold, inner: usize) -> Vec<Schedule> {
        let longest = |dims: Dims| dims.iter().max_by_key(|&dim| self.dims[dim].samples[0]);
        let Some(other) = longest(fold.kept - Dims::of(inner)).filter(|_| !self.has_fixed_orders()) else {
            return Vec::new();
        };
        for dim in (fold.folded | fold.kept).iter() {
            let tile = &mut schedule.tiles[dim];
            (tile.lanes, tile.repeat, tile.vector) =
                (1, 1, if fold.kept.contains(dim) { 1 } else { tile.vector });
        }
        let sized = |side: u32| {
            for (dim, lanes) in [(inner, PRODUCT_LANES), (other, THREADS / PRODUCT_LANES)] {
                (schedule.tiles[dim].lanes, schedule.tiles[dim].repeat) = (lanes, side);
            }
            self.settled(schedule)
        };
        [PAIRED_RESULTS, 2 * PAIRED_RESULTS].map(sized).into()
    }

    /// Where blocks must share out the bins, with as few tiles of them as fit shared memory.
    fn with_fullest_table(&self, mut schedule: Schedule, inner: usize) -> Option<Schedule> {
        let dim = self
            .all_dims()
            .iter()
            .find(|&dim| self.dims[dim].is_binned && schedule.tiles[dim].cover == Cover::Grid)?;
        let (bins, room) = (
            self.dims[dim].samples[0],
            i64::from(self.setting().target.max_shared_bytes / 4 - 4 * Target::MAX_THREADS),
        );
        let each = bins.ceil_over(&bins.ceil_over(&room).max(1)) as u32;
        schedule.tiles.iter_mut().for_each(|tile| tile.lanes = 1);
        (schedule.tiles[inner].lanes, schedule.tiles[dim].lanes) = (Target::MAX_THREADS, Target::MAX_THREADS);
        (schedule.tiles[dim].vector, schedule.tiles[dim].repeat) =
            (4, each.div_ceil(4 * Target::MAX_THREADS));
        schedule.first = Some(dim as u8);
        if let Cover::Resident(blocks) = &mut schedule.tiles[inner].cover {
            *blocks = 1;
        }
        (dim != inner && each > THREAD_ELEMENTS * THREADS).then(|| self.settled(schedule))
    }

    /// With the least tiles that fill a warp.
    fn narrowed(&self, mut schedule: Schedule, is_free: &dyn Fn(usize) -> bool) -> Schedule {
        for dim in self.all_dims().iter().filter(|&dim| is_free(dim)) {
            if schedule.tiles[dim].cover != Cover::Whole {
                (schedule.tiles[dim].vector, schedule.tiles[dim].repeat) = (1, 1);
                while schedule.tiles[dim].lanes > 1 && self.spans(&schedule)[dim] > WARP {
                    schedule.tiles[dim].lanes /= 2;
                }
            }
        }
        schedule
    }

    /// Gives the dims lanes, in their order, and then the threads enough elements.
    fn filled(
        &self,
        mut schedule: Schedule,
        inner: usize,
        inner_lanes: u32,
        is_free: &dyn Fn(usize) -> bool,
    ) -> Schedule {
        let order: Vec<usize> = schedule.lane_order().filter(|&dim| is_free(dim)).collect();
        let vectors = |schedule: &Schedule, dim: usize| {
            let (it, tile) = (&self.dims[dim], &schedule.tiles[dim]);
            let length = if tile.cover == Cover::Whole { it.most } else { it.samples[0] };
            length.ceil_over(&(tile.vector * tile.cluster).into()).clamp(1, 1 << 20) as u32
        };
        for &dim in &order {
            let (count, tile) = (vectors(&schedule, dim), schedule.tiles[dim]);
            schedule.tiles[dim].lanes = 2;
            let stride = self.spans(&schedule)[dim] / 2;
            let wanted = match () {
                _ if dim == inner => inner_lanes,
                _ if self.dims[dim].most <= SMALL_DIM && tile.cover == Cover::Whole => 1,
                _ if stride == 1 && !self.dims[dim].meets.contains(inner) => schedule.tiles[inner].lanes,
                _ => THREADS / stride,
            };
            let least = if tile.cover == Cover::Whole {
                (count * tile.vector).div_ceil(2 * THREAD_ELEMENTS).next_power_of_two()
            } else {
                1
            };
            schedule.tiles[dim].lanes = wanted.min(count.next_power_of_two()).max(least).max(1);
        }
        if let Some(&last) = order.iter().rfind(|&&dim| self.dims[dim].can_spread).or(order.last()) {
            while self.spans(&schedule).into_iter().all(|span| span < WARP) {
                schedule.tiles[last].lanes *= 2;
            }
        }
        for dim in order
            .iter()
            .copied()
            .filter(|&dim| schedule.tiles[dim].lanes == 1 && schedule.tiles[dim].cover == Cover::Whole)
            .collect::<Vec<_>>()
        {
            let length = self.dims[dim].constant().filter(|length| {
                (1..=MAX_VECTOR.into()).contains(length) && !schedule.is_peeled && !self.dims[dim].is_sorted
            });
            schedule.tiles[dim].vector = length.map_or(schedule.tiles[dim].vector, |length| length as u32);
        }
        // Each further tile of bins reads the keys again.
        for dim in order.iter().copied().filter(|&dim| self.dims[dim].is_binned) {
            schedule.tiles[dim].repeat =
                vectors(&schedule, dim).div_ceil(schedule.tiles[dim].lanes).min(THREAD_ELEMENTS);
        }
        schedule = self.settled(schedule);
        let dims = self.accesses[0].dims;
        for &dim in order.iter().filter(|&&dim| dims.contains(dim)) {
            let elements = dims.iter().fold(1, |all: u32, dim| {
                all.saturating_mul(schedule.tiles[dim].vector * schedule.tiles[dim].repeat)
            });
            let is_shifting =
                self.peel.as_ref().is_some_and(|peel| schedule.is_peeled && peel.shifting.contains(dim));
            // Along the contiguous dim, more lanes do better than repeats until it has no other dim to give way to.
            let gives_way = dim == inner
                && dims.len() > 1
                && schedule.tiles[dim].cover == Cover::Grid
                && !self.dims[dim].is_split
                && !self.dims[dim].is_scanned()
                && !schedule.is_peeled;
            if schedule.tiles[dim].cover != Cover::Whole && !is_shifting && !gives_way {
                let useful = vectors(&schedule, dim).div_ceil(schedule.tiles[dim].lanes);
                let repeat = (THREAD_ELEMENTS / elements).clamp(1, useful.min(THREAD_ELEMENTS / 4));
                // An odd count of vectors sends neighbouring lanes to different banks.
                schedule.tiles[dim].repeat =
                    repeat | u32::from(schedule.is_blocked && dim == inner && self.dims[dim].is_scanned());
            }
        }
        schedule
    }

    /// With each whole dim's repeat the least that covers it.
    pub fn settled(&self, mut schedule: Schedule) -> Schedule {
        let most = Geometry::of(self, &schedule, |dim| self.dims[dim].most);
        for (tile, share) in
            schedule.tiles.iter_mut().zip(most.shares).filter(|(tile, _)| tile.cover == Cover::Whole)
        {
            tile.repeat = share.ceil_over(&tile.round().into()).clamp(1, 1 << 10) as u32;
        }
        schedule
    }
}

/// With several results to a thread along each kept dim, and one vector of each at a time.
fn in_registers(mut schedule: Schedule, fold: Fold) -> Schedule {
    for (dim, tile) in schedule.tiles.iter_mut().enumerate().filter(|it| it.1.cover != Cover::Whole) {
        tile.repeat = if fold.kept.contains(dim) && tile.cover == Cover::Grid {
            (PAIRED_RESULTS / tile.vector).max(1)
        } else {
            1
        };
    }
    schedule
}

fn overlapping(mut schedule: Schedule, dim: usize, overlap: u32) -> Schedule {
    let tile = &mut schedule.tiles[dim];
    (tile.overlap, tile.repeat) = (overlap, tile.repeat.max(OVERLAPS_IN_TILE * overlap / tile.round()));
    schedule
}
