//! Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), written in the language's own integer maths.

use std::f64::consts::TAU;

use warpfold_ir::scalar::Type;

use super::axis::position;
use super::recording::as_one_step;
use super::{Axis, Val};

const ROUNDS: usize = 10;
const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
/// The bits of a uniform float.
const FLOAT_BITS: u32 = 24;

/// A stream of random 32-bit words, which depends on its seed and its offset alone.
///
/// Word `i` is word `i % 4` of Philox4x32-10, with the seed as its key, `i / 4` as the low half of its counter and the offset as
/// the high half. Each method says which words the element at the row-major position `i` within its `axes` takes. That never
/// changes with the schedule or the release. All start at the first word, so give each use an offset of its own.
///
/// ```
/// # use warpfold::{F32, Program, Random, U64};
/// # Program::build("jitter", |k| {
/// let n = k.axis("n");
/// let random = Random::new(k.scalar("seed", U64), k.input("step", U64, []));
/// k.output("y", F32, [n], k.input("x", F32, [n]) + random.normal(n) * 0.1);
/// # }).unwrap();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Random {
    seed: Val,
    offset: Val,
}

impl Random {
    /// Each is an integer of up to 64 bits. It may come from a tensor, and may differ from row to row.
    #[track_caller]
    pub fn new(seed: impl Into<Val>, offset: impl Into<Val>) -> Random {
        let (seed, offset) = (seed.into(), offset.into());
        as_one_step(|| Random { seed: seed.to_word(), offset: offset.to_word() })
    }

    /// Word `i`, as a `u32`.
    #[track_caller]
    pub fn bits(self, axes: impl AsRef<[Axis]>) -> Val {
        let index = position(axes.as_ref());
        as_one_step(|| self.word(index / 4, index % 4))
    }

    /// An `f32` from 0 up to, but never, 1: the top 24 bits of word `i`, over 2^24.
    #[track_caller]
    pub fn uniform(self, axes: impl AsRef<[Axis]>) -> Val {
        fraction(self.bits(axes))
    }

    /// Whether [`uniform`](Self::uniform) is under `p`.
    #[track_caller]
    pub fn bernoulli(self, p: impl Into<Val>, axes: impl AsRef<[Axis]>) -> Val {
        self.uniform(axes).lt(p)
    }

    /// A standard normal `f32`, by Box and Muller's method from words `2i` and `2i + 1`.
    #[track_caller]
    pub fn normal(self, axes: impl AsRef<[Axis]>) -> Val {
        let index = position(axes.as_ref());
        as_one_step(|| {
            let [radius, angle] = [0, 1].map(|half| self.word(index / 2, index % 2 * 2 + half));
            (open_fraction(radius).log() * -2.0).sqrt() * (fraction(angle) * TAU).cos()
        })
    }

    /// A standard Gumbel `f32`, from word `i`. It is always finite.
    #[track_caller]
    pub fn gumbel(self, axes: impl AsRef<[Axis]>) -> Val {
        // The largest come from fractions near zero, where a float is finest.
        -(-(-open_fraction(self.bits(axes))).log1p()).log()
    }

    /// Half `i % 2` of word `i / 2`, the low half first.
    #[track_caller]
    pub(crate) fn halves(self, axes: &[Axis]) -> Val {
        let index = position(axes);
        as_one_step(|| {
            let word = self.word(index / 8, index % 8 / 2);
            (index % 2).eq(0).select(word & 0xffff, word >> 16)
        })
    }

    /// The axes of a value along which neither the seed nor the offset differs, but for `without`.
    #[track_caller]
    pub(crate) fn shared_axes(self, value: Val, without: Axis) -> Vec<Axis> {
        value.axes_without(&[self.seed, self.offset], &[without])
    }

    fn word(self, block: Val, which: Val) -> Val {
        let split = |whole: Val| [whole, whole >> 32].map(|half| half.to_type(Type::U32));
        let ([mut a, mut b], [mut c, mut d]) = (split(block), split(self.offset));
        let mut key = split(self.seed);
        for _ in 0..ROUNDS {
            let [first, second] = [(a, MULTIPLIERS[0]), (c, MULTIPLIERS[1])]
                .map(|(word, by)| split(word.to_type(Type::U64) * by));
            (a, b, c, d) = (second[1] ^ b ^ key[0], second[0], first[1] ^ d ^ key[1], first[0]);
            key = [0, 1].map(|half| key[half] + KEY_STEPS[half]);
        }
        which.lt(2).select(which.eq(0).select(a, b), which.eq(2).select(c, d))
    }
}

#[track_caller]
fn fraction(word: Val) -> Val {
    (word >> (32 - FLOAT_BITS)).to_type(Type::F32) * 0.5f64.powi(FLOAT_BITS as i32)
}

/// Never 0, and never 1.
#[track_caller]
fn open_fraction(word: Val) -> Val {
    ((word.to_type(Type::F32) + 0.5) * 0.5f64.powi(32)).minimum(1.0 - 0.5f64.powi(FLOAT_BITS as i32))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Program, Tensor, U32, U64};

    #[test]
    fn philox_gives_random123s_published_vectors() -> Result<(), crate::Error> {
        // The key, the counter's low half and its high half, and the words.
        let vectors: [([u64; 3], [u32; 4]); 3] = [
            ([0; 3], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
            ([u64::MAX; 3], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
            (
                [0x299f_31d0_a409_3822, 0x85a3_08d3_243f_6a88, 0x0370_7344_1319_8a2e],
                [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
            ),
        ];
        let program = Program::build("philox", |k| {
            let (n, [seed, block, offset]) =
                (k.axis("n").exactly(4), ["seed", "block", "offset"].map(|name| k.scalar(name, U64)));
            k.output("words", U32, [n], Random::new(seed, offset).word(block, n.index()));
            k.output("first", U32, [n], Random::new(seed, offset).bits(n));
        })?;
        let device = Device::simulator();
        let (kernel, words, first) = (
            device.compile(&program)?,
            Tensor::zeros(&device, U32, &[4])?,
            Tensor::zeros(&device, U32, &[4])?,
        );
        for ([seed, block, offset], expected) in vectors {
            let call = kernel.call().scalar("seed", seed).scalar("block", block).scalar("offset", offset);
            call.output("words", &words).output("first", &first).run()?;
            assert_eq!(words.to_vec::<u32>()?, expected);
            assert_eq!(first.to_vec::<u32>()? == expected, block == 0);
        }
        Ok(())
    }
}
