//! The launches that carry out one variant of a graph. All sizes are in the graph's call symbols.

use serde::{Deserialize, Serialize};
use warpfold_size::Size;

use crate::graph::{ScalarId, TensorId};
use crate::kernel::Kernel;

/// Launches to run in order on one stream.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The launches.
    pub launches: Vec<Launch>,
    /// The bytes of each scratch buffer. Each starts 16-byte aligned, and is written before it is read.
    pub scratch: Vec<Size>,
    /// The collectives among the launches, in order.
    pub exchanges: Vec<Exchange>,
}

/// Gathers one scratch buffer of every rank into another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// How many launches come first.
    pub before: usize,
    /// The buffer that is sent.
    pub sent: usize,
    /// The buffer that is filled.
    pub received: usize,
    /// What each rank sends.
    pub bytes: Size,
}

/// A kernel, and how to launch it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The code.
    pub kernel: Kernel,
    /// What depends on the call.
    pub dispatch: Dispatch,
    /// The number of its schedule. A launch that only readies memory for the next has that one's.
    pub step: usize,
}

/// How a call's symbols and arguments become a launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    /// The blocks of the grid: a multiple of the cluster size. With none, nothing is launched.
    pub blocks: Size,
    /// The shared memory of a block.
    pub shared_bytes: Size,
    /// What `shared_bytes` is proved not to pass.
    pub max_shared_bytes: u32,
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument>,
}

/// Where a kernel's parameter comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Argument {
    /// The address of a tensor argument's element at index zero.
    Tensor(TensorId),
    /// The address of a scratch buffer, by its position in the plan.
    Scratch(usize),
    /// The address so many bytes into such a buffer.
    Within(usize, Size),
    /// A scalar argument, widened. A `Bool` is passed as a `U32`.
    Scalar(ScalarId),
    /// A size, as an `I64`, or as an `I32` where it is proved to fit.
    Size(Size),
}
