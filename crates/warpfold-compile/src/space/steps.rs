//! The schedules next to one: each changes one choice, or trades one number against another.

#![expect(clippy::unit_arg, reason = "a step is an assignment, which a `?` in it may call off")]

use warpfold_ir::kernel::WARP;
use warpfold_ir::target::Target;

use super::legality::{MAX_BUFFERS, MAX_VECTOR};
use super::{Cover, Exchange, Prefetch, Problem, Schedule, Staging, Tile};

/// Lanes, repeats and counts of blocks climb this ladder, and on in the same way.
const LADDER: [u32; 20] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024];

/// The two rungs on each side of a number.
fn rungs(number: u32) -> impl Iterator<Item = u32> {
    let (below, above) =
        (LADDER.partition_point(|&it| it < number), LADDER.partition_point(|&it| it <= number));
    LADDER[below.saturating_sub(2)..below].iter().chain(LADDER[above..].iter().take(2)).copied()
}

/// A number doubled or halved, if that leaves it whole.
fn scaled(number: u32, grows: bool) -> Option<u32> {
    if grows { Some(2 * number) } else { number.is_multiple_of(2).then_some(number / 2) }
}

impl Problem {
    /// Some may be illegal.
    pub fn steps(&self, from: &Schedule) -> Vec<Schedule> {
        let mut all = Vec::new();
        let mut add = |change: &dyn Fn(&mut Schedule) -> Option<()>| {
            let mut schedule = *from;
            if change(&mut schedule).is_some()
                && schedule
                    .tiles()
                    .iter()
                    .all(|it| it.lanes <= Target::MAX_THREADS && it.vector <= MAX_VECTOR)
            {
                all.push(self.settled(schedule));
            }
        };
        for dim in self.all_dims().iter().filter(|&dim| self.fixed.iter().all(|it| it.dim != dim)) {
            self.tile_steps(from, dim, &mut add);
            self.cover_steps(from, dim, &mut add);
        }
        self.choice_steps(from, &mut add);
        all.retain(|schedule| schedule != from);
        all
    }

    fn tile_steps(
        &self,
        from: &Schedule,
        dim: usize,
        add: &mut impl FnMut(&dyn Fn(&mut Schedule) -> Option<()>),
    ) {
        let (tile, it) = (from.tiles[dim], &self.dims[dim]);
        let exact = it
            .constant()
            .map(|length| length / i64::from(tile.vector))
            .filter(|lanes| (1..=WARP.into()).contains(lanes));
        for lanes in rungs(tile.lanes).chain(exact.map(|lanes| lanes as u32)) {
            add(&|to| Some(to.tiles[dim].lanes = lanes));
            // An odd count of lanes makes whole warps only with enough of another dim's.
            for other in it.meets.iter().filter(|_| !lanes.is_power_of_two() && lanes < WARP) {
                add(&|to| {
                    Some(
                        (to.tiles[dim].lanes, to.tiles[other].lanes) =
                            (lanes, from.tiles[other].lanes.max(WARP >> lanes.trailing_zeros())),
                    )
                });
            }
        }
        if tile.cover != Cover::Whole {
            let is_useful = |&repeat: &u32| i64::from((repeat - 1) * tile.round()) < it.most;
            let odd =
                rungs(tile.repeat).filter(|_| from.is_blocked && it.is_scanned()).map(|repeat| repeat | 1);
            rungs(tile.repeat)
                .chain(odd)
                .filter(is_useful)
                .for_each(|repeat| add(&|to| Some(to.tiles[dim].repeat = repeat)));
        }
        if let Some(length) = it.constant().filter(|length| (2..=MAX_VECTOR.into()).contains(length)) {
            let length = length as u32;
            for other in it.meets.iter() {
                let lanes = from.tiles[other].lanes * tile.lanes.next_power_of_two();
                add(&|to| {
                    Some(
                        (to.tiles[dim], to.tiles[other].lanes) =
                            (Tile { lanes: 1, vector: length, cover: Cover::Whole, ..tile }, lanes),
                    )
                });
            }
            add(&|to| {
                Some(
                    to.tiles[dim].vector =
                        if tile.vector.is_power_of_two() { length >> length.trailing_zeros() } else { 1 },
                )
            });
        }
        for grows in [true, false] {
            let vector =
                scaled(tile.vector, grows).filter(|&vector| it.is_multiple_of(vector) || from.is_peeled);
            let (lanes, repeat) = (
                scaled(tile.lanes, !grows),
                scaled(tile.repeat, !grows).filter(|_| tile.cover != Cover::Whole),
            );
            add(&|to| Some(to.tiles[dim].vector = vector?));
            add(&|to| Some((to.tiles[dim].vector, to.tiles[dim].lanes) = (vector?, lanes?)));
            add(&|to| Some((to.tiles[dim].vector, to.tiles[dim].repeat) = (vector?, repeat?)));
            add(&|to| {
                Some((to.tiles[dim].lanes, to.tiles[dim].repeat) = (scaled(tile.lanes, grows)?, repeat?))
            });
        }
        for other in self.all_dims().iter().filter(|&other| other != dim) {
            let (theirs, meets) = (from.tiles[other], it.meets.contains(other));
            if meets {
                add(&|to| {
                    Some(
                        (to.tiles[dim].lanes, to.tiles[other].lanes) =
                            (2 * tile.lanes, scaled(theirs.lanes, false)?),
                    )
                });
            } else if other < dim {
                // Dims that use the same lanes grow and shrink together.
                for grows in [true, false] {
                    add(&|to| {
                        Some(
                            (to.tiles[dim].lanes, to.tiles[other].lanes) =
                                (scaled(tile.lanes, grows)?, scaled(theirs.lanes, grows)?),
                        )
                    });
                }
            }
            if meets && tile.cover != Cover::Whole && theirs.cover != Cover::Whole {
                add(&|to| {
                    Some(
                        (to.tiles[dim].repeat, to.tiles[other].repeat) =
                            (2 * tile.repeat, scaled(theirs.repeat, false)?),
                    )
                });
            }
        }
    }

    fn cover_steps(
        &self,
        from: &Schedule,
        dim: usize,
        add: &mut impl FnMut(&dyn Fn(&mut Schedule) -> Option<()>),
    ) {
        let (tile, it) = (from.tiles[dim], &self.dims[dim]);
        let spread = [Cover::Grid, Cover::Resident(4)].into_iter().filter(|_| it.can_spread);
        for cover in spread
            .chain([Cover::Whole, Cover::Loop])
            .filter(|cover| std::mem::discriminant(cover) != std::mem::discriminant(&tile.cover))
        {
            add(&|to| Some(to.tiles[dim] = Tile { cover, relay: 0, overlap: 0, ..tile }));
        }
        if tile.overlap > 0 {
            add(&|to| Some(to.tiles[dim].overlap = 0));
        } else if tile.cover == Cover::Grid
            && let Some(overlap) = self.overlap(dim)
        {
            add(&|to| Some((to.tiles[dim].overlap, to.staging.stores) = (overlap, true)));
        }
        if tile.relay > 0 {
            rungs(tile.relay).for_each(|trips| add(&|to| Some(to.tiles[dim].relay = trips)));
            for grows in [true, false] {
                let trips = scaled(tile.relay, grows);
                add(&|to| {
                    Some((to.tiles[dim].relay, to.tiles[dim].repeat) = (trips?, scaled(tile.repeat, !grows)?))
                });
                add(&|to| {
                    Some((to.tiles[dim].relay, to.tiles[dim].lanes) = (trips?, scaled(tile.lanes, !grows)?))
                });
            }
        } else if tile.cover == Cover::Loop && self.can_relay(dim) {
            add(&|to| {
                Some((to.tiles[dim], to.prefetch) = (Tile { cluster: 1, relay: 1, ..tile }, Prefetch::None))
            });
        }
        if let Cover::Resident(blocks) = tile.cover {
            rungs(blocks).for_each(|blocks| add(&|to| Some(to.tiles[dim].cover = Cover::Resident(blocks))));
            for grows in [true, false] {
                for other in self.all_dims().iter() {
                    add(&|to| {
                        Some(
                            (to.tiles[dim].cover, to.tiles[other].lanes) = (
                                Cover::Resident(scaled(blocks, grows)?),
                                scaled(from.tiles[other].lanes, !grows)?,
                            ),
                        )
                    });
                }
            }
        }
        for grows in [true, false].into_iter().filter(|_| it.is_folded) {
            let cluster = scaled(tile.cluster, grows);
            add(&|to| Some(to.tiles[dim].cluster = cluster?));
            for other in self.all_dims().iter() {
                add(&|to| {
                    Some(
                        (to.tiles[dim].cluster, to.tiles[other].lanes) =
                            (cluster?, scaled(from.tiles[other].lanes, grows != (other == dim))?),
                    )
                });
            }
        }
        if tile.is_spread() && from.dims_where(Tile::is_spread).len() > 1 {
            add(&|to| Some(to.first = Some(dim as u8)));
        }
    }

    fn choice_steps(&self, from: &Schedule, add: &mut impl FnMut(&dyn Fn(&mut Schedule) -> Option<()>)) {
        let (staging, is_looped) = (from.staging, from.tiles().iter().any(Tile::is_looped));
        let laned: Vec<usize> = (0..self.dims.len())
            .filter(|&turn| from.tiles[usize::from(from.order[turn])].lanes > 1)
            .collect();
        laned.windows(2).for_each(|pair| add(&|to| Some(to.order.swap(pair[0], pair[1]))));
        let buffers = if from.resident_dim().is_some() { staging.buffers.max(1) } else { staging.buffers };
        add(&|to| Some(to.staging = Staging { loads: !staging.loads, buffers, ..staging }));
        add(&|to| Some(to.staging = Staging { stores: !staging.stores, buffers, ..staging }));
        add(&|to| {
            self.has_partners()
                .then(|| to.staging = Staging { partners: !staging.partners, buffers, ..staging })
        });
        for buffers in (0..=MAX_BUFFERS).filter(|_| is_looped && staging.is_used()) {
            add(&|to| Some(to.staging.buffers = buffers));
        }
        for exchange in [Exchange::Direct, Exchange::ByBlock, Exchange::Dealt]
            .into_iter()
            .filter(|_| !self.folds.is_empty())
        {
            add(&|to| Some(to.exchange = exchange));
        }
        [Prefetch::None, Prefetch::Own, Prefetch::Ahead]
            .into_iter()
            .for_each(|prefetch| add(&|to| Some(to.prefetch = prefetch)));
        add(&|to| self.accesses.iter().any(|it| !it.is_large && !it.is_store()).then(|| to.is_early ^= true));
        for copies in
            [1, 2, 4, 8, 16, 32].into_iter().filter(|_| self.tallies().any(|it| self.is_crowded(it.0)))
        {
            add(&|to| Some(to.copies = copies));
        }
        add(&|to| is_looped.then(|| to.has_tail ^= true));
        add(&|to| self.contractions.first().map(|_| (to.has_mma, to.has_tail) = (!from.has_mma, false)));
        add(&|to| self.scans().next().map(|_| to.is_blocked ^= true));
        add(&|to| (!self.analysis.region.warm.is_empty()).then(|| to.is_backwards ^= true));
        // The counts of blocks that leave each thread about so many registers.
        let threads = self.spans(from).into_iter().max().unwrap_or(1).max(WARP);
        let mut counts = [32, 40, 48, 56, 64, 80, 96, 128, 168]
            .map(|registers| (Target::REGISTERS_PER_SM / (registers * threads)).min(255) as u8)
            .to_vec();
        counts
            .extend(self.pairs.map(|_| (Target::REGISTERS_PER_SM / (Target::MAX_REGISTERS * threads)) as u8));
        counts.push(0);
        counts.dedup();
        counts.into_iter().for_each(|blocks| add(&|to| Some(to.resident = blocks)));
    }
}
