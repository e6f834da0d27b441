//! Unsigned integers that order as some values do, in as few bits as those are known to need.

use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId};
use warpfold_ir::scalar::{DType, Op, Scalar, Type};

use crate::term::Term;

/// A `U32` or a `U64` that is under `2^bits`.
#[derive(Clone, Copy)]
pub(super) struct Field<'g> {
    pub term: Term<'g>,
    pub bits: u32,
}

/// How a value becomes a key. A NaN is greater than any number, and the zeros are equal.
#[derive(Clone, Copy)]
pub(super) struct Code {
    ty: Type,
    /// Of an integer, its least. Of a float, the low bits that are clear.
    least: i128,
    spare: u32,
    /// The greatest key.
    most: i128,
    is_descending: bool,
}

impl<'g> Field<'g> {
    /// Of an integer from zero up to `most`.
    pub fn of(term: Term<'g>, most: i128) -> Field<'g> {
        let bits = i128::BITS - most.max(0).leading_zeros();
        Field { term: term.cast(if bits > 32 { Type::U64 } else { Type::U32 }), bits }
    }

    /// So many of its bits, from the one at `shift` up.
    pub fn part(self, shift: u32, bits: u32) -> Field<'g> {
        let (low, most) = (self.term >> shift, (1 << bits) - 1);
        Field::of(if shift + bits < self.bits || bits == 0 { low & low.int(most) } else { low }, most)
    }

    /// It with another below it.
    pub fn then(self, lower: Field<'g>) -> Field<'g> {
        let most = (1 << (self.bits + lower.bits)) - 1;
        let [high, low] = [self, lower].map(|it| Field::of(it.term, most).term);
        if self.bits == 0 { lower } else { Field::of((high << lower.bits) | low, most) }
    }
}

impl Code {
    pub fn of(x: Term<'_>, is_descending: bool) -> Code {
        let ty = x.ty();
        if !ty.is_float() {
            let (least, most) = x.look(|graph| range(graph, x.id));
            return Code { ty, least, spare: 0, most: most - least, is_descending };
        }
        let spare = x.look(|graph| spare_bits(graph, x.id));
        Code { ty, least: 0, spare, most: ((2 * infinity(ty)) >> spare) + 1, is_descending }
    }

    pub fn key(self, x: Term<'_>) -> Field<'_> {
        let key = match self.ty.is_float() {
            true => float_key(x, 1 << self.spare) >> self.spare,
            false => (x - x.int(self.least)).cast(unsigned(self.ty)),
        };
        Field::of(self.oriented(key), self.most)
    }

    /// A zero comes back positive.
    pub fn value(self, key: Term<'_>) -> Term<'_> {
        let key = self.oriented(key.cast(unsigned(self.ty)));
        if self.ty.is_float() {
            float_of_key(key << self.spare)
        } else {
            (key + key.int(self.least)).cast(self.ty)
        }
    }

    fn oriented(self, key: Term<'_>) -> Term<'_> {
        if self.is_descending { key.int(self.most) - key } else { key }
    }
}

fn unsigned(ty: Type) -> Type {
    if ty.bits() == 64 { Type::U64 } else { Type::U32 }
}

fn infinity(ty: Type) -> i128 {
    Scalar::float(ty, f64::INFINITY).bits().into()
}

/// Every NaN has the key `unit` above infinity's. Low bits that are clear in `x` and in `unit` stay clear.
pub(super) fn float_key(x: Term<'_>, unit: i128) -> Term<'_> {
    let (bits, infinity) = (x.bitcast(unsigned(x.ty())), infinity(x.ty()));
    let signed = if x.look(|graph| is_negated_magnitude(graph, x.id)) {
        bits.like(0) - (bits & !sign(bits))
    } else {
        let magnitude = x.bitcast(if x.ty() == Type::F64 { Type::I64 } else { Type::I32 }).abs();
        magnitude.bitcast(bits.ty()) ^ (bits & sign(bits))
    };
    // Negative infinity lands on zero, so the negative NaNs below it wrap round to join the positive ones.
    (signed + bits.int(infinity)).minimum(bits.int(2 * infinity + unit))
}

fn is_negated_magnitude(graph: &Graph, id: NodeId) -> bool {
    matches!(graph.node(id), Node::Apply(Op::Neg, of) if matches!(graph.node(of[0]), Node::Apply(Op::Abs, _)))
}

pub(super) fn float_of_key(key: Term<'_>) -> Term<'_> {
    let ty = if key.ty() == Type::U64 { Type::F64 } else { Type::F32 };
    let infinity = key.int(infinity(ty));
    key.lt(infinity).select((infinity - key) | sign(key), key - infinity).bitcast(ty)
}

/// The bits of a float, and the one of them that is its sign.
pub(super) fn bits_of(x: Term<'_>) -> [Term<'_>; 2] {
    let bits = x.bitcast(unsigned(x.ty()));
    [bits, sign(bits)]
}

fn sign(bits: Term<'_>) -> Term<'_> {
    bits.int(1 << (bits.ty().bits() - 1))
}

/// How many low bits are clear because a value was widened from a narrow float.
pub(super) fn spare_bits(graph: &Graph, id: NodeId) -> u32 {
    let source = match *graph.node(id) {
        Node::Named(ref at) if at.op == NamedOp::At => return spare_bits(graph, at.body()),
        Node::Load { tensor, .. } => graph.tensors[tensor].dtype,
        Node::Apply(Op::RoundTo(dtype), _) => dtype,
        _ => DType::F32,
    };
    match source {
        DType::BF16 => 16,
        DType::F16 | DType::F8E4M3 | DType::F8E5M2 => 13,
        _ => 0,
    }
}

/// The least and the greatest that an integer can be, by where it comes from.
pub(super) fn range(graph: &Graph, id: NodeId) -> (i128, i128) {
    /// Each step looks at two operands, so it must stop soon.
    const DEPTH: u32 = 6;
    fn within(graph: &Graph, id: NodeId, depth: u32) -> (i128, i128) {
        let (all, of) = (graph.type_of(id).dtype().limits(), |id: NodeId| within(graph, id, depth - 1));
        let found = match graph.node(id) {
            Node::Constant(value) => (value.as_int(), value.as_int()),
            Node::Load { tensor, .. } => graph.tensors[*tensor].dtype.limits(),
            Node::Apply(Op::RoundTo(dtype), _) => dtype.limits(),
            _ if depth == 0 => all,
            Node::Named(at) if at.op == NamedOp::At => of(at.body()),
            Node::Apply(Op::Cast(_), from) if !graph.type_of(from[0]).is_float() => of(from[0]),
            Node::Apply(op @ (Op::Min | Op::Max | Op::Select), sides) => {
                let [a, b] = [2, 1].map(|back| of(sides[sides.len() - back]));
                let (low, high) = (
                    if *op == Op::Max { a.0.max(b.0) } else { a.0.min(b.0) },
                    if *op == Op::Min { a.1.min(b.1) } else { a.1.max(b.1) },
                );
                (low, high)
            }
            _ => all,
        };
        if all.0 <= found.0 && found.1 <= all.1 { found } else { all }
    }
    within(graph, id, DEPTH)
}
