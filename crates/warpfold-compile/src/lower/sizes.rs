//! Turns sizes into values. Each is computed in 32 bits where its range is proved to fit, and in 64
//! otherwise; whatever depends on the call alone is worked out by the host.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use warpfold_ir::kernel::{Address, Space, Value};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::{Atom, Congruence, Facts, Interval, Size, Symbol, Term};

use super::builder::{Builder, Mask};
use crate::algebra::Algebra;
use crate::region::Indexing;

/// Once a kernel has this many parameters it works sizes out itself, which leaves a launch room for the rest.
const AMPLE_PARAMETERS: usize = 64;

/// A builder that also knows sizes: the symbols that stand for values of the kernel, and those already computed.
pub(super) struct Code<'a> {
    pub builder: Builder,
    pub facts: Facts,
    indexing: &'a Indexing,
    next_symbol: u32,
    computed: FxHashMap<Size, Value>,
}

impl Deref for Code<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Code<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<'a> Code<'a> {
    pub fn new(indexing: &'a Indexing) -> Code<'a> {
        let (builder, computed) = Default::default();
        Code {
            builder,
            facts: indexing.facts.clone(),
            indexing,
            next_symbol: indexing.first_free_symbol(),
            computed,
        }
    }

    /// The most that a size can be. Calls are refused well before this saturates.
    pub fn bound(&self, size: &Size) -> i64 {
        self.facts.interval(size).max.map_or(1 << 62, |max| max.clamp(0, 1 << 62) as i64)
    }

    pub fn type_of(&self, size: &Size) -> Type {
        if self.facts.interval(size).within(i32::MIN.into(), i32::MAX.into()) { Type::I32 } else { Type::I64 }
    }

    /// A new symbol for an `I32` or `I64` value of which this much is known.
    pub fn symbol_for(&mut self, value: Value, range: Interval, congruence: Congruence) -> Size {
        let symbol = Size::from(Symbol(self.next_symbol));
        self.next_symbol += 1;
        self.facts.assume_within(&symbol, range);
        self.facts.assume_congruent(&symbol, congruence);
        let value = self.builder.cast(value, self.type_of(&symbol));
        self.computed.insert(symbol.clone(), value);
        self.facts.simplify(&symbol)
    }

    /// A new symbol for a value in `0..count`.
    pub fn counter(&mut self, value: Value, count: &Size) -> Size {
        let range = Interval::new(0, (self.bound(count) - 1).max(0));
        self.symbol_for(value, range, Congruence::multiple_of(1))
    }

    /// Computes a size once, and gives a symbol for it, so that the sizes built on it stay small.
    pub fn bind(&mut self, size: &Size) -> Size {
        let size = self.facts.simplify(size);
        if size.as_constant().is_some() || size.as_symbol().is_some() {
            return size;
        }
        let value = self.exact(&size);
        self.symbol_for(value, self.facts.interval(&size), self.facts.congruence(&size))
    }

    pub fn size(&mut self, size: &Size, ty: Type) -> Value {
        let value = self.exact(&self.facts.simplify(size));
        self.builder.cast(value, ty)
    }

    /// The mask `a < b`.
    pub fn less(&mut self, a: &Size, b: &Size) -> Mask {
        if self.facts.prove_le(&(a + 1), b).is_proved() {
            return None;
        }
        let [a, b] = [a, b].map(|size| self.size(size, Type::I64));
        Some(self.builder.apply(Op::Lt, &[a, b]))
    }

    /// Where element `number` is, of those that are left when `gap` are skipped from `from` on. None is negative.
    pub fn skipping(&mut self, number: &Size, from: &Size, gap: &Size) -> Size {
        let [before, after, from] = [number, &(number + gap), from].map(|size| self.size(size, Type::I64));
        let is_before = self.builder.apply(Op::Lt, &[before, from]);
        let position = self.builder.masked(Some(is_before), before, after);
        self.counter(position, &(number + gap + 1))
    }

    /// The address `elements` past a pointer. The parts that neighbouring accesses share are added first.
    pub fn global(&mut self, pointer: Value, elements: &Size, element_bytes: u32) -> Address {
        let (varying, offset) = split_constant(&self.facts.simplify(elements), element_bytes);
        let is_of_call = |term: &&Term| self.indexing.is_of_call(&Size::from(*term));
        let of_call: Size = varying.terms().iter().filter(is_of_call).map(Size::from).sum();
        let of_thread = self.exact(&(varying - &of_call));
        let mut base = self.advance(pointer, of_thread, element_bytes.into());
        for term in of_call.terms() {
            // With its coefficient kept apart, a stride is widened, scaled and added in one instruction.
            let stride = self.exact(&Size::from(&Term { coefficient: 1, ..term.clone() }));
            base = self.advance(base, stride, term.coefficient.wrapping_mul(element_bytes.into()));
        }
        Address { space: Space::Global, base, offset, is_streamed: false }
    }

    pub fn advance(&mut self, pointer: Value, elements: Value, element_bytes: i128) -> Value {
        let elements = self.builder.cast(elements, Type::I64);
        let bytes = self.builder.with_int(Op::Mul, elements, element_bytes);
        let bytes = self.builder.apply(Op::Bitcast(Type::U64), &[bytes]);
        self.builder.apply(Op::Add, &[pointer, bytes])
    }

    pub fn shared(&mut self, bytes: &Size) -> Address {
        let (varying, offset) = split_constant(&self.facts.simplify(bytes), 1);
        let base = self.exact(&varying);
        Address { space: Space::Shared, base: self.builder.cast(base, Type::I32), offset, is_streamed: false }
    }

    /// A simplified size, in the narrowest type that it is proved to fit.
    fn exact(&mut self, size: &Size) -> Value {
        if let Some(&value) = self.computed.get(size).filter(|&&value| self.builder.is_visible(value)) {
            return value;
        }
        let ty = self.type_of(size);
        // Sums and products are right modulo the type's range, so only the total has to fit.
        let (constant, varying): (Vec<&Term>, Vec<&Term>) =
            size.terms().iter().partition(|term| term.factors.is_empty());
        let mut total = self.builder.int(ty, 0);
        for term in varying.into_iter().chain(constant) {
            let term = self.term(term, ty);
            total = self.builder.apply(Op::Add, &[total, term]);
        }
        self.computed.insert(size.clone(), total);
        total
    }

    fn term(&mut self, term: &Term, ty: Type) -> Value {
        let own = if ty == Type::I32 { ty } else { self.type_of(&term.into()) };
        let mut product = self.builder.int(own, 1);
        for atom in term.factors.iter() {
            let factor = self.atom(atom);
            let factor = self.builder.cast(factor, own);
            product = self.builder.apply(Op::Mul, &[product, factor]);
        }
        let scaled = self.builder.with_int(Op::Mul, product, term.coefficient);
        self.builder.cast(scaled, ty)
    }

    fn atom(&mut self, atom: &Atom) -> Value {
        let size = Size::from(atom.clone());
        let has_room = self.builder.parameters.len() < AMPLE_PARAMETERS;
        if self.indexing.is_of_call(&size) && (has_room || matches!(atom, Atom::Symbol(_))) {
            let ty = self.type_of(&size);
            return self.builder.parameter(Argument::Size(size), ty);
        }
        let (op, a, b) = match atom {
            Atom::Symbol(_) => return self.computed[&size],
            Atom::FloorDiv(a, b) => (Op::Div, a, b),
            Atom::Mod(a, b) => (Op::Mod, a, b),
            Atom::Min(a, b) => (Op::Min, a, b),
            Atom::Max(a, b) => (Op::Max, a, b),
        };
        let is_narrow = [a, b, &size].iter().all(|size| self.type_of(size) == Type::I32);
        let (signed, unsigned) = if is_narrow { (Type::I32, Type::U32) } else { (Type::I64, Type::U64) };
        let is_natural = [a, b].iter().all(|size| self.facts.interval(size).min >= Some(0));
        let power_of_two = b.as_constant().filter(|&divisor| divisor > 0 && divisor & (divisor - 1) == 0);
        let operands = [a, b].map(|operand| {
            let value = self.exact(operand);
            self.builder.cast(value, signed)
        });
        let has_reciprocal = has_room
            && is_narrow
            && is_natural
            && b.as_constant().is_none()
            && self.indexing.is_of_call(b)
            && self.facts.interval(b).min >= Some(1);
        match (op, power_of_two) {
            (Op::Div, None) if has_reciprocal => self.quotient_by_reciprocal(operands[0], b),
            (Op::Mod, None) if has_reciprocal => {
                let quotient = self.quotient_by_reciprocal(operands[0], b);
                let whole = self.builder.apply(Op::Mul, &[quotient, operands[1]]);
                self.builder.apply(Op::Sub, &[operands[0], whole])
            }
            (Op::Div, Some(divisor)) => self.builder.with_int(Op::Shr, operands[0], divisor.ilog2()),
            (Op::Mod, Some(divisor)) => self.builder.with_int(Op::And, operands[0], divisor - 1),
            (Op::Div | Op::Mod, None) if is_natural => {
                let operands = operands.map(|operand| self.builder.apply(Op::Bitcast(unsigned), &[operand]));
                let result = self.builder.apply(op, &operands);
                self.builder.apply(Op::Bitcast(signed), &[result])
            }
            _ => self.builder.apply(op, &operands),
        }
    }

    /// Divides by multiplying with the host's `2^62 / divisor + 1`, in three instructions where a division takes
    /// twenty. Both numbers are under 2^31, so the excess never reaches the next whole quotient.
    fn quotient_by_reciprocal(&mut self, dividend: Value, divisor: &Size) -> Value {
        let reciprocal = Argument::Size(Size::from(1i64 << 62).floor_div(divisor) + 1);
        let reciprocal = self.builder.parameter(reciprocal, Type::I64);
        let high = self.builder.with_int(Op::Shr, reciprocal, 32);
        let [dividend, low, high] = [dividend, reciprocal, high].map(|value| {
            let word = self.builder.cast(value, Type::U32);
            self.builder.cast(word, Type::U64)
        });
        let [low, high] = [low, high].map(|half| self.builder.apply(Op::Mul, &[dividend, half]));
        let carry = self.builder.with_int(Op::Shr, low, 32);
        let product = self.builder.apply(Op::Add, &[high, carry]);
        let quotient = self.builder.with_int(Op::Shr, product, 30);
        self.builder.cast(quotient, Type::I32)
    }
}

/// Takes a size's constant term out, in bytes, if it fits an instruction's offset.
pub(super) fn split_constant(size: &Size, element_bytes: u32) -> (Size, i32) {
    let constant =
        size.terms().iter().find(|term| term.factors.is_empty()).map_or(0, |term| term.coefficient);
    match constant.checked_mul(element_bytes.into()).and_then(|bytes| i32::try_from(bytes).ok()) {
        Some(bytes) if bytes.unsigned_abs() < 1 << 30 => (size - constant as i64, bytes),
        _ => (size.clone(), 0),
    }
}
