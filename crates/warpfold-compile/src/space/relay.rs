//! A relay reads rows that no cluster can hold from DRAM only once, by finding them in L2 the second time.
//!
//! The tiles that share a reduction make a *band*. Each block takes a ticket, so that it only ever waits for blocks that
//! have started. It runs the first pass on the tile with that number, and posts its states on a *board* in scratch memory.
//! It then runs the second pass on an earlier tile, whose whole band has been started on, once all its states are posted.

use warpfold_ir::graph::{Graph, Role};

use super::legality::Reason;
use super::{Count, Cover, Dims, Geometry, MAX_CHAIN, Mapping, Prefetch, Problem, Team};

/// How far the second pass stays behind the end of its band, so that it seldom waits.
pub(crate) const LAG_BYTES: f64 = (3 << 20) as f64;
/// The shared memory through which a block learns its ticket.
pub(crate) const TICKET_BYTES: i64 = Graph::PHASE_BYTES as i64;

impl Problem {
    /// Whether no rule that is known before the tiles' sizes forbids a relay along a dim.
    pub(super) fn can_relay(&self, dim: usize) -> bool {
        let (it, region) = (&self.dims[dim], &self.analysis.region);
        let is_own =
            |tensor| self.accesses[self.access(crate::region::Port::Store(tensor))].dims.contains(dim);
        let mut in_place =
            self.stores.iter().filter(|store| self.graph().tensors[store.tensor].role == Role::InOut);
        it.is_folded
            && !it.is_ordered
            && self.fixed.is_empty()
            && self.scans().chain(self.tallies()).next().is_none()
            && region.split.is_none()
            && !region.is_fenced
            && self.accesses.iter().any(|it| it.is_store() && it.dims.contains(dim))
            && in_place.all(|store| is_own(store.tensor))
    }

    pub(super) fn check_relay(&self, mapping: &Mapping) -> Result<(), Reason> {
        let (schedule, rounds) = (&mapping.schedule, &mapping.nest.top.rounds);
        let Some(dim) = schedule.relay_dim() else { return Ok(()) };
        require!(self.can_relay(dim), "its dim cannot be relayed");
        require!(
            schedule.dims_where(|tile| tile.relay > 0 || tile.is_looped()) == Dims::of(dim)
                && schedule.tiles[dim].cover == Cover::Loop
                && mapping.cluster == 1,
            "a relay can have no other loop, and no cluster"
        );
        require!(
            i64::from(schedule.tiles[dim].relay) <= MAX_CHAIN,
            "a relay's blocks cannot make so many trips"
        );
        require!(schedule.prefetch == Prefetch::None, "a relay does not prefetch");
        require!(
            rounds.len() == 2
                && !rounds[1].loops.is_empty()
                && rounds[0].finished.iter().all(|(fold, _)| fold.folded.contains(dim)),
            "a relay needs two passes along its dim"
        );
        Ok(())
    }
}

impl Mapping {
    /// The words that each tile of a relay posts.
    pub fn posted_words(&self) -> i64 {
        let meetings = self.nest.meetings.iter().filter(|meeting| meeting.open.is_empty());
        meetings.map(|meeting| Team::of(self, meeting.fold).words(meeting.words)).sum()
    }

    /// The tiles by which a relay's second pass follows the first.
    pub fn lag<T: Count>(&self, problem: &Problem, geometry: &Geometry<T>, dim: usize) -> T {
        let typical = Geometry::of(problem, &self.schedule, |dim| problem.dims[dim].samples[0]);
        let slack = (LAG_BYTES / typical.loaded_bytes(problem)) as i64;
        geometry.blocks[dim].plus(&slack.into())
    }
}
