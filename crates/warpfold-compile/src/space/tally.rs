//! A *tally* totals integers by key in a table of shared memory. Their order does not matter, so threads update it atomically.
//!
//! A block's table has the bins of its tile, and it skips other keys. So blocks may share out the bins as well as the elements.
//! A skipped key goes to a spare entry, of which each lane has one, since an atomic with a mask takes a branch.

use warpfold_ir::graph::{Graph, ReductionId};
use warpfold_ir::kernel::WARP;

use super::legality::Reason;
use super::{Count, Fold, Mapping, Problem, Team};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Table {
    pub reduction: ReductionId,
    /// The dim of the bins, and how many the tile has.
    pub dim: usize,
    pub bins: u32,
    /// Of each bin. Lanes that use different ones never wait for each other.
    pub copies: u32,
    /// Where it lies in shared memory.
    pub at: i64,
    pub bytes: i64,
}

impl Problem {
    pub fn tallies(&self) -> impl Iterator<Item = (ReductionId, Fold)> {
        self.folds.iter().copied().filter(|it| it.1.is_tally())
    }

    /// Whether most of a tally's elements count, and so may crowd into a few bins.
    pub fn is_crowded(&self, id: ReductionId) -> bool {
        self.graph().reduction(id).key.is_some_and(|key| !key.is_sparse)
    }

    /// Gives each tally a table, after the exchanges.
    pub(super) fn add_tables(&self, mapping: &mut Mapping) -> Result<(), Reason> {
        let copies = u32::from(mapping.schedule.copies);
        require!(copies.is_power_of_two() && copies <= WARP, "a bin cannot have so many copies");
        for meeting in mapping.nest.meetings.iter().filter(|it| it.fold.is_tally()) {
            require!(
                self.peeled_dim(&mapping.schedule)
                    .is_none_or(|dim| !(meeting.open | meeting.fold.results()).contains(dim)),
                "a tally cannot lie in a peeled row"
            );
        }
        for (reduction, fold) in self.tallies() {
            let dim = fold.bins.iter().next().expect("it is a tally");
            let bins = mapping.schedule.tiles[dim].round() * mapping.repeats[dim];
            let (copies, rows) =
                (if self.is_crowded(reduction) { copies } else { 1 }, Team::of(mapping, fold.plain()));
            let words = (copies * bins + WARP)
                * self.graph().type_of(self.graph().reduction(reduction).elements[0]).words();
            let bytes = (4 * rows.words(words)).rounded_up(Graph::PHASE_BYTES.into());
            mapping.tables.push(Table { reduction, dim, bins, copies, at: mapping.exchange_bytes, bytes });
            mapping.exchange_bytes += bytes;
        }
        Ok(())
    }
}

impl Mapping {
    pub fn table_of(&self, id: ReductionId) -> Option<Table> {
        self.tables.iter().copied().find(|table| table.reduction == id)
    }
}
