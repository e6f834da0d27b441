//! What a tile keeps of a compaction lies side by side in memory, but not in its threads. A *ring* of shared memory gathers
//! it, by its index modulo the ring's length, so that the block can store whole sectors.

use warpfold_ir::graph::{Graph, Node, Placing};

use super::{Dims, Mapping, Problem};
use crate::region::Port;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ring {
    pub access: usize,
    /// The dim that is compacted.
    pub dim: usize,
    /// Where it starts in shared memory: first the range of the tile's indices, and then the elements.
    pub at: i64,
    pub length: i64,
}

impl Ring {
    pub const RANGE_BYTES: i64 = Graph::PHASE_BYTES as i64;
}

impl Problem {
    /// The dim along which an access stores a compaction.
    pub fn compacted_dim(&self, access: usize) -> Option<usize> {
        let Port::Store(tensor) = self.accesses[access].port else { return None };
        let store = self.stores.iter().find(|store| store.tensor == tensor)?;
        let Node::Placed { placing: Placing::Packed(along), .. } = self.graph().node(store.value) else {
            return None;
        };
        let is_plain = matches!(&self.operand(access).checked[..], [index] if index.is_sparse);
        self.dims
            .iter()
            .position(|dim| dim.is_scanned() && dim.axes.last() == Some(along))
            .filter(|_| is_plain)
    }

    /// Gives each compaction of which a tile has one row a ring, after the exchanges.
    pub(super) fn add_rings(&self, mapping: &mut Mapping) {
        for (access, it) in self.accesses.iter().enumerate().filter(|_| mapping.schedule.staging.stores) {
            let Some(dim) = self.compacted_dim(access) else { continue };
            let tiles = &mapping.schedule.tiles;
            let is_one_row = (it.dims - Dims::of(dim)).iter().all(|other| tiles[other].extent() == 1);
            if is_one_row && it.dims.iter().all(|dim| self.dims[dim].least > 0) {
                let length = (tiles[dim].round() * mapping.repeats[dim])
                    .max(Graph::PHASE_BYTES)
                    .next_power_of_two()
                    .into();
                mapping.rings.push(Ring { access, dim, at: mapping.exchange_bytes, length });
                mapping.exchange_bytes += Ring::RANGE_BYTES + length * i64::from(it.element_bytes);
            }
        }
    }
}

impl Mapping {
    pub fn ring_of(&self, access: usize) -> Option<Ring> {
        self.rings.iter().copied().find(|ring| ring.access == access)
    }
}
