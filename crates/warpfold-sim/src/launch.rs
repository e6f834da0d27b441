//! Runs a grid: which clusters are resident, and whose turn it is.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use warpfold_ir::kernel::Inst;
use warpfold_ir::target::Target;

use crate::bus::Bus;
use crate::cluster::Cluster;
use crate::error::{Fault, LaunchError};
use crate::memory::Memory;
use crate::program::Program;

/// The most clusters that are resident at once. So few make a block that waits for a later one deadlock.
const MOST_RESIDENT: usize = 4;

impl Program {
    /// Runs a grid, up to its first fault. Each argument is a parameter's bits, in the low end. The order of its
    /// blocks is seeded by how many launches the memory has seen.
    pub fn launch(
        &self,
        memory: &mut Memory,
        blocks: u32,
        shared_bytes: u32,
        arguments: &[u64],
    ) -> Result<(), LaunchError> {
        let (kernel, cluster) = (self.kernel.name.clone(), self.kernel.cluster);
        if !(1..=Target::MAX_BLOCKS).contains(&blocks.into()) || !blocks.is_multiple_of(cluster) {
            return Err(LaunchError::Grid { kernel, blocks, cluster });
        }
        if shared_bytes > self.max_shared_bytes {
            return Err(LaunchError::SharedMemory {
                kernel,
                bytes: shared_bytes,
                limit: self.max_shared_bytes,
            });
        }
        if arguments.len() != self.kernel.parameters.len() {
            return Err(LaunchError::Arguments {
                kernel,
                got: arguments.len(),
                expected: self.kernel.parameters.len(),
            });
        }
        let mut rng = SmallRng::seed_from_u64(memory.launches);
        let (shared, history) = Default::default();
        let mut bus = Bus {
            program: self,
            arguments,
            global: memory,
            shared,
            history,
            idle_trips: 0,
            peers_started: false,
        };
        let indices = 0..blocks / cluster;
        let result = if self.kernel.instructions().iter().any(|inst| matches!(inst, Inst::Atomic(_))) {
            let mut indices: Vec<u32> = indices.collect();
            indices.shuffle(&mut rng);
            run(&mut bus, indices.into_iter(), rng.random_range(1..=MOST_RESIDENT), shared_bytes, &mut rng)
        } else {
            run(&mut bus, indices, 1, shared_bytes, &mut rng)
        };
        memory.end_launch();
        Ok(result?)
    }
}

fn run(
    bus: &mut Bus,
    mut waiting: impl Iterator<Item = u32>,
    places: usize,
    shared_bytes: u32,
    rng: &mut SmallRng,
) -> Result<(), Box<Fault>> {
    let mut resident: Vec<Cluster> =
        waiting.by_ref().take(places).map(|index| Cluster::new(bus.program, index, shared_bytes)).collect();
    while !resident.is_empty() {
        let place = rng.random_range(0..resident.len());
        if resident[place].take_turn(bus)? {
            bus.idle_trips = 0;
            match waiting.next() {
                Some(index) => resident[place].restart(bus.program, index, shared_bytes),
                None => drop(resident.swap_remove(place)),
            }
        }
    }
    Ok(())
}
