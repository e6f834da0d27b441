//! Runs a cluster: its blocks from wait to wait, and their warps from meeting to meeting.

use std::mem;

use warpfold_ir::kernel::WARP;

use crate::bus::{Bus, Shared};
use crate::error::{Fault, FaultKind};
use crate::program::{Meeting, Program};
use crate::race::{Phase, Stamp};
use crate::region::Region;
use crate::warp::{Seat, Warp};

pub struct Cluster {
    blocks: Vec<Block>,
    /// The bus has these two during the cluster's turn.
    shared: Vec<Shared>,
    peers_started: bool,
}

/// How far a block has come since its cluster last met.
#[derive(Clone, Copy)]
enum Progress {
    Running,
    /// For the cluster, with its first thread's place.
    Waiting(Stamp),
    Ended,
}

impl Cluster {
    pub fn new(program: &Program, index: u32, shared_bytes: u32) -> Cluster {
        let blocks = (0..program.kernel.cluster).map(|rank| Block::new(program, rank)).collect();
        let mut cluster = Cluster { blocks, shared: Vec::new(), peers_started: false };
        cluster.restart(program, index, shared_bytes);
        cluster
    }

    /// Becomes another cluster of the grid.
    pub fn restart(&mut self, program: &Program, index: u32, shared_bytes: u32) {
        let fresh = |_| Shared {
            region: Region::new(shared_bytes.into()),
            last_peer_store: None,
            mailboxes: Vec::new(),
        };
        (self.shared, self.peers_started) = (self.blocks.iter().map(fresh).collect(), false);
        for (number, block) in (index * program.kernel.cluster..).zip(&mut self.blocks) {
            block.phase = Phase { block: number, cluster: index, ..Phase::default() };
            (block.arrival, block.progress) = (None, Progress::Running);
            block.warps.iter_mut().for_each(|warp| warp.restart(program.awaits_previous));
        }
    }

    /// Runs until others may go first, and says whether it has ended.
    pub fn take_turn(&mut self, bus: &mut Bus) -> Result<bool, Box<Fault>> {
        (bus.shared, bus.peers_started) = (mem::take(&mut self.shared), self.peers_started);
        let has_ended = self.run(bus);
        (self.shared, self.peers_started) = (mem::take(&mut bus.shared), bus.peers_started);
        has_ended
    }

    fn run(&mut self, bus: &mut Bus) -> Result<bool, Box<Fault>> {
        loop {
            for block in self.blocks.iter_mut().filter(|block| matches!(block.progress, Progress::Running)) {
                block.progress = block.run(bus)?;
            }
            let mut progress = self.blocks.iter().map(|block| block.progress);
            if progress.clone().any(|it| matches!(it, Progress::Running)) {
                return Ok(false);
            }
            let waiter =
                progress.clone().find_map(|it| if let Progress::Waiting(at) = it { Some(at) } else { None });
            match waiter {
                None => return self.end(bus).map(|()| true),
                Some(waiter) if progress.any(|it| matches!(it, Progress::Ended)) => {
                    return Err(bus.fault(waiter, FaultKind::DivergentBarrier));
                }
                Some(_) => self.meet(bus),
            }
        }
    }

    fn meet(&mut self, bus: &mut Bus) {
        if self.blocks.iter().all(|block| block.arrival == Some(true)) {
            self.blocks.iter_mut().for_each(|block| block.phase.acquired = block.phase.arrivals);
            let first = self.blocks[0].phase.block;
            bus.history.signals.meet(first..first + self.blocks.len() as u32);
        }
        self.blocks.iter_mut().for_each(|block| (block.arrival, block.progress) = (None, Progress::Running));
        bus.peers_started = true;
    }

    fn end(&self, bus: &mut Bus) -> Result<(), Box<Fault>> {
        for (block, shared) in self.blocks.iter().zip(&bus.shared) {
            let outlives =
                |store: &Stamp| bus.history.phases[store.phase as usize].arrivals < block.phase.acquired;
            if let Some(store) = shared.last_peer_store.filter(|store| !outlives(store)) {
                return Err(bus.fault(store, FaultKind::PeerMayHaveEnded { rank: block.rank }));
            }
            bus.history.signals.forget(block.phase.block);
        }
        Ok(())
    }
}

struct Block {
    rank: i32,
    warps: Vec<Warp>,
    phase: Phase,
    /// Whether its arrival released memory, if it has arrived and not yet waited.
    arrival: Option<bool>,
    progress: Progress,
}

impl Block {
    fn new(program: &Program, rank: u32) -> Block {
        let warps =
            (0..program.kernel.threads / WARP).map(|index| Warp::new(index as usize, program.registers));
        Block {
            rank: rank as i32,
            warps: warps.collect(),
            phase: Phase::default(),
            arrival: None,
            progress: Progress::Running,
        }
    }

    fn run(&mut self, bus: &mut Bus) -> Result<Progress, Box<Fault>> {
        loop {
            let phase = u32::try_from(bus.history.phases.len()).expect("2^32 phases would not fit in memory");
            let seat = Seat { block: self.phase.block, rank: self.rank, phase };
            bus.history.phases.push(self.phase);
            let mut meeting = Some(Meeting::Exit);
            for warp in &mut self.warps {
                meeting = meeting.and(warp.run(bus, seat)?);
            }
            let Some(meeting) = meeting else { return Ok(Progress::Running) };
            // The exit is the last step, so the earliest stop is a barrier wherever the stops differ.
            let here =
                self.warps.iter().min_by_key(|warp| warp.step).expect("a block has warps").stamp(seat, 0);
            if self.warps.iter().any(|warp| warp.step != here.step as usize) {
                return Err(bus.fault(here, FaultKind::DivergentBarrier));
            }
            self.warps.iter_mut().for_each(|warp| warp.step += 1);
            match (meeting, self.arrival) {
                (Meeting::Exit, _) => return Ok(Progress::Ended),
                (Meeting::Barrier, _) => {
                    self.phase.barriers += 1;
                    bus.history.signals.meet(seat.block..seat.block + 1);
                }
                (Meeting::Arrive { release }, None) => {
                    self.phase.arrivals += 1;
                    self.arrival = Some(release);
                }
                (Meeting::Wait, Some(_)) => return Ok(Progress::Waiting(here)),
                _ => return Err(bus.fault(here, FaultKind::UnpairedClusterBarrier)),
            }
        }
    }
}
