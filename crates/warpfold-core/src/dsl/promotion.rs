//! Which type an operation computes in. `docs/language.md` states these rules as a table.

use warpfold_ir::graph::NodeId;
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::draft::Draft;
use super::value::{Operand, compute};
use super::{Mistake, Val};

/// What an operation takes.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    /// Anything.
    Any,
    /// Numbers. Bools become `i32`.
    Numbers,
    /// Floats. Anything else becomes `f32`.
    Floats,
    /// Integers, for the named operator. Bools become `i32`.
    Integers(&'static str),
    /// Bools or integers, for the named operator.
    Bits(&'static str),
}

/// Applies `op` to values, in their common type. An operation on literals alone gives a literal.
#[track_caller]
pub(super) fn apply(op: Op, domain: Domain, values: &[Val]) -> Val {
    compute(|draft| {
        let operands = draft.operands(values)?;
        let ty = draft.common_type(domain, &operands)?;
        let literal = |operand: &Operand| match *operand {
            Operand::Literal(literal) => Some(literal),
            Operand::Node(_) => None,
        };
        if let Some(literals) = operands.iter().map(literal).collect::<Option<Vec<Scalar>>>() {
            let ty = widest_for(ty);
            let literals: Result<Vec<Scalar>, _> = literals.into_iter().map(|one| fit(one, ty)).collect();
            return Ok(Operand::Literal(op.evaluate(&literals?, true)));
        }
        let nodes: Result<Vec<NodeId>, _> = operands.into_iter().map(|one| draft.convert(one, ty)).collect();
        Ok(draft.graph.apply(op, &nodes?).into())
    })
}

impl Draft {
    /// The type in which `operands` meet.
    pub fn common_type(&self, domain: Domain, operands: &[Operand]) -> Result<Type, Mistake> {
        let mut ty = Type::Bool;
        for &operand in operands {
            if let Operand::Node(node) = operand {
                ty = join(ty, self.graph.type_of(node)).ok_or_else(|| self.mixed_signs(operands))?;
            }
        }
        // A literal counts only where it is of a higher kind than all the other values.
        let weak = ty == Type::Bool;
        for &operand in operands {
            match operand {
                Operand::Literal(literal) if literal.ty().is_float() && !ty.is_float() => ty = Type::F32,
                Operand::Literal(literal) if literal.ty().is_integer() && weak && !ty.is_float() => {
                    let least = if fit(literal, Type::I32).is_ok() { Type::I32 } else { literal.ty() };
                    ty = join(ty, least).unwrap_or(Type::U64);
                }
                _ => {}
            }
        }
        match domain {
            Domain::Integers(op) if ty.is_float() => Err(self.stray_float(op, "integers", operands)),
            Domain::Bits(op) if ty.is_float() => Err(self.stray_float(op, "bools or integers", operands)),
            Domain::Numbers | Domain::Integers(_) if ty == Type::Bool => Ok(Type::I32),
            Domain::Floats if !ty.is_float() => Ok(Type::F32),
            _ => Ok(ty),
        }
    }

    /// `value` as a `ty`. A literal must fit.
    pub fn convert(&mut self, value: Operand, ty: Type) -> Result<NodeId, Mistake> {
        Ok(match value {
            Operand::Literal(literal) => self.graph.constant(fit(literal, ty)?),
            Operand::Node(node) if self.graph.type_of(node) == ty => node,
            Operand::Node(node) => self.graph.apply(Op::Cast(ty), &[node]),
        })
    }

    /// `value` as a node of its own type, or of the one that `domain` moves it to.
    pub fn settle(&mut self, value: Val, domain: Domain) -> Result<NodeId, Mistake> {
        let value = self.operand(value)?;
        self.convert(value, self.common_type(domain, &[value])?)
    }

    /// `value` as the condition of `op`.
    pub fn condition(&mut self, value: Val, op: &'static str) -> Result<NodeId, Mistake> {
        let value = self.operand(value)?;
        if self.type_of(value) != Type::Bool {
            let (value, fix) = (self.describe_operand(value), "compare it, as with `.ne(0)`");
            return Err(Mistake::WrongType { op, wanted: "a bool", value, fix });
        }
        self.convert(value, Type::Bool)
    }

    fn describe_first(&self, operands: &[Operand], wanted: impl Fn(Type) -> bool) -> String {
        let found = operands.iter().find(|&&operand| wanted(self.type_of(operand)));
        self.describe_operand(*found.expect("the caller saw such a type"))
    }

    fn mixed_signs(&self, operands: &[Operand]) -> Mistake {
        let signed = self.describe_first(operands, Type::is_signed);
        Mistake::MixedSigns { signed, unsigned: self.describe_first(operands, |ty| ty == Type::U64) }
    }

    fn stray_float(&self, op: &'static str, wanted: &'static str, operands: &[Operand]) -> Mistake {
        let value = self.describe_first(operands, Type::is_float);
        Mistake::WrongType { op, wanted, value, fix: "compare it to get a bool, or `cast` it to an integer" }
    }
}

/// The type in which two values meet, if there is one.
fn join(a: Type, b: Type) -> Option<Type> {
    use Type::*;
    match (a, b) {
        _ if a == b => Some(a),
        (Bool, other) | (other, Bool) => Some(other),
        (F64, _) | (_, F64) => Some(F64),
        (F32, _) | (_, F32) => Some(F32),
        (U32, U64) | (U64, U32) => Some(U64),
        (U64, _) | (_, U64) => None,
        _ => Some(I64),
    }
}

/// The type in which literals alone are worked out.
fn widest_for(ty: Type) -> Type {
    match ty {
        Type::F32 => Type::F64,
        Type::I32 => Type::I64,
        other => other,
    }
}

/// A literal as a `ty`. A float type rounds it; any other must hold it exactly.
fn fit(literal: Scalar, ty: Type) -> Result<Scalar, Mistake> {
    let converted = Op::Cast(ty).evaluate(&[literal], true);
    let exact = converted.as_int() == literal.as_int() && converted.as_float() == literal.as_float();
    if exact || ty.is_float() {
        Ok(converted)
    } else {
        Err(Mistake::LiteralRange { literal: literal.to_string(), ty })
    }
}
