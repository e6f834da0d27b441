//! A graph's arguments, and the symbols by which a call describes them.
//!
//! A call is summed up by one `i64` for each symbol: first the lengths, then for each tensor argument
//! its phase and its strides. Variants are chosen, and launches sized, from these values alone.

use cranelift_entity::EntityRef;
use serde::Serialize;
use warpfold_size::{Congruence, Facts, Interval, Size, Symbol};

use super::{AxisId, AxisSet, Graph, NodeId, Storage};
use crate::scalar::DType;

crate::handle!(
    /// A tensor of a graph.
    TensorId,
    "tensor"
);
crate::handle!(
    /// A scalar argument of a graph.
    ScalarId,
    "scalar"
);

/// How a program uses a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Role {
    /// Only read.
    Input,
    /// Only written, in full.
    Output,
    /// Read and written, or else written only in part.
    InOut,
    /// Dense memory that one launch of a plan leaves for a later one.
    Scratch,
}

/// One dimension of a tensor.
#[derive(Clone, Debug, Serialize)]
pub struct Dim {
    /// The user's name for its axis.
    pub name: String,
    /// In elements. Under the requirements it is the product of `axes`' lengths.
    pub length: Size,
    /// The axis, or the parts of a split one, outermost first.
    pub axes: Vec<AxisId>,
}

/// A tensor that a program reads or writes. It declares no strides or alignment.
#[derive(Clone, Debug, Serialize)]
pub struct Tensor {
    /// The user's name for it.
    pub name: String,
    /// Its element type.
    pub dtype: DType,
    /// Outermost first. A tensor that is written has no axis twice.
    pub dims: Vec<Dim>,
    /// How it is used.
    pub role: Role,
    /// Where its elements are.
    pub storage: Storage,
}

impl Tensor {
    /// What a dim's length is in memory, where the last counts pairs.
    pub fn extent(&self, dim: usize) -> Size {
        self.dims[dim].length.floor_div(self.elements_per_step(dim))
    }

    /// The elements that one step along a dim of its memory passes.
    #[inline]
    pub fn elements_per_step(&self, dim: usize) -> i64 {
        if dim + 1 == self.dims.len() { self.dtype.count().into() } else { 1 }
    }

    /// Whether it is a list of tensors.
    #[inline]
    pub fn is_paged(&self) -> bool {
        matches!(self.storage, Storage::Paged { .. })
    }

    /// The count of its elements.
    pub fn numel(&self) -> Size {
        self.dims.iter().map(|dim| dim.length.clone()).product()
    }

    /// The axes of all its dims.
    pub fn axes(&self) -> AxisSet {
        self.dims.iter().flat_map(|dim| dim.axes.iter().copied()).collect()
    }
}

/// A number that the host passes with each call.
#[derive(Clone, Debug, Serialize)]
pub struct ScalarArgument {
    /// The user's name for it.
    pub name: String,
    /// The host rounds it to this, and passes it widened.
    pub dtype: DType,
}

/// Writes every element of a tensor, or those that a [`Placed`](super::Node::Placed) names, rounding to its dtype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Store {
    /// Where.
    pub tensor: TensorId,
    /// Of the tensor's widened type, and varying along no axis that the tensor lacks.
    pub value: NodeId,
}

/// Something that is true or false of a call's symbols.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Condition {
    /// `size >= bound`.
    AtLeast(Size, i64),
    /// `size <= bound`.
    AtMost(Size, i64),
    /// `size == value`.
    Exactly(Size, i64),
    /// `size` is a multiple of a positive number.
    MultipleOf(Size, i64),
}

impl Condition {
    /// The size that it speaks of.
    pub fn size(&self) -> &Size {
        let (Self::AtLeast(size, _)
        | Self::AtMost(size, _)
        | Self::Exactly(size, _)
        | Self::MultipleOf(size, _)) = self;
        size
    }

    /// Whether it is true of these symbol values.
    pub fn holds(&self, values: &[i64]) -> bool {
        self.size().evaluate(values).is_some_and(|value| self.allows(value))
    }

    /// Whether it is true where its size has this value.
    pub fn allows(&self, value: i64) -> bool {
        match *self {
            Self::AtLeast(_, bound) => value >= bound,
            Self::AtMost(_, bound) => value <= bound,
            Self::Exactly(_, exact) => value == exact,
            Self::MultipleOf(_, factor) => value % factor == 0,
        }
    }

    /// Makes it a fact.
    pub fn assume(&self, facts: &mut Facts) {
        match self {
            Self::AtLeast(size, bound) => facts.assume_within(size, Interval::at_least(*bound)),
            Self::AtMost(size, bound) => facts.assume_within(size, Interval::at_most(*bound)),
            Self::Exactly(size, exact) => facts.assume_within(size, Interval::new(*exact, *exact)),
            Self::MultipleOf(size, factor) => facts.assume_congruent(size, Congruence::multiple_of(*factor)),
        }
    }
}

/// A condition on the lengths that every call must meet.
#[derive(Clone, Debug, Serialize)]
pub struct Requirement {
    /// The condition.
    pub condition: Condition,
    /// Why, in the user's names, for the error: "axis `hidden` is declared at most 8192". It stays out of
    /// fingerprints, so that rewording it outdates no tuning file.
    #[serde(skip)]
    pub reason: String,
}

impl Graph {
    /// The alignment, in bytes, that a tensor's phase is measured against: that of the widest access.
    pub const PHASE_BYTES: u32 = 16;

    /// How many symbols describe a call.
    pub fn symbol_count(&self) -> usize {
        self.symbols_before(self.tensors.len())
    }

    /// How many elements a tensor's first element lies past a multiple of [`Self::PHASE_BYTES`].
    pub fn phase_symbol(&self, tensor: TensorId) -> Symbol {
        Symbol(self.symbols_before(tensor.index()) as u32)
    }

    /// A tensor's stride along a dim, in elements. It may be zero or negative.
    pub fn stride_symbol(&self, tensor: TensorId, dim: usize) -> Symbol {
        Symbol(self.phase_symbol(tensor).0 + 1 + dim as u32)
    }

    /// A symbol in the user's names.
    pub fn symbol_name(&self, symbol: Symbol) -> String {
        let layouts = self.tensors.values().flat_map(|tensor| {
            let strides = tensor.dims.iter().map(|dim| format!("{}.stride({})", tensor.name, dim.name));
            std::iter::once(format!("{}.phase", tensor.name)).chain(strides)
        });
        self.lengths.iter().cloned().chain(layouts).nth(symbol.0 as usize).unwrap_or(format!("s{}", symbol.0))
    }

    fn symbols_before(&self, tensors: usize) -> usize {
        let arguments = self.tensors.values().take(tensors).filter(|tensor| tensor.role != Role::Scratch);
        self.lengths.len() + arguments.map(|tensor| 1 + tensor.dims.len()).sum::<usize>()
    }
}
