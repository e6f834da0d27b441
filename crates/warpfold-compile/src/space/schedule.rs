//! Every decision that sets a kernel's speed.

use super::{Access, Dims, MAX_DIMS, PerDim};

/// How far ahead of itself a block asks L2 for a tile. Less arrives too late, and twice as much is evicted.
pub(crate) const AHEAD_BYTES: f64 = (5 << 20) as f64;

/// How one kernel covers its region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub(crate) tiles: PerDim<Tile>,
    /// The dims in the order of their lanes: neighbouring threads step along the first.
    pub(crate) order: PerDim<u8>,
    pub(crate) count: u8,
    /// Whether blocks leave partial states for the next launch to finish.
    pub(crate) is_split: bool,
    /// Whether each fold runs as its steps, each over the whole row, and not once on states.
    pub(crate) in_steps: bool,
    /// Whether vectors cover the aligned interior of the contiguous dim, and its ends go an element to a thread.
    pub(crate) is_peeled: bool,
    pub(crate) staging: Staging,
    pub(crate) exchange: Exchange,
    pub(crate) prefetch: Prefetch,
    /// Whether small operands, such as weights, are loaded along with the large ones, and not when first needed.
    pub(crate) is_early: bool,
    /// Whether a loop's whole trips, which need no masks, have a loop of their own.
    pub(crate) has_tail: bool,
    /// Whether a thread's vectors along a scanned dim lie side by side, so that threads combine once for them all.
    pub(crate) is_blocked: bool,
    /// Whether the tensor cores sum the products that suit them.
    pub(crate) has_mma: bool,
    /// Of each bin of a tally whose elements may crowd.
    pub(crate) copies: u8,
    /// Asks for so few registers that this many blocks fit an SM. Zero leaves that to the driver.
    pub(crate) resident: u8,
    /// The dim that neighbouring blocks step along, if not the innermost in memory.
    pub(crate) first: Option<u8>,
    /// Whether blocks take the tiles last to first, to find in L2 what the launch before left there.
    pub(crate) is_backwards: bool,
    /// Tells apart the regions that the rest of the schedule suits.
    pub(crate) way: u8,
}

/// Names a dim by the numbers of its axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub axes: u128,
    /// Whether it has the parts of the launch before.
    pub has_parts: bool,
}

/// A block's extent along one dim, and how the rest of the dim is covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    pub label: Label,
    /// Threads side by side.
    pub lanes: u32,
    /// Consecutive elements of one thread.
    pub vector: u32,
    /// Vectors of one thread, unrolled.
    pub repeat: u32,
    pub cover: Cover,
    /// The blocks of a cluster that each take a share of it, or 1.
    pub cluster: u32,
    /// If not zero, the blocks of a relay each take so many of its loop's trips.
    pub relay: u32,
    /// The elements that a block of the grid has in common with the next, so that each can store whole sectors.
    pub overlap: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cover {
    /// One tile is proved to be enough, so what is loaded stays in registers.
    Whole,
    /// The block loops over the tiles, once in each pass.
    Loop,
    /// Each tile has a block.
    Grid,
    /// As many blocks as give each SM this number take the tiles in turn.
    Resident(u32),
}

/// Which operands pass through shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Staging {
    /// The large ones.
    pub loads: bool,
    pub stores: bool,
    /// The small ones that each tile of a large one is paired with.
    pub partners: bool,
    /// With none, a block copies its whole share once. Otherwise each trip of its outer loop has a copy, and this many
    /// are under way or in use at a time.
    pub buffers: u8,
}

/// How the warps and blocks that share a reduction combine their states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Exchange {
    /// Each warp's state goes to everyone, who all combine them.
    Direct,
    /// Likewise, but each block of a cluster combines its own first.
    ByBlock,
    /// The results are dealt out, and each is combined by one thread. It takes a second barrier, and far fewer reads.
    Dealt,
}

/// What a block asks L2 for before it needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Prefetch {
    None,
    /// Its own share, even while the launch before still runs.
    Own,
    /// Its next trip's tile if it is resident, or else that of a block [`AHEAD_BYTES`] later.
    Ahead,
}

impl Staging {
    pub fn takes(self, access: &Access) -> bool {
        match () {
            _ if !access.is_boxed => false,
            _ if access.is_partner => self.partners,
            _ => access.is_large && if access.is_store() { self.stores } else { self.loads },
        }
    }

    pub fn is_used(self) -> bool {
        self.loads || self.stores || self.partners
    }
}

impl Tile {
    pub const UNIT: Tile = Tile {
        label: Label { axes: 0, has_parts: false },
        lanes: 1,
        vector: 1,
        repeat: 1,
        cover: Cover::Grid,
        cluster: 1,
        relay: 0,
        overlap: 0,
    };

    /// The elements of the block.
    pub fn extent(&self) -> u32 {
        self.round() * self.repeat
    }

    /// The elements from the start of one tile to that of the next.
    pub fn step(&self) -> u32 {
        self.extent().saturating_sub(self.overlap).max(1)
    }

    /// The elements that one vector of each lane covers.
    pub fn round(&self) -> u32 {
        self.lanes * self.vector
    }

    pub fn is_looped(&self) -> bool {
        matches!(self.cover, Cover::Loop | Cover::Resident(_))
    }

    /// Whether blocks that meet each take a share of it.
    pub fn is_shared(&self) -> bool {
        self.cluster > 1 || self.relay > 0
    }

    /// Whether it is a digit of the number of a block, or of its cluster.
    pub fn is_numbered(&self) -> bool {
        self.is_spread() || self.relay > 0
    }

    /// Whether blocks that do not meet share it.
    pub fn is_spread(&self) -> bool {
        matches!(self.cover, Cover::Grid | Cover::Resident(_))
    }
}

impl Schedule {
    /// The plainest choices, for dims in this order of lanes.
    pub(crate) fn of(tiles: &[Tile]) -> Schedule {
        Schedule {
            tiles: std::array::from_fn(|dim| tiles.get(dim).copied().unwrap_or(Tile::UNIT)),
            order: std::array::from_fn(|dim| dim as u8),
            count: tiles.len().min(MAX_DIMS) as u8,
            is_split: false,
            in_steps: false,
            is_peeled: false,
            staging: Staging::default(),
            exchange: Exchange::Direct,
            prefetch: Prefetch::None,
            is_early: false,
            has_tail: false,
            is_blocked: false,
            has_mma: false,
            copies: 1,
            resident: 0,
            first: None,
            is_backwards: false,
            way: 0,
        }
    }

    pub(crate) fn tiles(&self) -> &[Tile] {
        &self.tiles[..self.count.into()]
    }

    pub(crate) fn lane_order(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.order[..self.count.into()].iter().map(|&dim| dim.into())
    }

    pub(crate) fn dims_where(&self, test: impl Fn(&Tile) -> bool) -> Dims {
        (0..self.count.into()).filter(|&dim| test(&self.tiles[dim])).collect()
    }

    pub(crate) fn resident_dim(&self) -> Option<usize> {
        self.tiles().iter().position(|tile| matches!(tile.cover, Cover::Resident(_)))
    }

    pub(crate) fn overlapped_dim(&self) -> Option<usize> {
        self.tiles().iter().position(|tile| tile.overlap > 0)
    }

    pub(crate) fn relay_dim(&self) -> Option<usize> {
        self.tiles().iter().position(|tile| tile.relay > 0)
    }

    /// The dims in the order that neighbouring blocks step along them. Blocks that meet are neighbours.
    pub(crate) fn block_order(&self) -> impl Iterator<Item = usize> {
        let (shared, first) = (self.dims_where(Tile::is_shared), self.first.map(usize::from));
        let spread = self.dims_where(Tile::is_spread);
        let first: Dims = first.into_iter().collect::<Dims>() & spread;
        shared.iter().chain(first.iter()).chain((spread - first).iter())
    }
}
