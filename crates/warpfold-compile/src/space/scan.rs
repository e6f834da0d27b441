//! A scan climbs a ladder and comes down again: along each vector, across a warp, across the block, and then over the
//! trips of a loop, or over the blocks of a *chain*.
//!
//! The blocks of a chain take tickets, so that each waits only for blocks that have started. Their tiles are the leaves of
//! a fixed tree. Each posts the total of the largest subtree that it ends, and reads those of the subtrees before it. So
//! the order of combining never depends on timing, and no wait is longer than the tree is deep.

use super::legality::Reason;
use super::{Cover, Dims, Fold, Kind, Mapping, Prefetch, Problem, Team};

/// The subtrees of a node of a chain's tree, where a warp has fewer lanes to read them with.
const LEAST_RADIX: u32 = 4;

/// The threads that share a scan.
pub(crate) struct Ladder {
    pub team: Team,
    /// The runs of consecutive elements that a thread has of each row, and the elements of each.
    pub runs: u32,
    pub run: u32,
    pub is_chained: bool,
}

impl Ladder {
    pub fn of(mapping: &Mapping, fold: Fold) -> Ladder {
        let dim = fold.folded.iter().next();
        let runs = dim.filter(|&dim| !mapping.blocked.contains(dim)).map_or(1, |dim| mapping.repeats[dim]);
        let is_chained = dim.is_some() && dim == mapping.chained;
        Ladder { team: Team::of(mapping, fold), runs, run: mapping.elements(fold.folded) / runs, is_chained }
    }

    pub fn radix(&self) -> u32 {
        self.team.in_warp().max(LEAST_RADIX)
    }

    /// The states in shared memory: each party's total of each run, and in a chain what came before the tile.
    pub fn rows(&self) -> u32 {
        self.team.parties() * self.runs + u32::from(self.is_chained)
    }

    /// The shared memory for states of so many words.
    pub fn bytes(&self, words: u32) -> i64 {
        if self.team.needs_exchange() { i64::from(self.rows()) * self.team.words(words) * 4 } else { 0 }
    }
}

impl Problem {
    pub(super) fn check_scans(&self, mapping: &Mapping) -> Result<(), Reason> {
        let schedule = &mapping.schedule;
        for (number, (dim, tile)) in
            self.dims.iter().zip(schedule.tiles()).enumerate().filter(|it| it.1.0.is_scanned())
        {
            require!(tile.lanes.is_power_of_two(), "a scan needs a power of two of lanes");
            require!(
                tile.cluster == 1
                    && !matches!(tile.cover, Cover::Resident(_))
                    && self.peeled_dim(schedule) != Some(number),
                "a scan's tiles must follow each other"
            );
            require!(
                tile.cover == Cover::Whole || !(dim.is_ordered || dim.scans == [true; 2]),
                "a dim that is taken in two orders must be whole"
            );
            require!(
                !(dim.is_reversed() && tile.is_looped() && schedule.staging.buffers > 0),
                "a loop that runs backwards cannot copy each trip"
            );
            require!(
                !tile.is_spread() || mapping.chained == Some(number),
                "blocks make a chain along one dim"
            );
        }
        for meeting in mapping.nest.meetings.iter().filter(|it| it.kind != Kind::Total) {
            let is_chained = mapping.chained.is_some_and(|dim| meeting.fold.folded == Dims::of(dim));
            require!(!is_chained || meeting.open.is_empty(), "a chain cannot lie in a loop");
            let peeled = self.peeled_dim(schedule);
            require!(
                peeled.is_none_or(|dim| !(meeting.open | meeting.fold.kept).contains(dim)),
                "a scan cannot lie in a peeled row"
            );
        }
        require!(
            mapping.chained.is_none()
                || (mapping.cluster == 1 && schedule.prefetch != Prefetch::Own && !schedule.is_backwards),
            "only its ticket tells a block of a chain where it is"
        );
        Ok(())
    }
}
