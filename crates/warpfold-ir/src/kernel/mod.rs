//! What one thread does, with explicit shuffles and barriers and no reduce instruction.
//!
//! Values are assigned once. One that is defined in a nested body is seen only there. Grids and blocks
//! have one dimension, and a warp is 32 consecutive threads.

mod control;
mod print;
mod verify;

use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use self::control::{Carried, Control, Nested};
use crate::scalar::{DType, Op, Scalar, Type};

/// The threads of a warp.
pub const WARP: u32 = 32;
/// The neighbouring lanes that share a row of an [`Mma`].
pub const QUAD: u32 = 4;

crate::handle!(
    /// A register of a kernel.
    Value,
    "v"
);

/// A mailbox counts the bytes that a block has been sent. Number `n` is the `n`th piece of this size in
/// shared memory.
pub const MAILBOX_BYTES: u32 = 8;

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// One entry point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// ASCII letters, digits and underscores, starting with a letter.
    pub name: String,
    /// The parameters' types, none of them `Bool`. A pointer is a `U64`.
    pub parameters: Vec<Type>,
    /// The threads of a block: a multiple of [`WARP`].
    pub threads: u32,
    /// The consecutive blocks that form a cluster, or 1 for no clusters.
    pub cluster: u32,
    /// Asks for few enough registers that this many blocks fit one SM.
    pub resident_blocks: Option<u32>,
    /// Whether f32 [`Op::Math`] takes its precise form.
    pub precise: bool,
    /// The type of each value.
    pub types: PrimaryMap<Value, Type>,
    /// The instructions.
    pub body: Vec<Inst>,
}

/// A value that depends on its operands alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// A literal.
    Constant(Scalar),
    /// A parameter, by position.
    Parameter(usize),
    /// The thread's index in its block, as an `I32`.
    Thread,
    /// The block's index in the grid, as an `I32`. Modulo the cluster size it is the block's rank.
    Block,
    /// An op.
    Apply(Op, Values),
    /// Widens one element of a `U32` word of a packed dtype. Element 0 is in the low bits.
    Unpack(DType, Value, u32),
    /// Rounds widened elements to a packed dtype, and joins them in a `U32` word, the first in the low
    /// bits. Where they are too few to fill it, the rest is zero.
    Pack(DType, Values),
    /// `Op::Min` or `Op::Max` on each half of two words of `F16` or `BF16`, on a target with
    /// [`crate::target::Target::has_packed_extrema`].
    Paired(Op, DType, Value, Value),
    /// Of three `U32`s `low`, `high` and `bits`: the low word of `(high << 32 | low) >> (bits % 32)`.
    FunnelShift(Value, Value, Value),
    /// Of three `U32`s: `a & b ^ c`, in one instruction even where two are constants.
    AndXor(Value, Value, Value),
    /// The exponential of an `F64` of at most [`crate::scalar::MODERATE_EXPONENT`]. Of any other it gives anything.
    ModerateExp(Value),
}

/// Which memory an address is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    /// Device memory. The base is a `U64` pointer.
    Global,
    /// The block's shared memory. The base is an `I32` count of bytes from its 16-byte-aligned start.
    Shared,
}

/// A place in memory: `base + offset` bytes, which is a multiple of the access's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// Which memory.
    pub space: Space,
    /// The part that varies. It may itself lie outside the memory.
    pub base: Value,
    /// The constant part.
    pub offset: i32,
    /// Whether a load or a store asks the caches to evict what it touches first, since it will not be read again soon.
    pub is_streamed: bool,
}

/// Whose word a lane takes in a shuffle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// The lane whose index is its own xor this.
    Xor(u32),
    /// The lane whose index is this `I32`, modulo [`WARP`].
    Lane(Value),
}

/// What an atomic access does to an integer of 32 or 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Gives it.
    Read,
    /// Replaces it, and gives the new value.
    Write(Value),
    /// Combines it with a value by `Add`, `Min`, `Max`, `And`, `Or` or `Xor`, and gives what it was.
    Update(Op, Value),
}

/// An access that does not race with others of its kind. A masked one gives zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Atomic {
    pub result: Value,
    pub action: Action,
    pub at: Address,
    /// Whether the thread goes on to see all that came before a releasing write whose value it reads, or whose
    /// value has only been updated since. Only in global memory.
    pub acquires: bool,
    pub releases: bool,
    pub mask: Option<Value>,
}

/// A warp's product of 16 rows and 8 columns, each of 16 elements of `F16` or `BF16`, on a target with
/// [`crate::target::Target::has_close_mma`]. Each [`QUAD`] gives two rows and a column, a lane four elements of each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Mma {
    /// `F32`s: the quad's first row times the columns of two quads, and then its second. A lane's place in its quad says which two.
    pub sums: [Value; 4],
    pub dtype: DType,
    /// Words of the first row and of the second in turn.
    pub rows: [Value; 4],
    pub column: [Value; 2],
    /// What each sum starts from.
    pub before: [Value; 4],
}

/// One step of a thread.
///
/// An access moves 1, 2, 4, 8 or 16 `bytes` as little-endian `U32` words; under 4 bytes use the low
/// bits of one word, and a load zeroes the rest. Where its `Bool` `mask` is false it touches no
/// memory, whatever its address, and a load gives zeros.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Inst {
    /// Defines a value.
    Let(Value, Expr),
    /// Defines `words` from global or shared memory.
    Load { words: Values, from: Address, bytes: u32, mask: Option<Value> },
    /// Writes `words`.
    Store { words: Values, to: Address, bytes: u32, mask: Option<Value> },
    /// Starts copying 4, 8 or 16 bytes from global to shared memory, on a target with
    /// [`crate::target::Target::has_async_copy`].
    Copy { from: Address, to: Address, bytes: u32, mask: Option<Value> },
    /// Makes a group of the thread's copies since the last group, even if there are none.
    CommitCopies,
    /// Waits until all of the thread's groups have landed, but for this many of the newest.
    AwaitCopies(u32),
    /// Asks for the global memory at a valid address to be brought into L2.
    Prefetch { from: Address, mask: Option<Value> },
    /// Defines `result` as another lane's `U32` `word`. The whole warp takes part.
    Shuffle { result: Value, word: Value, source: Source },
    /// Defines a `U32` with a bit for each lane whose `test` holds. The whole warp takes part.
    Vote { result: Value, test: Value },
    /// Defines a `U32` with a bit for each lane whose `U32` `word` is this lane's. The whole warp takes part.
    Match { result: Value, word: Value },
    /// Reads or changes an integer that other threads may be using.
    Atomic(Atomic),
    /// Waits for the whole block, and orders its memory accesses.
    Barrier,
    /// The first half of a barrier of the whole cluster. With `release`, this thread's earlier
    /// accesses come before whatever follows the others' `ClusterWait`.
    ClusterArrive { release: bool },
    /// Waits until every thread of the cluster has arrived.
    ClusterWait,
    /// Readies the block's mailboxes, each to expect this many bytes. The whole block takes part, and a
    /// cluster barrier must follow before the first `Send`.
    OpenMailboxes(Vec<u32>),
    /// Writes a `U32` to the shared memory of the cluster's block `rank`, and counts it in a mailbox of that
    /// block, which must `Receive` it. The rank and the mailbox are `I32`s.
    Send { word: Value, rank: Value, to: Address, mailbox: Value, mask: Option<Value> },
    /// Waits until a mailbox has counted the bytes that it expects, which can then be read, and has it expect
    /// the `next`. The whole cluster takes part. The `I32` `parity` is that of the count of earlier waits.
    Receive { mailbox: Value, parity: Value, next: Option<u32> },
    /// Waits until the stream's previous launch has ended and its writes are visible (`griddepcontrol.wait`).
    /// A kernel with this, which must come before any global load or store, may be launched to overlap that
    /// one. It needs [`crate::target::Target::has_launch_overlap`].
    AwaitPrevious,
    /// Lets the stream's next launch start early (`griddepcontrol.launch_dependents`), on the same targets.
    AdmitNext,
    /// A loop or a branch.
    Nested(Nested),
    /// The whole warp takes part.
    Mma(Mma),
}

impl Kernel {
    /// The most bytes of parameters that a launch can pass.
    pub const MAX_PARAMETER_BYTES: u32 = 4096;

    /// The bytes of its parameters, each aligned to its size.
    pub fn parameter_bytes(&self) -> u32 {
        self.parameters
            .iter()
            .map(|ty| ty.dtype().bytes())
            .fold(0, |end, bytes| end.next_multiple_of(bytes) + bytes)
    }

    /// Every instruction, those of a nested body after the one that holds them.
    pub fn instructions(&self) -> Vec<&Inst> {
        let mut all = Vec::new();
        control::flatten(&self.body, &mut all);
        all
    }

    /// Whether it waits for the previous launch itself, and so may be launched before that has ended.
    pub fn overlaps_previous(&self) -> bool {
        self.body.contains(&Inst::AwaitPrevious)
    }
}

impl Expr {
    /// The values that it reads.
    pub fn operands(&self) -> Values {
        match self {
            Expr::Constant(_) | Expr::Parameter(_) | Expr::Thread | Expr::Block => Values::new(),
            Expr::Apply(_, operands) | Expr::Pack(_, operands) => operands.clone(),
            Expr::Unpack(_, word, _) | Expr::ModerateExp(word) => Values::from_slice(&[*word]),
            Expr::Paired(_, _, a, b) => Values::from_slice(&[*a, *b]),
            Expr::FunnelShift(a, b, c) | Expr::AndXor(a, b, c) => Values::from_slice(&[*a, *b, *c]),
        }
    }

    /// Its type, or `None` where its operands, whose types are given, do not suit it.
    pub fn result_type(&self, operands: &[Type], parameters: &[Type]) -> Option<Type> {
        let all = |ty: Type| operands.iter().all(|&operand| operand == ty);
        match self {
            Expr::Constant(value) => Some(value.ty()),
            Expr::Parameter(index) => parameters.get(*index).copied(),
            Expr::Thread | Expr::Block => Some(Type::I32),
            Expr::Apply(op, _) => op.result_type(operands),
            Expr::Unpack(dtype, _, element) => {
                (dtype.is_packed() && all(Type::U32) && *element < 32 / dtype.bits()).then(|| dtype.widened())
            }
            Expr::Pack(dtype, _) => {
                let fits = (1..=32 / dtype.bits() as usize).contains(&operands.len());
                (dtype.is_packed() && all(dtype.widened()) && fits).then_some(Type::U32)
            }
            Expr::Paired(Op::Min | Op::Max, DType::F16 | DType::BF16, ..)
            | Expr::FunnelShift(..)
            | Expr::AndXor(..) => all(Type::U32).then_some(Type::U32),
            Expr::Paired(..) => None,
            Expr::ModerateExp(_) => all(Type::F64).then_some(Type::F64),
        }
    }
}

impl Inst {
    /// The values that it reads. For a nested body these are the ones read before it is entered.
    pub fn operands(&self) -> Vec<Value> {
        let access = |addresses: &[&Address], mask: &Option<Value>| {
            addresses.iter().map(|address| address.base).chain(*mask).collect::<Vec<Value>>()
        };
        match self {
            Inst::Let(_, expr) => expr.operands().to_vec(),
            Inst::Load { from, mask, .. } | Inst::Prefetch { from, mask } => access(&[from], mask),
            Inst::Store { words, to, mask, .. } => [&access(&[to], mask), &words[..]].concat(),
            Inst::Copy { from, to, mask, .. } => access(&[from, to], mask),
            Inst::Atomic(Atomic { action: Action::Read, at, mask, .. }) => access(&[at], mask),
            Inst::Atomic(Atomic {
                action: Action::Write(value) | Action::Update(_, value),
                at,
                mask,
                ..
            }) => [access(&[at], mask), vec![*value]].concat(),
            Inst::Send { word, rank, to, mailbox, mask } => {
                [access(&[to], mask), vec![*word, *rank, *mailbox]].concat()
            }
            Inst::Receive { mailbox, parity, .. } => vec![*mailbox, *parity],
            Inst::Shuffle { word, source: Source::Lane(lane), .. } => vec![*word, *lane],
            Inst::Shuffle { word, .. } | Inst::Match { word, .. } | Inst::Vote { test: word, .. } => {
                vec![*word]
            }
            Inst::Mma(it) => [&it.rows[..], &it.column, &it.before].concat(),
            Inst::Nested(nested) => nested.entry_operands().collect(),
            _ => Vec::new(),
        }
    }

    /// The values that it defines for the instructions after it.
    pub fn results(&self) -> Values {
        match self {
            Inst::Let(result, _)
            | Inst::Shuffle { result, .. }
            | Inst::Vote { result, .. }
            | Inst::Match { result, .. }
            | Inst::Atomic(Atomic { result, .. }) => Values::from_slice(&[*result]),
            Inst::Load { words, .. } => words.clone(),
            Inst::Mma(it) => it.sums.into(),
            Inst::Nested(nested) => nested.carried.iter().map(|carried| carried.result).collect(),
            _ => Values::new(),
        }
    }
}
