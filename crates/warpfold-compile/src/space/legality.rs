//! The one judge of whether a schedule gives the right answer for a problem and can be launched.

use std::rc::Rc;

use smallvec::SmallVec;
use warpfold_ir::graph::Graph;
use warpfold_ir::kernel::{MAILBOX_BYTES, WARP};
use warpfold_ir::target::Target;

use super::rblock::MAX_LOOPED_RBLOCK;
use super::{
    Access, Count, Cover, Digit, Dims, Exchange, Geometry, Kind, Ladder, MAX_DIMS, Nest, Network, PerDim,
    Prefetch, Problem, Ring, Schedule, TICKET_BYTES, Table, Team, Tile, Width, Window, window,
};
use crate::options::Force;

/// The elements of one value that a thread may have unrolled. Past this, compiling takes too long to be of use.
const MAX_UNROLLED: u32 = 512;
pub(super) const MAX_VECTOR: u32 = 32;
const MAX_BLOCKS_PER_SM: u32 = 1024;
pub(crate) const MAX_BUFFERS: u8 = 4;
/// With fewer lanes than this, a peeled row's ends would take longer than its interior.
const LEAST_PEELED_LANES: u32 = 8;

/// The rule that a schedule breaks.
pub(crate) type Reason = &'static str;

/// A legal schedule, and what follows from it.
#[derive(Clone)]
pub(crate) struct Mapping {
    pub schedule: Schedule,
    pub nest: Rc<Nest>,
    pub looped: Dims,
    /// The dims whose lanes must combine through shared memory even within a warp.
    pub unshuffled: Dims,
    /// Those along which each thread's elements are consecutive.
    pub blocked: Dims,
    /// The scanned dim that blocks share, each looking back at those before it.
    pub chained: Option<usize>,
    pub threads: u32,
    pub cluster: u32,
    /// The distance between the indices of threads that are neighbours along each dim.
    strides: PerDim<u32>,
    /// A thread's vectors in one tile, less those proved to lie past the dim.
    pub repeats: PerDim<u32>,
    /// A thread's single elements at the ends of a peeled row, and the elements added to each end so that a shifted
    /// load stays inside the row.
    pub edges: u32,
    pub margin: u32,
    /// A thread's elements in one tile.
    positions: PerDim<u32>,
    /// For each access.
    pub widths: SmallVec<[Width; 8]>,
    pub windows: SmallVec<[Window; 4]>,
    pub rings: SmallVec<[Ring; 1]>,
    pub tables: Vec<Table>,
    /// The shared memory for mailboxes, exchanges, rings and tables.
    pub exchange_bytes: i64,
    /// All the shared memory, at the greatest lengths.
    pub most_shared_bytes: i64,
}

impl Mapping {
    pub fn digit(&self, dim: usize) -> Digit {
        Digit { stride: self.strides[dim], count: self.schedule.tiles[dim].lanes }
    }

    /// The dim along which blocks take tickets, and pass states to each other through scratch memory.
    pub fn board_dim(&self) -> Option<usize> {
        self.schedule.relay_dim().or(self.chained)
    }

    /// A thread's elements of a value with these dims.
    pub fn elements(&self, dims: Dims) -> u32 {
        dims.iter().fold(1, |all, dim| all.saturating_mul(self.positions[dim]))
    }

    /// The positions from one lane's elements along a dim to the next lane's.
    pub fn pitch(&self, dim: usize) -> u32 {
        if self.schedule.is_blocked && self.blocked.contains(dim) {
            self.positions[dim]
        } else {
            self.schedule.tiles[dim].vector
        }
    }

    pub fn window_of(&self, access: usize) -> Option<usize> {
        self.windows.iter().position(|window| window.access == access)
    }

    pub fn shared_bytes(&self, problem: &Problem, geometry: &Geometry<i64>) -> i64 {
        self.windows
            .iter()
            .fold(self.exchange_bytes, |all, window| all.plus(&window.bytes(problem, self, geometry)))
    }

    /// The schedule without the choices that make no difference to it.
    pub fn plainest(&self, problem: &Problem) -> Schedule {
        let mut schedule = self.schedule;
        let mut staged = self.windows.iter().map(|it| &problem.accesses[it.access]);
        schedule.staging.loads = staged.clone().any(|it| it.is_large && !it.is_store());
        schedule.staging.stores = staged.clone().any(Access::is_store) || !self.rings.is_empty();
        schedule.staging.partners = staged.any(|it| it.is_partner);
        // With no buffers, an operand that cannot be copied trip by trip would be copied whole.
        let is_left_out =
            |(access, it): (usize, &Access)| schedule.staging.takes(it) && self.window_of(access).is_none();
        let least = schedule.staging.buffers.min(problem.accesses.iter().enumerate().any(is_left_out).into());
        schedule.staging.buffers = self
            .windows
            .iter()
            .filter(|it| it.trip.is_some())
            .map(|it| it.buffers as u8)
            .fold(least, u8::max);
        let teams = || self.nest.meetings.iter().map(|meeting| Team::of(self, meeting.fold));
        let has_steps = |team: Team| {
            if schedule.exchange == Exchange::Dealt {
                team.needs_exchange()
            } else {
                team.steps(schedule.exchange).count() > 1
            }
        };
        if !teams().any(has_steps) {
            schedule.exchange = Exchange::Direct;
        }
        schedule.copies = self.tables.iter().map(|table| table.copies as u8).max().unwrap_or(1);
        schedule.has_tail &= !self.looped.is_empty();
        schedule.is_blocked &= self.blocked.iter().any(|dim| self.repeats[dim] > 1);
        schedule.first = schedule
            .first
            .filter(|_| !schedule.block_order().eq(Schedule { first: None, ..schedule }.block_order()));
        schedule.order[..schedule.count.into()]
            .sort_by_key(|&dim| Some(dim).filter(|&dim| self.schedule.tiles[usize::from(dim)].lanes == 1));
        schedule
    }
}

impl Problem {
    /// Gives the first rule that the schedule breaks. Its dims must be the problem's, in the same order.
    pub fn map(&self, schedule: &Schedule) -> Result<Mapping, Reason> {
        self.check_tiles(schedule)?;
        self.check_overlapping_tiles(schedule)?;
        let (strides, threads) = self.lanes(schedule)?;
        let most = Geometry::of(self, schedule, |dim| self.dims[dim].most);
        let mut repeats = [1; MAX_DIMS];
        for (dim, tile) in schedule.tiles().iter().enumerate() {
            require!(
                tile.cover != Cover::Whole || most.shares[dim] <= tile.extent().into(),
                "one tile is not proved to cover its dim"
            );
            repeats[dim] = most.shares[dim]
                .min(self.dims[dim].most)
                .ceil_over(&tile.round().into())
                .clamp(1, tile.repeat.into()) as u32;
        }
        let mut mapping = Mapping {
            schedule: *schedule,
            nest: self.nest(schedule).ok_or("its loops cannot be nested")?,
            looped: schedule.dims_where(Tile::is_looped),
            unshuffled: self.fixed.iter().filter(|it| !it.is_innermost).map(|it| it.dim).collect(),
            blocked: self
                .all_dims()
                .iter()
                .filter(|&dim| {
                    self.dims[dim].is_ordered || (schedule.is_blocked && self.dims[dim].is_scanned())
                })
                .collect(),
            chained: self
                .all_dims()
                .iter()
                .find(|&dim| self.dims[dim].is_scanned() && schedule.tiles[dim].is_spread()),
            threads,
            cluster: schedule.tiles().iter().map(|tile| tile.cluster).product(),
            strides,
            repeats,
            edges: 0,
            margin: 0,
            positions: std::array::from_fn(|dim| schedule.tiles[dim].vector * repeats[dim]),
            widths: self.accesses.iter().map(|access| access.width(self, schedule)).collect(),
            windows: SmallVec::new(),
            rings: SmallVec::new(),
            tables: Vec::new(),
            exchange_bytes: 0,
            most_shared_bytes: 0,
        };
        self.check_peel(&mut mapping)?;
        let mut values = self
            .folds
            .iter()
            .flat_map(|(_, it)| [it.folded | it.kept, it.results()])
            .chain(self.accesses.iter().map(|it| it.dims));
        require!(
            values.all(|dims| mapping.elements(dims) <= MAX_UNROLLED),
            "a thread would unroll too many elements"
        );
        require!(
            self.fixed.iter().all(|order| order.is_kept_by(self, &mapping)),
            "it changes an order of combining that is fixed"
        );
        self.check_options(schedule)?;
        self.check_relay(&mapping)?;
        self.check_scans(&mapping)?;
        self.check_networks(&mapping)?;
        self.check_contractions(&mapping)?;
        mapping.exchange_bytes = self.exchange_bytes(&mapping)?;
        self.add_rings(&mut mapping);
        self.add_tables(&mut mapping)?;
        mapping.windows = window::windows(self, &mapping);
        self.check_overlapping_windows(&mapping)?;
        self.check_endless_loops(&mapping)?;
        let has_trips = mapping.windows.iter().any(|window| window.trip.is_some());
        require!(!(schedule.has_tail && has_trips), "a loop with a tail cannot copy each trip");
        mapping.most_shared_bytes = mapping.shared_bytes(self, &most);
        require!(
            mapping.most_shared_bytes <= self.setting().target.max_shared_bytes.into(),
            "it may need too much shared memory"
        );
        let resident = u32::from(schedule.resident);
        require!(
            resident <= Target::MAX_RESIDENT_BLOCKS
                && resident * threads <= self.setting().target.threads_per_sm,
            "an SM cannot hold so many blocks"
        );
        Ok(mapping)
    }

    fn check_tiles(&self, schedule: &Schedule) -> Result<(), Reason> {
        let max_cluster = self.setting().target.max_cluster;
        for (number, (tile, dim)) in schedule.tiles().iter().zip(&self.dims).enumerate() {
            require!((1..=Target::MAX_THREADS).contains(&tile.lanes), "a dim cannot have so many lanes");
            require!(
                (1..=MAX_VECTOR).contains(&tile.vector) && (1..=MAX_UNROLLED).contains(&tile.repeat),
                "a thread would unroll too many elements"
            );
            require!(
                dim.is_multiple_of(tile.vector)
                    || (self.peeled_dim(schedule) == Some(number) && !dim.is_scanned()),
                "a vector is not proved to divide its dim"
            );
            require!(
                dim.can_spread || !tile.is_spread(),
                "blocks that do not meet cannot share a dim that the launch finishes reducing"
            );
            require!(
                dim.can_loop || !tile.is_looped(),
                "what is overwritten must be read first, so with no loop"
            );
            require!(!dim.axes.is_empty() || !tile.is_looped(), "there is nothing to loop along");
            require!(
                !dim.is_folded || tile.cover != Cover::Loop || tile.extent() <= MAX_LOOPED_RBLOCK,
                "RBLOCK cannot pass 32768"
            );
            require!(
                tile.cluster.is_power_of_two() && tile.cluster <= max_cluster,
                "the GPU has no such cluster"
            );
            require!(tile.cluster == 1 || dim.is_folded, "a cluster needs a reduction to share");
            require!(
                !matches!(tile.cover, Cover::Resident(blocks) if !(1..=MAX_BLOCKS_PER_SM).contains(&blocks)),
                "an SM cannot have so many blocks"
            );
        }
        require!(schedule.dims_where(|tile| tile.cluster > 1).len() <= 1, "a cluster shares one dim");
        require!(
            schedule.dims_where(|tile| matches!(tile.cover, Cover::Resident(_))).len() <= 1,
            "blocks take turns along one dim"
        );
        require!(
            self.analysis.region.split.is_none() || !self.parted_dims(schedule).is_empty(),
            "a split needs blocks to share its reduction"
        );
        require!(schedule.staging.buffers <= MAX_BUFFERS, "it has too many buffers");
        let is_ahead_in_loop = schedule.prefetch == Prefetch::Ahead && schedule.resident_dim().is_some();
        require!(
            !(is_ahead_in_loop && (schedule.has_tail || schedule.is_peeled)),
            "a loop that is split cannot ask for its next trip"
        );
        Ok(())
    }

    /// Each dim's lanes lie beyond those of the earlier dims that it meets.
    pub(super) fn spans(&self, schedule: &Schedule) -> PerDim<u32> {
        let (mut spans, mut placed) = ([1u32; MAX_DIMS], Dims::NONE);
        for dim in schedule.lane_order().filter(|&dim| schedule.tiles[dim].lanes > 1) {
            let stride = (self.dims[dim].meets & placed).iter().map(|inner| spans[inner]).max().unwrap_or(1);
            (spans[dim], placed) = (stride.saturating_mul(schedule.tiles[dim].lanes), placed | Dims::of(dim));
        }
        spans
    }

    fn lanes(&self, schedule: &Schedule) -> Result<(PerDim<u32>, u32), Reason> {
        let spans = self.spans(schedule);
        let threads = spans.into_iter().max().unwrap_or(1);
        require!(
            threads <= Target::MAX_THREADS && threads.is_multiple_of(WARP),
            "a block must be whole warps, and at most 1024 threads"
        );
        let strides: PerDim<u32> = std::array::from_fn(|dim| spans[dim] / schedule.tiles[dim].lanes);
        for (dim, it) in self.dims.iter().enumerate() {
            let is_apart = |other: usize| {
                strides[dim].is_multiple_of(spans[other]) || strides[other].is_multiple_of(spans[dim])
            };
            require!(
                threads.is_multiple_of(spans[dim]) && it.meets.iter().all(is_apart),
                "its lanes do not divide the block evenly"
            );
        }
        Ok((strides, threads))
    }

    fn check_peel(&self, mapping: &mut Mapping) -> Result<(), Reason> {
        let schedule = &mapping.schedule;
        if !schedule.is_peeled {
            return Ok(());
        }
        let peel = self.peel.as_ref().ok_or("no operand is both contiguous and misaligned")?;
        let tile = schedule.tiles[peel.dim];
        require!(
            tile.vector.is_power_of_two() && (2..=Graph::PHASE_BYTES).contains(&tile.vector),
            "a peeled row needs vectors of a power of two"
        );
        require!(tile.lanes >= LEAST_PEELED_LANES, "a row's ends need at least 8 lanes");
        require!(
            !self.dims[peel.dim].is_ordered,
            "peeling reorders the elements of a monoid that does not commute"
        );
        require!(
            mapping.elements(peel.shifting) == 1 && !peel.shifting.intersects(mapping.looped),
            "each row has its own ends, so a thread takes one"
        );
        let kept = self.folds.iter().map(|(_, fold)| fold.kept);
        let mut results = kept.chain(self.accesses.iter().filter(|it| it.is_store()).map(|it| it.dims));
        require!(
            results.all(|dims| !dims.contains(peel.dim) || dims.includes(peel.shifting)),
            "peeling moves a thread to other columns in each row"
        );
        // Rows of one block may have different numbers of trips.
        require!(
            peel.shifting.iter().all(|dim| schedule.tiles[dim].lanes == 1)
                || mapping.nest.meetings.iter().all(|it| !it.open.contains(peel.dim)),
            "a peeled loop cannot have a reduction inside"
        );
        mapping.margin = if mapping.widths.iter().any(|width| width.is_shifted) { tile.vector } else { 0 };
        mapping.edges = (2 * (tile.vector - 1 + mapping.margin)).div_ceil(tile.lanes);
        mapping.positions[peel.dim] += if tile.is_looped() { 0 } else { mapping.edges };
        Ok(())
    }

    fn check_options(&self, schedule: &Schedule) -> Result<(), Reason> {
        let is_held =
            |dim: usize| schedule.tiles[dim].cover == Cover::Whole && schedule.tiles[dim].cluster == 1;
        let Some(force) = self.setting().options.force else { return Ok(()) };
        // Neither a sort nor a table can be looped, and the ranks always are.
        let of_ranks = self.dims_of_ranks();
        let is_free =
            |dim: usize| !(self.dims[dim].is_sorted || self.dims[dim].is_binned || of_ranks.contains(dim));
        let mut held = self
            .folds
            .iter()
            .filter(|(_, it)| it.folded.iter().all(is_free))
            .map(|(_, fold)| fold.folded.iter().all(is_held));
        match force {
            Force::Persistent => require!(
                held.all(|is_held| is_held) && self.analysis.region.split.is_none(),
                "persistent is forced"
            ),
            Force::Looped => require!(held.all(|is_held| !is_held), "looped is forced"),
        }
        Ok(())
    }

    /// An exchange in a loop has two sets of memory and mailboxes, used in turn: no thread can reach the write after next
    /// until all have passed the barrier between. Deeper in, it has a barrier of its own. A relay has a set for each pass.
    fn exchange_bytes(&self, mapping: &Mapping) -> Result<i64, Reason> {
        let (schedule, is_relay) = (&mapping.schedule, mapping.schedule.relay_dim().is_some());
        let (mut mailboxes, mut bytes) = (0, if mapping.board_dim().is_some() { TICKET_BYTES } else { 0 });
        for meeting in &mapping.nest.meetings {
            let team = Team::of(mapping, meeting.fold);
            let is_alone = meeting.kind == Kind::Total && team.in_warp() == 1 && !team.needs_exchange();
            require!(
                !schedule.has_tail || meeting.open.is_empty() || is_alone,
                "threads cannot meet inside a loop with a tail"
            );
            if meeting.kind == Kind::Sort {
                bytes += Network::of(mapping, meeting.fold).bytes(meeting.words);
                continue;
            }
            if meeting.kind == Kind::Scan {
                let sets = if meeting.open.len() == 1 { 2 } else { 1 };
                bytes += sets * Ladder::of(mapping, meeting.fold).bytes(meeting.words);
                continue;
            }
            if !team.needs_exchange() {
                continue;
            }
            let is_peeled = self.peeled_dim(schedule).is_some_and(|dim| meeting.open.contains(dim));
            require!(!is_peeled, "a peeled loop cannot have an exchange inside");
            require!(
                team.blocks == 1 || meeting.open.len() <= 1,
                "a cluster cannot exchange inside two loops"
            );
            let sets = if meeting.open.len() == 1 || is_relay { 2 } else { 1 };
            mailboxes += if team.blocks > 1 { sets } else { 0 };
            bytes += sets * team.exchange_bytes(schedule.exchange, meeting.words);
        }
        Ok((mailboxes * i64::from(MAILBOX_BYTES) + bytes).rounded_up(Graph::PHASE_BYTES.into()))
    }
}
