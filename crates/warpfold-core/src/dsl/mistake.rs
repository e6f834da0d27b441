//! Everything that can be wrong with a program, each with its likely fix.

use std::fmt;

use warpfold_ir::Shown;
use warpfold_ir::scalar::Type;

use super::limits::Limit;
use crate::DType;

/// A name that the user chose. It prints in backticks, on one line.
#[derive(Clone, Debug)]
pub(crate) struct Name(pub String);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", Shown(&self.0))
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Mistake {
    #[error("there are more than {} {}\n  help: {}", .0.most(), .0.unit(), .0.fix())]
    Limit(Limit),
    #[error(
        "{what} was made outside this program\n  \
         help: handles last for one `Program::build`; share maths as a function that both programs call"
    )]
    Foreign { what: &'static str },

    #[error("there are two {what} named {name}\n  help: rename one, or use the first one's handle again")]
    DuplicateName { what: &'static str, name: Name },
    #[error("nothing is written\n  help: give a result to `output`, or write an `inout`")]
    NoOutput,
    #[error("inout {name} is never written\n  help: call `write` on it, or declare it with `input`")]
    NeverWritten { name: Name },
    #[error(
        "inout {name} is written twice\n  \
         help: write the final value once; `read` always gives the values from before the call"
    )]
    WrittenTwice { name: Name },
    #[error(
        "{name} has the axes {axes}, but is given {value}, which also varies along {stray}\n  \
         help: reduce over {stray}, as with `sum`, or add it to the axes of {name}"
    )]
    StrayAxis { name: Name, axes: String, value: String, stray: Name },
    #[error("{name} holds {dtype}, but is given {value}\n  help: {fix}")]
    LossyStore { name: Name, dtype: DType, value: String, fix: &'static str },

    #[error(
        "{list} name {axis} twice\n  \
         help: for a second axis of the same length, declare one with `.exactly(first.length())`"
    )]
    RepeatedAxis { list: String, axis: Name },
    #[error(
        "cannot {action} along {axis}: the value varies only along {present}\n  \
         help: name one of those axes; an axis is gone once it has been reduced"
    )]
    AbsentAxis { action: &'static str, axis: Name, present: String },
    #[error("cannot write along {axis}: {name} is declared with the dims {dims}\n  help: name one of those")]
    UndeclaredDim { name: Name, axis: Name, dims: String },
    #[error(
        "the length of {axis} cannot be {value}\n  \
         help: a length is made of integers and other axes' lengths; to end a row where a tensor says, \
         use `up_to` or `split_at`"
    )]
    NotALength { axis: Name, value: String },
    #[error("{axis} cannot be a multiple of {factor}\n  help: give a factor from 1 to 2^48")]
    BadFactor { axis: Name, factor: usize },
    #[error("no call can meet this: {reason}\n  help: check the lengths declared for these axes")]
    Impossible { reason: String },
    #[error("{axis} is already split into {parts}\n  help: split one of those parts")]
    AlreadySplit { axis: Name, parts: String },
    #[error(
        "{part} cannot become a part of {whole}, as the two are already used together\n  \
         help: split by a new axis, declared with `.exactly(other.length())`"
    )]
    EntangledSplit { whole: Name, part: Name },
    #[error(
        "{axis} cannot list the places of a top-k\n  \
         help: use an axis of its own and of a fixed length, such as `k.axis(\"top\").exactly(8)`"
    )]
    BadPlaces { axis: Name },

    #[error(
        "{axis} is ragged, and can only be reduced over, scanned along or indexed\n  help: use {whole} here"
    )]
    Ragged { axis: Name, whole: Name },
    #[error("{axes} are both ragged\n  help: reduce over one, and then over the other")]
    TwoRagged { axes: String },
    #[error(
        "the length of {axis} varies along {rows}, so the two cannot be ranked or sorted together\n  help: rank each row, or mask the padding with `select`"
    )]
    RaggedWithRows { axis: Name, rows: Name },
    #[error(
        "{axis} means each element's own segment here, so it cannot be {role}\n  help: use another axis of the same length"
    )]
    OwnSegment { axis: Name, role: &'static str },
    #[error("the length that {axis} is cut at varies along that axis\n  help: reduce it to one for each row")]
    OwnLength { axis: Name },
    #[error(
        "offsets cannot vary along {axes}\n  \
         help: give them one axis of their own, which is one longer than {segments}"
    )]
    BadOffsets { axes: String, segments: Name },
    #[error(
        "{axis} cannot both be split in two and count segments or their offsets\n  \
         help: read the segments' results with `at`, along axes of their own"
    )]
    SplitSegments { axis: Name },
    #[error(
        "{axis} cannot list the bins, as the elements or their keys vary along it\n  \
help: give the bins an axis of their own, declared with `.exactly(other.length())` if need be"
    )]
    OwnBins { axis: Name },
    #[error(
        "the rank that is wanted along {axis} varies along that axis\n  help: give one for each row, or `sort` the row"
    )]
    OwnRank { axis: Name },
    #[error(
        "an index into {name} needs an axis to count along\n  help: name one of its axes, or use `write`"
    )]
    NoIndexedAxis { name: Name },
    #[error(
        "tokens cannot be drawn from the segments {axis}\n  help: give each row the whole vocabulary, and mask logits with minus infinity"
    )]
    SampledSegments { axis: Name },
    #[error("the sampler has a penalty, but no past tokens to apply it to\n  help: give them with `history`")]
    NoHistory,
    #[error(
        "{axis} runs over a list of tensors, which has no order to work along, and no tensor has it beside another axis\n  \
         help: take totals and statistics over it; for more, join the tensors and use `split_at`"
    )]
    Listed { axis: Name },
    #[error("{axis} is already in use\n  help: call `{method}` on an axis as soon as it is made")]
    AxisInUse { axis: Name, method: &'static str },
    #[error(
        "{name} cannot hold {dtype}, whose pairs lie along a last axis\n  help: give it an axis that is not a list's, or a wider dtype"
    )]
    NoPairs { name: Name, dtype: DType },
    #[error(
        "{name} holds 4-bit elements in pairs along {axis}, so an index cannot pick among those\n  \
         help: write whole rows of it"
    )]
    HalfWritten { name: Name, axis: Name },

    #[error("cannot {action} {axis}, which is sharded: only states pass between ranks\n  help: {fix}")]
    Sharded { action: &'static str, axis: Name, fix: &'static str },
    #[error(
        "{first} is already sharded\n  help: a program has one such axis; let each rank call it on its own share of the others"
    )]
    TwoSharded { first: Name },

    #[error(
        "{value} has no gradient\n  help: only floats that the program reads or computes have one; `cast` an integer before it is used"
    )]
    NoGradient { value: String },
    #[error(
        "no gradient can pass through {value}, which is made of bits\n  \
         help: if it should count as a constant, say so with `stop_gradient`"
    )]
    GradientOfBits { value: String },
    #[error(
        "a monoid's own rule gives no gradient for {value}, which the monoid captures\n  \
         help: make that one more value of the state, or leave the rule out"
    )]
    CapturedByRule { value: String },
    #[error(
        "a monoid's rule gives a gradient that varies along {axis}, which its elements do not\n  help: reduce over that axis"
    )]
    StrayRule { axis: Name },
    #[error("a monoid's rule splits an axis\n  help: split it before the gradient is taken")]
    SplitInRule,
    #[error(
        "the gradient of a monoid over segments and further axes at once cannot be derived\n  \
         help: reduce over the other axes first, or give it a rule with `with_gradient`"
    )]
    MonoidOverSegments,

    #[error("{op} takes {wanted}, but is given {value}\n  help: {fix}")]
    WrongType { op: &'static str, wanted: &'static str, value: String, fix: &'static str },
    #[error("no type holds both {signed} and {unsigned}\n  help: `cast` one to the other's type")]
    MixedSigns { signed: String, unsigned: String },
    #[error(
        "the literal {literal} does not fit {ty}\n  help: `cast` the other value to a type that holds it"
    )]
    LiteralRange { literal: String, ty: Type },
    #[error("{op} cannot give {dtype}\n  help: {fix}")]
    WrongDType { op: &'static str, dtype: DType, fix: &'static str },

    #[error(
        "value {component} of the monoid's {part} is {found}, but that of its elements is {wanted}\n  \
         help: `cast` one, so that the state keeps its type"
    )]
    StateType { part: &'static str, component: usize, found: Type, wanted: Type },
    #[error(
        "the monoid's {part} varies along {axes}\n  \
         help: make the value that it captures one more component of the state"
    )]
    VaryingMonoid { part: &'static str, axes: String },
    #[error(
        "a monoid's state is used outside its closure, as an index, or in another reduction\n  \
         help: use the values that `reduce` returns"
    )]
    StrayState,
    #[error(
        "value {component} of the fold differs from state to state\n  \
         help: combine it over the tile, as with `tile.sum(..)` or `tile.max(..)`"
    )]
    UnfoldedState { component: usize },
    #[error(
        "this total reads no state of the tile\n  \
         help: a tile may be of any size, so keep a count in the state and total that"
    )]
    StatelessTotal,
    #[error(
        "the monoid has a fold, which takes states in any order\n  \
         help: if that is right, declare it `commutative()`"
    )]
    OrderedFold,
}
