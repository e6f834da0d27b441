//! Random maths. Most of it is exact on small whole numbers, so that the reference's bounds hide little.

use warpfold::{BF16, BOOL, DType, F8E4M3, F16, F32, F64, I8, I32, I64, InOut, Val};

use super::arguments::{Arguments, Axes, Scope};

#[derive(Clone, Copy)]
pub struct Value {
    pub val: Val,
    pub axes: Axes,
}

pub struct Generator<'a> {
    pub scope: Scope<'a>,
    /// The axes that the program started with.
    pub first_axes: Axes,
    /// Most reductions are over these, so that they fuse.
    pub favourite: Axes,
    pub values: Vec<Value>,
    unused: Vec<usize>,
    inouts: Vec<(InOut, DType, Axes)>,
}

fn is_float(dtype: DType) -> bool {
    dtype.to_string().contains('f')
}

/// The value in a type that meets any other.
pub fn number(val: Val) -> Val {
    if matches!(val.dtype(), DType::U64 | DType::Bool) { val.cast(I64) } else { val }
}

impl<'a> Generator<'a> {
    /// Makes up some values.
    pub fn new(scope: Scope<'a>) -> Generator<'a> {
        let first_axes = (1 << scope.axes.len()) - 1;
        let last = 1 << (scope.axes.len() - 1);
        let favourite = match scope.source.one_in(2) {
            _ if scope.is_interleaved => 0b101,
            true => 1 + scope.source.below(first_axes as usize) as Axes,
            false => last,
        };
        let mut generator = Generator {
            scope,
            first_axes,
            favourite,
            values: Vec::new(),
            unused: Vec::new(),
            inouts: Vec::new(),
        };
        let first = generator.leaf();
        generator.push(first);
        while generator.values.len() < 16 && generator.below(7) > 0 {
            let value = match generator.below(19) {
                0..4 => generator.reduction(),
                4..8 => generator.binary(),
                8 => generator.unary(),
                9 => generator.indexed(),
                10 => generator.compound(),
                11 => generator.pairwise(),
                12 => generator.with_index_maths(),
                13 | 14 => generator.scan(),
                15 => generator.ragged(),
                17 => generator.by_key(),
                18 => generator.ranked(),
                _ => generator.leaf(),
            };
            generator.push(value);
        }
        generator
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.scope.source.below(count)
    }

    pub fn push(&mut self, value: Value) {
        self.unused.push(self.values.len());
        self.values.push(value);
    }

    /// An earlier value, most often the latest.
    pub fn operand(&mut self) -> Value {
        let back = if self.below(2) == 0 { 0 } else { self.below(self.values.len()) };
        let at = self.values.len() - 1 - back;
        self.unused.retain(|&unused| unused != at);
        Value { val: number(self.values[at].val), ..self.values[at] }
    }

    pub fn leaf(&mut self) -> Value {
        let (all, dtype) = (self.first_axes, self.scope.dtype());
        let axes = if self.below(3) < 2 { all } else { all & !(self.below(16) as Axes) };
        let position = self.below(self.scope.axes.len());
        match self.below(14) {
            8..=10 if self.inouts.len() < 2 => {
                let inout = self.scope.inout(dtype, axes);
                self.inouts.push((inout, dtype, axes));
                Value { val: inout.read(), axes }
            }
            11 => Value { val: self.scope.axes[position].0.index(), axes: 1 << position },
            12 => Value { val: self.scope.axes[position].0.length(), axes: 0 },
            13 => Value { val: self.scope.scalar(dtype), axes: 0 },
            _ => Value { val: self.scope.input(dtype, axes), axes },
        }
    }

    fn unary(&mut self) -> Value {
        let Value { val: x, axes } = self.operand();
        let val = match self.below(12) {
            0 => x + 1,
            1 => x.abs(),
            2 => x * 0.5,
            3 => x.gt(0),
            4 => x.round_to(self.scope.source.pick(&[BF16, F16, F8E4M3, I8, I32])),
            5 => x.cast(self.scope.source.pick(DType::ALL)),
            6 => x.minimum(4).exp(),
            7 => x.tanh(),
            8 => (x.cast(F32).abs() + 1.0).rsqrt(),
            9 => (x.cast(I64) - 5) / self.scope.source.pick(&[2, 3, -4]),
            10 => (x.cast(I64) * 3 - 7) % self.scope.source.pick(&[4, 5, -3]),
            _ => x.clamp(1, 3),
        };
        Value { val, axes }
    }

    fn binary(&mut self) -> Value {
        let a = self.operand();
        let b = match self.below(3) {
            0 => self.values[0],
            1 => self.operand(),
            _ => self.leaf(),
        };
        let (x, y) = (a.val, number(b.val));
        let val = match self.below(10) {
            0 | 1 => x + y,
            2 | 3 => y - x,
            4 | 5 => x * y,
            6 => x.maximum(y),
            7 => y / x,
            8 => x.lt(y).select(y + 2, x),
            _ => x.cast(I32) ^ y.cast(I32),
        };
        Value { val, axes: a.axes | b.axes }
    }

    /// Writes the values that nothing else uses.
    pub fn finish(mut self) -> Arguments {
        for (inout, dtype, axes) in std::mem::take(&mut self.inouts) {
            let value = self.operand();
            let extra = self.scope.list(value.axes & !axes);
            inout.write(if extra.is_empty() { value.val } else { value.val.sum(extra) }.cast(dtype));
        }
        let shared = self.scope.source.one_in(4).then(|| self.below(self.values.len()));
        for at in self.unused.clone().into_iter().rev().take(3).chain(shared) {
            let Value { val, axes } = self.values[at];
            let dtype = match self.below(4) {
                2 if is_float(val.dtype()) => self.scope.source.pick(&[BF16, F16, F64]),
                3 if val.dtype() != BOOL => self.scope.dtype(),
                _ => val.dtype(),
            };
            let repeated =
                if self.scope.source.one_in(8) { self.first_axes & self.below(16) as Axes } else { 0 };
            self.scope.output(dtype, axes | repeated, val.cast(dtype));
        }
        self.scope.arguments
    }
}
