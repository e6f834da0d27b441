//! What each generation of GPU can do, from the compute capability tables of the CUDA programming
//! guide and the target notes of the PTX ISA.

use serde::{Deserialize, Serialize};

/// The GPU that a plan is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// The number in its `sm_` name.
    pub arch: u32,
    /// How many SMs it has.
    pub sm_count: u32,
    /// The threads that one SM can hold.
    pub threads_per_sm: u32,
    /// The most shared memory that one block can ask for.
    pub max_shared_bytes: u32,
    /// The most blocks in a cluster, or 1 where there are no clusters.
    pub max_cluster: u32,
    /// Whether it converts to and from fp8 in hardware.
    pub has_fp8: bool,
}

const fn row(arch: u32, sm_count: u32, threads_per_sm: u32, shared_kib: u32, max_cluster: u32) -> Target {
    Target {
        arch,
        sm_count,
        threads_per_sm,
        max_shared_bytes: shared_kib * 1024,
        max_cluster,
        has_fp8: arch >= 89,
    }
}

impl Target {
    /// The most threads in a block.
    pub const MAX_THREADS: u32 = 1024;
    /// The most blocks in a grid.
    pub const MAX_BLOCKS: i64 = i32::MAX as i64;
    /// The blocks that one SM of any generation can hold.
    pub const MAX_RESIDENT_BLOCKS: u32 = 16;
    /// The 32-bit registers of one SM.
    pub const REGISTERS_PER_SM: u32 = 65536;
    /// The most registers of one thread.
    pub const MAX_REGISTERS: u32 = 255;

    /// The H100 SXM.
    pub const H100: Target = row(90, 132, 2048, 227, 16);

    /// The generations, oldest first, with the SM counts of the T4, A100, A10, L40S, H100, B200 and RTX 5090.
    pub const ALL: [Target; 7] = [
        row(75, 40, 1024, 64, 1),
        row(80, 108, 2048, 163, 1),
        row(86, 72, 1536, 99, 1),
        row(89, 142, 1536, 99, 1),
        Target::H100,
        row(100, 148, 2048, 227, 16),
        row(120, 170, 1536, 99, 8),
    ];

    /// The newest generation whose PTX a GPU of this `sm_` number runs, if it is not too old.
    pub fn nearest(arch: u32) -> Option<Target> {
        Target::ALL.into_iter().rfind(|target| target.arch <= arch)
    }

    /// What is left of it under the driver of a CUDA version, given as major and minor. The exchanges of a
    /// cluster, and fp8 on sm_89, need PTX 8.1, which came with CUDA 12.1.
    pub fn under_driver(self, version: (i32, i32)) -> Target {
        if version >= (12, 1) { self } else { Target { max_cluster: 1, has_fp8: self.arch >= 90, ..self } }
    }

    /// The blocks that one SM can hold.
    pub fn blocks_per_sm(&self) -> u32 {
        match self.arch {
            75 | 86 => Target::MAX_RESIDENT_BLOCKS,
            89 | 120 => 24,
            _ => 32,
        }
    }

    /// Whether it has `cp.async`.
    pub fn has_async_copy(&self) -> bool {
        self.arch >= 80
    }

    /// Whether it has `min.NaN` and `max.NaN`, on f32 and on pairs of halves.
    pub fn has_packed_extrema(&self) -> bool {
        self.arch >= 80
    }

    /// Whether one instruction adds two integers and takes an extremum.
    pub fn has_fused_extrema(&self) -> bool {
        matches!(self.arch, 90 | 100)
    }

    /// Whether it converts to bf16 in hardware.
    pub fn has_bf16(&self) -> bool {
        self.arch >= 80
    }

    /// Whether f64 runs at half the rate of f32.
    pub fn has_quick_f64(&self) -> bool {
        matches!(self.arch, 80 | 90 | 100)
    }

    /// Whether its `mma.sync` keeps two bits past an f32's while it adds. With Ampere's one, a short sum could leave its bound.
    pub fn has_close_mma(&self) -> bool {
        self.arch >= 90
    }

    /// Whether it has programmatic dependent launch.
    pub fn has_launch_overlap(&self) -> bool {
        self.arch >= 90
    }

    /// Whether its assembler may spill to fit one more block on an SM, unless it is told how many must fit.
    pub fn spills_for_occupancy(&self) -> bool {
        self.arch >= 100
    }
}
