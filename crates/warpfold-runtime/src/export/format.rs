//! Version 1 of the export file. Every later release must read it, so it shares no type with the compiler, and nothing here may
//! change: a new need takes a new version.
//!
//! The file is [`MAGIC`], the version as a little-endian `u32`, the XXH3-128 of the rest, and a [`File`] in postcard's encoding.

use serde::{Deserialize, Serialize};

pub const MAGIC: &[u8; 16] = b"warpfold export\n";
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct File {
    pub name: String,
    /// Of the program and its options, which all ranks must share.
    pub fingerprint: u64,
    /// Symbols number these first, and then each tensor's phase and strides.
    pub lengths: Vec<String>,
    /// Each with the reason to give when a call breaks it.
    pub requirements: Vec<(Test, String)>,
    pub axes: Vec<(String, Sum)>,
    /// The sets of axes that values vary along.
    pub domains: Vec<Vec<u32>>,
    pub tensors: Vec<Tensor>,
    /// Each one's name and dtype.
    pub scalars: Vec<(String, String)>,
    pub sharding: Option<Sharding>,
    /// What the images are written in.
    pub language: String,
    pub gpus: Vec<Gpu>,
    /// Each is compressed with DEFLATE.
    pub images: Vec<Vec<u8>>,
}

/// Terms, each a coefficient times some factors.
#[derive(Serialize, Deserialize)]
pub struct Sum(pub Vec<(i128, Vec<Factor>)>);

#[derive(Serialize, Deserialize)]
pub enum Factor {
    Symbol(u32),
    FloorDiv(Sum, Sum),
    Mod(Sum, Sum),
    Min(Sum, Sum),
    Max(Sum, Sum),
}

#[derive(Serialize, Deserialize)]
pub enum Test {
    AtLeast(Sum, i64),
    AtMost(Sum, i64),
    Exactly(Sum, i64),
    MultipleOf(Sum, i64),
}

#[derive(Serialize, Deserialize)]
pub struct Tensor {
    pub name: String,
    pub dtype: String,
    pub role: Role,
    pub storage: Storage,
    /// Each one's name, length and axes.
    pub dims: Vec<(String, Sum, Vec<u32>)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Role {
    Input,
    Output,
    InOut,
}

/// A list has pages of 2048 elements, and a table with 16 bytes for each.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Storage {
    Strided,
    Paged { live: u32, starts: u32 },
    OfList,
}

/// The axis, and then symbols.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sharding {
    pub axis: u32,
    pub ranks: u32,
    pub rank: u32,
    /// The part's length, its offset and the whole length.
    pub part: Option<[u32; 3]>,
}

#[derive(Serialize, Deserialize)]
pub struct Gpu {
    pub arch: u32,
    pub sm_count: u32,
    pub threads_per_sm: u32,
    pub max_shared_bytes: u32,
    pub max_cluster: u32,
    pub has_fp8: bool,
    /// A call takes the first that suits it. The last suits any.
    pub variants: Vec<Variant>,
}

#[derive(Serialize, Deserialize)]
pub struct Variant {
    pub guards: Vec<Test>,
    /// For each tensor, the stride that each dim of several elements must have.
    pub strides: Vec<Vec<Sum>>,
    pub launches: Vec<Launch>,
    /// The bytes of each buffer.
    pub scratch: Vec<Sum>,
    pub exchanges: Vec<Exchange>,
}

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub image: u32,
    pub entry: String,
    pub threads: u32,
    pub cluster: u32,
    pub max_shared_bytes: u32,
    pub overlaps_previous: bool,
    pub blocks: Sum,
    pub shared_bytes: Sum,
    pub arguments: Vec<Argument>,
}

#[derive(Serialize, Deserialize)]
pub enum Argument {
    Tensor(u32),
    /// A buffer, and a count of bytes into it.
    Scratch(u32, Sum),
    Scalar(u32),
    Size(Sum),
}

/// An all-gather from one buffer to another, before a launch.
#[derive(Serialize, Deserialize)]
pub struct Exchange {
    pub before: u32,
    pub sent: u32,
    pub received: u32,
    pub bytes: Sum,
}
