//! Value handles and literals.

use warpfold_ir::graph::NodeId;
use warpfold_ir::scalar::{Scalar, Type};

use super::Mistake;
use super::draft::Draft;
use super::recording::{Owner, step};
use crate::DType;

/// One number for each point of the axes that it varies along.
///
/// A value computes in a widened type: an element of a `bf16` tensor is an `f32` value. Operators broadcast
/// by axis and never fail; [`Program::build`](crate::Program::build) reports the first mistake. A Rust
/// number converts to a *literal*, which takes its type from the value that it meets.
///
/// Rust's `==` and `<` cannot return a value, so use [`eq`](Self::eq), [`lt`](Self::lt) and their kin.
#[derive(Clone, Copy, Debug)]
#[must_use = "a value has no effect until it is written to a tensor"]
pub struct Val(Handle);

#[derive(Clone, Copy, Debug)]
enum Handle {
    Literal(Scalar),
    /// An index into the owner's [`Draft::values`].
    Recorded(Owner, usize),
}

/// A value, as its draft sees it.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    /// In the widest type of its kind.
    Literal(Scalar),
    Node(NodeId),
}

impl From<NodeId> for Operand {
    fn from(node: NodeId) -> Operand {
        Operand::Node(node)
    }
}

impl Val {
    /// What a failed step returns.
    pub(super) const INVALID: Val = Val(Handle::Recorded(Owner::NOBODY, 0));

    /// The type that it computes in: `bool`, or an integer or float of 32 or 64 bits. A literal has the
    /// widest type of its kind.
    #[track_caller]
    pub fn dtype(self) -> DType {
        DType::from_ir(self.ty().dtype())
    }

    /// After a mistake any type will do.
    #[track_caller]
    pub(super) fn ty(self) -> Type {
        step(|draft| Ok(draft.type_of(draft.operand(self)?))).unwrap_or(Type::F32)
    }

    pub(crate) fn is_literal_within(self, magnitude: f64) -> bool {
        matches!(self.0, Handle::Literal(literal) if literal.as_float().abs() <= magnitude)
    }

    pub(super) fn literal(value: Scalar) -> Val {
        match value.ty() {
            Type::Bool => Val(Handle::Literal(value)),
            Type::F32 | Type::F64 => Val(Handle::Literal(Scalar::float(Type::F64, value.as_float()))),
            _ => Val::integer(value.as_int()),
        }
    }

    fn integer(value: i128) -> Val {
        let ty = if value > i64::MAX.into() { Type::U64 } else { Type::I64 };
        Val(Handle::Literal(Scalar::int(ty, value)))
    }
}

macro_rules! literals {
    ($($ty:ty),* => |$value:ident| $literal:expr) => {$(
        impl From<$ty> for Val {
            fn from($value: $ty) -> Val {
                $literal
            }
        }
    )*};
}

literals!(bool => |value| Val::literal(Scalar::bool(value)));
literals!(f64 => |value| Val::literal(Scalar::float(Type::F64, value)));
literals!(f32 => |value| f64::from(value).into());
literals!(i8, u8, i16, u16, i32, u32, i64, u64 => |value| Val::integer(value.into()));
literals!(isize, usize => |value| Val::integer(value as i128));

/// A step that makes one value.
#[track_caller]
pub(super) fn compute<T: Into<Operand>>(make: impl FnOnce(&mut Draft) -> Result<T, Mistake>) -> Val {
    step(|draft| make(draft).map(|made| draft.handle(made.into()))).unwrap_or(Val::INVALID)
}

impl Draft {
    pub fn handle(&mut self, value: Operand) -> Val {
        match value {
            Operand::Literal(literal) => Val::literal(literal),
            Operand::Node(node) => {
                self.values.push(node);
                Val(Handle::Recorded(self.owner, self.values.len() - 1))
            }
        }
    }

    pub fn operand(&self, value: Val) -> Result<Operand, Mistake> {
        match value.0 {
            Handle::Literal(literal) => Ok(Operand::Literal(literal)),
            Handle::Recorded(owner, index) => {
                self.check_owner(owner, "a value")?;
                // All monoids share their state nodes, so another's state would pass for this one's.
                if index < self.monoid_start && self.is_known_to_read_state(self.values[index]) {
                    return Err(Mistake::StrayState);
                }
                Ok(self.values[index].into())
            }
        }
    }

    pub fn operands(&self, values: &[Val]) -> Result<Vec<Operand>, Mistake> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    pub fn type_of(&self, value: Operand) -> Type {
        match value {
            Operand::Literal(literal) => literal.ty(),
            Operand::Node(node) => self.graph.type_of(node),
        }
    }

    pub fn describe_operand(&self, value: Operand) -> String {
        match value {
            Operand::Literal(literal) => format!("the literal {literal}"),
            Operand::Node(node) => self.describe(node),
        }
    }
}
