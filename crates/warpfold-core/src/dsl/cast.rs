//! Changing a value's type.

use warpfold_ir::graph::Node;
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::promotion::Domain;
use super::value::{Operand, compute};
use super::{Mistake, Val, report};
use crate::DType;

/// # Casts
///
/// A cast that is written is never optimised away. Its result computes in the dtype's widened type.
impl Val {
    /// Converts as Rust's `as` does.
    ///
    /// To a float it rounds to nearest even, and one of under 16 bits saturates. From a float to an integer it truncates and
    /// saturates, with NaN as 0. Between integers it wraps. To `bool` it is `self != 0`.
    #[track_caller]
    pub fn cast(self, dtype: DType) -> Val {
        let widened = self.to_type(dtype.ir().widened());
        match dtype.integer_range() {
            _ if dtype == DType::Bool || !dtype.ir().is_packed() => widened,
            Some((least, greatest)) if self.ty().is_float() => widened.clamp(least, greatest),
            _ => compute(|draft| {
                let value = draft.settle(widened, Domain::Any)?;
                Ok(draft.graph.apply(Op::RoundTo(dtype.ir()), &[value]))
            }),
        }
    }

    /// The nearest value of `dtype`, ties to even.
    ///
    /// For a float dtype this is [`cast`](Self::cast). For an integer dtype it rounds where `cast` would
    /// truncate, and saturates where `cast` would wrap.
    #[track_caller]
    pub fn round_to(self, dtype: DType) -> Val {
        if dtype == DType::Bool {
            report(Mistake::WrongDType { op: "`round_to`", dtype, fix: "compare it, as with `.ne(0)`" });
        }
        let mut value = if dtype.integer_range().is_some() { self.round() } else { self };
        if let (Some(from), Some(to)) = (self.dtype().integer_range(), dtype.integer_range()) {
            value = if to.0 > from.0 { value.maximum(to.0) } else { value };
            value = if to.1 < from.1 { value.minimum(to.1) } else { value };
        }
        value.cast(dtype)
    }

    /// The same bits as another number type of the same width.
    ///
    /// A value has 32 or 64 bits. To a narrower dtype, an integer gives its low bits, and a float must have just been read from,
    /// or [cast](Self::cast) to, a dtype of that width. Such a NaN may lose its payload.
    #[track_caller]
    pub fn bitcast(self, dtype: DType) -> Val {
        compute(|draft| {
            let (mut value, to) = (draft.settle(self, Domain::Any)?, dtype.ir());
            let (ty, refusal) =
                (draft.graph.type_of(value), |fix| Mistake::WrongDType { op: "`bitcast`", dtype, fix });
            if !to.is_packed() {
                let fix = "the value and the dtype must both have 32 bits, or both 64";
                let suits = to.bits() == ty.bits();
                return if suits {
                    Ok(draft.graph.apply(Op::Bitcast(to.widened()), &[value]))
                } else {
                    Err(refusal(fix))
                };
            }
            let stored = match *draft.graph.node(draft.unmarked(value)) {
                Node::Load { tensor, .. } => draft.graph.tensors[tensor].dtype,
                Node::Scalar(scalar) => draft.graph.scalars[scalar].dtype,
                Node::Apply(Op::RoundTo(stored) | Op::Decode(stored), _) => stored,
                _ => ty.dtype(),
            };
            if dtype == DType::Bool || ty == Type::Bool {
                return Err(refusal("a bool has no bits to speak of; use `cast`"));
            } else if ty.is_float() && stored.bits() != to.bits() {
                return Err(refusal("`cast` the float to a dtype of the same width first"));
            } else if stored == DType::F8E5M2.ir() {
                // It is the high byte of an f16, whose encoding keeps an infinity.
                let half = draft.graph.apply(Op::Encode(DType::F16.ir()), &[value]);
                let byte = draft.graph.constant(Scalar::int(Type::I32, 8));
                value = draft.graph.apply(Op::Shr, &[half, byte]);
            } else if ty.is_float() {
                value = draft.graph.apply(Op::Encode(stored), &[value]);
            }
            let bits = draft.convert(value.into(), Type::I32)?;
            Ok(draft
                .graph
                .apply(if to.widened().is_float() { Op::Decode(to) } else { Op::RoundTo(to) }, &[bits]))
        })
    }

    /// Itself if it is a float, and otherwise an `f32`.
    #[track_caller]
    pub(crate) fn to_float(self) -> Val {
        compute(|draft| draft.settle(self, Domain::Floats))
    }

    /// A value of type `ty`, by the rules of [`Op::Cast`].
    #[track_caller]
    pub(super) fn to_type(self, ty: Type) -> Val {
        compute(|draft| match draft.operand(self)? {
            Operand::Literal(literal) => Ok(draft.graph.constant(Op::Cast(ty).evaluate(&[literal], true))),
            value => draft.convert(value, ty),
        })
    }
}
