//! Strips of a matrix with an odd pitch would share a sector with their neighbours in every row, and a store to part of
//! a sector costs far more than a whole one. So tiles may overlap, and meet in each row wherever a sector starts.

use warpfold_ir::graph::Role;

use super::legality::Reason;
use super::{Access, Cover, Dims, Mapping, Problem, Schedule};

/// The least that L2 moves.
pub(crate) const SECTOR_BYTES: u32 = 32;

impl Problem {
    /// The overlap along a dim that lets its stores be whole sectors, if they may not be without one.
    pub(super) fn overlap(&self, dim: usize) -> Option<u32> {
        let stores = self
            .accesses
            .iter()
            .filter(|it| it.is_store() && it.is_boxed && it.run[0].dim == dim && it.dims.len() > 1);
        let is_ragged = |it: &&Access| {
            let strides = (it.dims - Dims::of(dim)).iter().flat_map(|other| &it.strides[other]);
            let sector = i64::from(SECTOR_BYTES / it.element_bytes).into();
            strides
                .into_iter()
                .any(|stride| !self.analysis.indexing.facts.prove_divisible(stride, &sector).is_proved())
        };
        stores
            .filter(is_ragged)
            .map(|it| SECTOR_BYTES / it.element_bytes)
            .max()
            .filter(|_| self.can_overlap(dim))
    }

    fn can_overlap(&self, dim: usize) -> bool {
        let is_in_place =
            self.stores.iter().any(|store| self.graph().tensors[store.tensor].role == Role::InOut);
        self.dims[dim].can_spread && !self.dims[dim].is_split && !self.dims[dim].is_scanned() && !is_in_place
    }

    pub(super) fn check_overlapping_tiles(&self, schedule: &Schedule) -> Result<(), Reason> {
        let Some(dim) = schedule.overlapped_dim() else { return Ok(()) };
        let tile = &schedule.tiles[dim];
        require!(
            schedule.dims_where(|tile| tile.overlap > 0).len() == 1
                && tile.cover == Cover::Grid
                && self.can_overlap(dim)
                && !schedule.is_peeled,
            "its tiles cannot overlap"
        );
        require!(
            tile.overlap.is_power_of_two()
                && tile.overlap.is_multiple_of(tile.vector)
                && tile.extent().is_multiple_of(tile.overlap)
                && tile.extent() > tile.overlap,
            "an overlap must be a power of two of whole vectors, which divides a larger tile"
        );
        Ok(())
    }

    pub(super) fn check_overlapping_windows(&self, mapping: &Mapping) -> Result<(), Reason> {
        let Some(dim) = mapping.schedule.overlapped_dim() else { return Ok(()) };
        let windows = mapping.windows.iter().map(|window| (window, &self.accesses[window.access]));
        let mut stores = windows.filter(|(_, it)| it.is_store() && it.dims.contains(dim)).peekable();
        require!(
            stores.peek().is_some()
                && stores.all(|(window, it)| window.within == Dims::of(dim)
                    && it.widest() <= mapping.schedule.tiles[dim].overlap),
            "tiles overlap by whole vectors of stores that are staged along their dim"
        );
        Ok(())
    }
}
