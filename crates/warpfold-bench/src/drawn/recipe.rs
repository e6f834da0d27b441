//! Writes a random program: some operands, maths that joins them, and reductions that are nested or side by side.

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use warpfold::{Axis, BF16, DType, F8E4M3, F16, F32, F64, I8, I32, I64, U8, Val, ops};

use crate::Fill;
use crate::programs::Sheet;

const TINY_CHANCE: f64 = 0.3;
const TINY: std::ops::RangeInclusive<usize> = 2..=8;
/// The other axes have at most this many elements together, which leaves the filler some.
const OTHERS: f64 = 4e6;

/// All that is random about a program follows from this number. The length of one axis, the filler, is given.
#[derive(Clone, Copy)]
pub(super) struct Recipe(pub u64);

/// A value, and the axes that it varies along in the order that they were declared.
#[derive(Clone)]
struct Value {
    val: Val,
    axes: Vec<Axis>,
}

struct Writer<'a> {
    k: &'a Sheet<'a>,
    rng: SmallRng,
    axes: Vec<Axis>,
    /// The dtype that most tensors have.
    usual: DType,
    names: usize,
}

impl Recipe {
    /// An odd length, or a multiple of 8 or of 64.
    pub fn rounded(self, length: f64) -> usize {
        rounded(length, &mut SmallRng::seed_from_u64(!self.0))
    }

    pub fn points(self, filler: usize) -> f64 {
        lengths(filler, &mut SmallRng::seed_from_u64(self.0)).into_iter().map(|it| it as f64).product()
    }

    pub fn write(self, k: &Sheet, filler: usize) {
        let mut rng = SmallRng::seed_from_u64(self.0);
        let lengths = lengths(filler, &mut rng);
        // None of the lengths is left to the call, or the first, or all.
        let unknown = [0, 1, lengths.len()][rng.random_range(0..3)];
        let axis = |(number, &length): (usize, &usize)| {
            let (name, small) =
                (format!("a{number}"), if TINY.contains(&length) { length.min(3) } else { 4 + length % 5 });
            if number < unknown { k.lead(&name, length, small) } else { k.axis(&name, length, small) }
        };
        let axes = lengths.iter().enumerate().map(axis).collect();
        let usual = [F32, F32, F32, BF16, BF16, BF16, F16, F16, F64][rng.random_range(0..9)];
        Writer { k, rng, axes, usual, names: 0 }.program();
    }
}

fn lengths(filler: usize, rng: &mut SmallRng) -> Vec<usize> {
    let (count, mut room) = (rng.random_range(2..=5), OTHERS);
    let mut length = |left: usize| {
        let most = room.powf(1.0 / (left as f64).sqrt()).max(16.0);
        let length = match rng.random_bool(TINY_CHANCE) {
            true => rng.random_range(TINY),
            false => rounded(rng.random_range(9f64.ln()..most.ln()).exp(), rng),
        };
        room /= length as f64;
        length
    };
    let mut lengths: Vec<usize> = (1..count).rev().map(&mut length).collect();
    lengths.shuffle(rng);
    // The longest axis is most often the outermost.
    let place = if rng.random_bool(0.5) { 0 } else { rng.random_range(0..count) };
    lengths.insert(place, filler);
    lengths
}

fn rounded(length: f64, rng: &mut SmallRng) -> usize {
    let (length, unit) = (length.max(1.0) as usize, [1, 8, 64][rng.random_range(0..3)]);
    if unit == 1 || length < unit { length | 1 } else { length / unit * unit }
}

impl Writer<'_> {
    fn program(&mut self) {
        let mut base = self.base();
        let (mut results, mut unused): (Vec<Value>, Vec<Value>) = Default::default();
        for _ in 0..self.rng.random_range(1..=4) {
            let from = match self.rng.random_range(0..3) {
                0 if unused.last().is_some_and(|it| !it.axes.is_empty()) => {
                    unused.pop().expect("there is one")
                }
                1 if !results.is_empty() => {
                    base = self.joined(&base, &results[results.len() - 1]);
                    unused.pop();
                    base.clone()
                }
                _ => base.clone(),
            };
            let from = self.mapped(from);
            results.push(self.reduced(&from));
            unused.push(results[results.len() - 1].clone());
        }
        if self.rng.random_bool(0.4) {
            let applied = self.joined(&base, &unused.pop().expect("the last result is unused"));
            let name = self.name("y");
            self.k.output(&name, self.usual, &applied.axes, applied.val);
        } else if self.rng.random_bool(0.15) {
            let (axes, name) = (self.some_of(&base.axes, 1), self.name("best"));
            self.k.output(&name, I64, without(&base.axes, &axes), base.val.argmax(&axes));
        }
        for result in unused {
            let name = self.name("y");
            self.k.output(&name, if self.usual == F64 { F64 } else { F32 }, &result.axes, result.val);
        }
    }

    /// A value along all the axes, though perhaps no operand has them all.
    fn base(&mut self) -> Value {
        let all = self.axes.clone();
        let lacking = if self.rng.random_bool(0.2) { self.some_of(&all, 1) } else { Default::default() };
        let mut value = self.operand(without(&all, &lacking));
        for turn in 0..self.rng.random_range(lacking.len()..=3) {
            let mut own = match self.rng.random_bool(0.25) && lacking.is_empty() {
                true => all.clone(),
                false => {
                    let count = self.rng.random_range(1..all.len());
                    self.some_of(&all, count)
                }
            };
            own.extend(lacking.iter().filter(|_| turn == 0));
            let operand = self.operand(all.iter().copied().filter(|axis| own.contains(axis)).collect());
            value = self.joined(&value, &operand);
        }
        value
    }

    fn operand(&mut self, axes: Vec<Axis>) -> Value {
        let (k, name) = (self.k, self.name("x"));
        let dtype = match self.rng.random_bool(0.25) {
            true => [F32, F32, BF16, F16, F8E4M3, I8, U8, I32][self.rng.random_range(0..8)],
            false => self.usual,
        };
        let val = match self.rng.random_range(0..10) {
            _ if [I8, U8, I32].contains(&dtype) => {
                k.filled(&name, dtype, &axes, Fill::Between(0.0, 64.0)) * 0.03125
            }
            0 | 1 => {
                let mut order: Vec<usize> = (0..axes.len()).collect();
                order.shuffle(&mut self.rng);
                k.permuted(&name, dtype, &axes, &order)
            }
            2 => {
                let along = axes[self.rng.random_range(0..axes.len().max(2) - 1)];
                let index = k.filled(&format!("{name}_index"), I32, [along], Fill::Shuffled);
                k.input(&name, dtype, &axes).at(along, index)
            }
            _ => k.input(&name, dtype, &axes),
        };
        Value { val: val.cast(if self.usual == F64 { F64 } else { F32 }), axes }
    }

    fn joined(&mut self, a: &Value, b: &Value) -> Value {
        let val = match self.rng.random_range(0..6) {
            0 => a.val + b.val,
            1 | 2 => a.val - b.val,
            3 => a.val / (b.val.abs() + 1.0),
            _ => a.val * b.val,
        };
        let has = |axis: &Axis| a.axes.contains(axis) || b.axes.contains(axis);
        Value { val, axes: self.axes.iter().copied().filter(has).collect() }
    }

    fn mapped(&mut self, Value { val, axes }: Value) -> Value {
        let val = match self.rng.random_range(0..10) {
            0 => val.square(),
            1 => val.abs(),
            2 => val.maximum(0.0),
            3 => val * val.sigmoid(),
            4 => (val * 0.5).tanh(),
            _ => val,
        };
        Value { val, axes }
    }

    fn reduced(&mut self, from: &Value) -> Value {
        let count = [1, 1, 1, 1, 2, 2, 3][self.rng.random_range(0..7)];
        let (over, x) = (self.some_of(&from.axes, count), from.val);
        let val = match self.rng.random_range(0..12) {
            0..=2 => x.sum(&over),
            3..=5 => x.mean(&over),
            6 => x.max(&over),
            7 => x.abs_max(&over),
            8 => x.logsumexp(&over),
            9 => x.var(&over, 0),
            10 => x.l2_norm(&over),
            _ => (ops::softmax(x.tanh(), &over) * x).sum(&over),
        };
        Value { val, axes: without(&from.axes, &over) }
    }

    /// At most `count` of them, in their order.
    fn some_of(&mut self, axes: &[Axis], count: usize) -> Vec<Axis> {
        let chosen: Vec<Axis> = axes.choose_multiple(&mut self.rng, count).copied().collect();
        axes.iter().copied().filter(|axis| chosen.contains(axis)).collect()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }
}

fn without(axes: &[Axis], others: &[Axis]) -> Vec<Axis> {
    axes.iter().copied().filter(|axis| !others.contains(axis)).collect()
}
