//! Turns sizes into values. Each is computed in 32 bits where its range is proved to fit, and in 64
//! otherwise; whatever depends on the call alone is worked out by the host.

use rustc_hash::FxHashMap;
use warpfold_ir::kernel::{Address, Space, Value};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::{Atom, Congruence, Facts, Interval, Size, Symbol, Term};

use super::Lowering;
use super::builder::Mask;

/// Once a kernel has this many parameters it works sizes out itself, which leaves a launch room for the rest.
const AMPLE_PARAMETERS: usize = 64;

/// The symbols that stand for values of the kernel, and the sizes already computed.
pub(super) struct Sizes {
    pub facts: Facts,
    next_symbol: u32,
    computed: FxHashMap<Size, Value>,
}

impl Sizes {
    pub fn new(facts: Facts, next_symbol: u32) -> Sizes {
        Sizes { facts, next_symbol, computed: FxHashMap::default() }
    }

    pub fn type_of(&self, size: &Size) -> Type {
        if self.facts.interval(size).within(i32::MIN.into(), i32::MAX.into()) { Type::I32 } else { Type::I64 }
    }

    pub fn proves_le(&self, a: impl Into<Size>, b: impl Into<Size>) -> bool {
        self.facts.prove_le(&a.into(), &b.into()).is_proved()
    }
}

impl Lowering<'_> {
    /// A new symbol for an `I32` or `I64` value of which this much is known.
    pub fn symbol_for(&mut self, value: Value, range: Interval, congruence: Congruence) -> Size {
        let symbol = Size::from(Symbol(self.sizes.next_symbol));
        self.sizes.next_symbol += 1;
        self.sizes.facts.assume_within(&symbol, range);
        self.sizes.facts.assume_congruent(&symbol, congruence);
        let value = self.code.cast(value, self.sizes.type_of(&symbol));
        self.sizes.computed.insert(symbol.clone(), value);
        self.sizes.facts.simplify(&symbol)
    }

    /// A new symbol for a value in `0..count`.
    pub fn counter(&mut self, value: Value, count: &Size) -> Size {
        let range = Interval::new(0, (self.problem.bound(count) - 1).max(0));
        self.symbol_for(value, range, Congruence::multiple_of(1))
    }

    /// Computes a size once, and gives a symbol for it, so that the sizes built on it stay small.
    pub fn bind(&mut self, size: &Size) -> Size {
        let size = self.sizes.facts.simplify(size);
        if size.as_constant().is_some() || size.as_symbol().is_some() {
            return size;
        }
        let value = self.exact(&size);
        self.symbol_for(value, self.sizes.facts.interval(&size), self.sizes.facts.congruence(&size))
    }

    pub fn size(&mut self, size: &Size, ty: Type) -> Value {
        let value = self.exact(&self.sizes.facts.simplify(size));
        self.code.cast(value, ty)
    }

    /// The mask `a < b`.
    pub fn less(&mut self, a: &Size, b: &Size) -> Mask {
        if self.sizes.proves_le(a + 1, b) {
            return None;
        }
        let [a, b] = [a, b].map(|size| self.size(size, Type::I64));
        Some(self.code.apply(Op::Lt, &[a, b]))
    }

    /// The address `elements` past a pointer. The parts that neighbouring accesses share are added first.
    pub fn global(&mut self, pointer: Value, elements: &Size, element_bytes: u32) -> Address {
        let (varying, offset) = split_constant(&self.sizes.facts.simplify(elements), element_bytes);
        let is_of_call = |term: &&Term| self.problem.indexing.is_of_call(&Size::from(*term));
        let of_call: Size = varying.terms().iter().filter(is_of_call).map(Size::from).sum();
        let of_thread = self.exact(&(varying - &of_call));
        let mut base = self.advance(pointer, of_thread, element_bytes.into());
        for term in of_call.terms() {
            // With its coefficient kept apart, a stride is widened, scaled and added in one instruction.
            let stride = self.exact(&Size::from(&Term { coefficient: 1, ..term.clone() }));
            base = self.advance(base, stride, term.coefficient.wrapping_mul(element_bytes.into()));
        }
        Address { space: Space::Global, base, offset }
    }

    pub fn advance(&mut self, pointer: Value, elements: Value, element_bytes: i128) -> Value {
        let elements = self.code.cast(elements, Type::I64);
        let bytes = self.code.with_int(Op::Mul, elements, element_bytes);
        let bytes = self.code.apply(Op::Bitcast(Type::U64), &[bytes]);
        self.code.apply(Op::Add, &[pointer, bytes])
    }

    pub fn shared(&mut self, bytes: &Size) -> Address {
        let (varying, offset) = split_constant(&self.sizes.facts.simplify(bytes), 1);
        let base = self.exact(&varying);
        Address { space: Space::Shared, base: self.code.cast(base, Type::I32), offset }
    }

    /// A simplified size, in the narrowest type that it is proved to fit.
    fn exact(&mut self, size: &Size) -> Value {
        if let Some(&value) = self.sizes.computed.get(size).filter(|&&value| self.code.is_visible(value)) {
            return value;
        }
        let ty = self.sizes.type_of(size);
        // Sums and products are right modulo the type's range, so only the total has to fit.
        let (constant, varying): (Vec<&Term>, Vec<&Term>) =
            size.terms().iter().partition(|term| term.factors.is_empty());
        let mut total = self.code.int(ty, 0);
        for term in varying.into_iter().chain(constant) {
            let term = self.term(term, ty);
            total = self.code.apply(Op::Add, &[total, term]);
        }
        self.sizes.computed.insert(size.clone(), total);
        total
    }

    fn term(&mut self, term: &Term, ty: Type) -> Value {
        let own = if ty == Type::I32 { ty } else { self.sizes.type_of(&term.into()) };
        let mut product = self.code.int(own, 1);
        for atom in term.factors.iter() {
            let factor = self.atom(atom);
            let factor = self.code.cast(factor, own);
            product = self.code.apply(Op::Mul, &[product, factor]);
        }
        let scaled = self.code.with_int(Op::Mul, product, term.coefficient);
        self.code.cast(scaled, ty)
    }

    fn atom(&mut self, atom: &Atom) -> Value {
        let size = Size::from(atom.clone());
        let has_room = self.code.parameters.len() < AMPLE_PARAMETERS;
        if self.problem.indexing.is_of_call(&size) && (has_room || matches!(atom, Atom::Symbol(_))) {
            let ty = self.sizes.type_of(&size);
            return self.code.parameter(Argument::Size(size), ty);
        }
        let (op, a, b) = match atom {
            Atom::Symbol(_) => return self.sizes.computed[&size],
            Atom::FloorDiv(a, b) => (Op::Div, a, b),
            Atom::Mod(a, b) => (Op::Mod, a, b),
            Atom::Min(a, b) => (Op::Min, a, b),
            Atom::Max(a, b) => (Op::Max, a, b),
        };
        let is_narrow = [a, b, &size].iter().all(|size| self.sizes.type_of(size) == Type::I32);
        let (signed, unsigned) = if is_narrow { (Type::I32, Type::U32) } else { (Type::I64, Type::U64) };
        let is_natural = [a, b].iter().all(|size| self.sizes.facts.interval(size).min >= Some(0));
        let power_of_two = b.as_constant().filter(|&divisor| divisor > 0 && divisor & (divisor - 1) == 0);
        let operands = [a, b].map(|operand| {
            let value = self.exact(operand);
            self.code.cast(value, signed)
        });
        let has_reciprocal = has_room
            && is_narrow
            && is_natural
            && b.as_constant().is_none()
            && self.problem.indexing.is_of_call(b)
            && self.sizes.facts.interval(b).min >= Some(1);
        match (op, power_of_two) {
            (Op::Div, None) if has_reciprocal => self.quotient_by_reciprocal(operands[0], b),
            (Op::Mod, None) if has_reciprocal => {
                let quotient = self.quotient_by_reciprocal(operands[0], b);
                let whole = self.code.apply(Op::Mul, &[quotient, operands[1]]);
                self.code.apply(Op::Sub, &[operands[0], whole])
            }
            (Op::Div, Some(divisor)) => self.code.with_int(Op::Shr, operands[0], divisor.ilog2()),
            (Op::Mod, Some(divisor)) => self.code.with_int(Op::And, operands[0], divisor - 1),
            (Op::Div | Op::Mod, None) if is_natural => {
                let operands = operands.map(|operand| self.code.apply(Op::Bitcast(unsigned), &[operand]));
                let result = self.code.apply(op, &operands);
                self.code.apply(Op::Bitcast(signed), &[result])
            }
            _ => self.code.apply(op, &operands),
        }
    }

    /// Divides by multiplying with the host's `2^62 / divisor + 1`, in three instructions where a division takes
    /// twenty. Both numbers are under 2^31, so the excess never reaches the next whole quotient.
    fn quotient_by_reciprocal(&mut self, dividend: Value, divisor: &Size) -> Value {
        let reciprocal = Argument::Size(Size::from(1i64 << 62).floor_div(divisor) + 1);
        let reciprocal = self.code.parameter(reciprocal, Type::I64);
        let high = self.code.with_int(Op::Shr, reciprocal, 32);
        let [dividend, low, high] = [dividend, reciprocal, high].map(|value| {
            let word = self.code.cast(value, Type::U32);
            self.code.cast(word, Type::U64)
        });
        let [low, high] = [low, high].map(|half| self.code.apply(Op::Mul, &[dividend, half]));
        let carry = self.code.with_int(Op::Shr, low, 32);
        let product = self.code.apply(Op::Add, &[high, carry]);
        let quotient = self.code.with_int(Op::Shr, product, 30);
        self.code.cast(quotient, Type::I32)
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
