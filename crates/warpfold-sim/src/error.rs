//! What the simulator reports.

use std::fmt;

/// A request for memory failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum MemoryError {
    #[error("the simulator has no room for {bytes} more bytes")]
    OutOfMemory { bytes: u64 },
    #[error("the {bytes} bytes at {address:#x} lie in no allocation")]
    Unallocated { address: u64, bytes: u64 },
}

/// A launch was refused, or went wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum LaunchError {
    #[error("kernel {kernel} cannot run a grid of {blocks} blocks in clusters of {cluster}")]
    Grid { kernel: String, blocks: u32, cluster: u32 },
    #[error("kernel {kernel} asks for {bytes} bytes of shared memory, and may have {limit}")]
    SharedMemory { kernel: String, bytes: u32, limit: u32 },
    #[error("kernel {kernel} takes {expected} arguments, not {got}")]
    Arguments { kernel: String, got: usize, expected: usize },
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// A thread broke a rule of the kernel IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("kernel {kernel}, {site}: {kind}")]
pub struct Fault {
    /// The kernel's name.
    pub kernel: String,
    /// Who did it.
    pub site: Site,
    /// Which rule.
    pub kind: FaultKind,
}

/// One thread at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Site {
    pub block: u32,
    pub thread: u32,
    /// Its position in the kernel, from zero, counting each loop and then its body.
    pub position: usize,
    pub instruction: String,
}

/// Where an access was aimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Place {
    Global { address: u64 },
    Shared { rank: i32, offset: i32 },
}

/// The rules that a thread can break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum FaultKind {
    #[error("a race at {place}: nothing orders this with {other}")]
    Race { place: Place, other: Site },
    #[error("a stray access of {bytes} bytes at {place}")]
    Stray { place: Place, bytes: u32 },
    #[error("a misaligned access of {bytes} bytes at {place}")]
    Misaligned { place: Place, bytes: u32 },
    #[error("an uninitialised read at {place}")]
    Uninitialised { place: Place },
    #[error("{place} is touched while a copy that uses it has not been awaited")]
    CopyInFlight { place: Place },
    #[error("a divergent barrier: other threads that must reach it do not")]
    DivergentBarrier,
    #[error("a divergent shuffle: part of the warp does not reach it")]
    DivergentShuffle,
    #[error("the cluster's arrivals and waits do not alternate")]
    UnpairedClusterBarrier,
    #[error("a store to the block of rank {rank}, which is not known to have started")]
    PeerNotStarted { rank: i32 },
    #[error("a store to the block of rank {rank}, which may have ended")]
    PeerMayHaveEnded { rank: i32 },
    #[error("mailbox {mailbox} of rank {rank} is not open, or its count or parity is not what is waited for")]
    Mailbox { rank: i32, mailbox: u64 },
    #[error("a global access before the previous launch is awaited")]
    BeforeAwaitPrevious,
    #[error("a deadlock: every block that is resident waits, and nothing changes")]
    Deadlock,
    #[error("a loop's step is not positive, or its index overflows")]
    RunawayLoop,
    #[error("the launch touches more memory than the simulator may hold")]
    OutOfMemory,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Site { block, thread, position, instruction } = self;
        write!(f, "block {block}, thread {thread}, instruction {position} `{instruction}`")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Global { address } => write!(f, "global address {address:#x}"),
            Place::Shared { rank, offset } => write!(f, "shared byte {offset} of rank {rank}"),
        }
    }
}
