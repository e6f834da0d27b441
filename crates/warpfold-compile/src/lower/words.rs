//! Converts between typed values and the 32-bit words that memory and shuffles move.

use warpfold_ir::kernel::{Expr, Value, Values};
use warpfold_ir::scalar::{DType, Op, Type};

use super::builder::Builder;
use crate::algebra::Algebra;

impl Builder {
    /// One of the elements that `words` hold, widened.
    pub fn decode(&mut self, dtype: DType, words: &[Value], element: u32) -> Value {
        let first = (element * dtype.bytes() / 4) as usize;
        let bits = match dtype.bytes() {
            8 => {
                let [low, high] = [words[first], words[first + 1]].map(|word| self.cast(word, Type::U64));
                let high = self.with_int(Op::Shl, high, 32);
                self.apply(Op::Or, &[low, high])
            }
            4 => words[first],
            bytes => return self.define(Expr::Unpack(dtype, words[first], element % (4 / bytes))),
        };
        self.apply(Op::Bitcast(dtype.widened()), &[bits])
    }

    /// Widened elements, rounded and laid out as memory holds them.
    pub fn encode(&mut self, dtype: DType, elements: &[Value]) -> Values {
        let mut words = Values::new();
        for group in elements.chunks(4u32.div_ceil(dtype.bytes()) as usize) {
            match dtype.bytes() {
                8 => {
                    let bits = self.apply(Op::Bitcast(Type::U64), group);
                    let high = self.with_int(Op::Shr, bits, 32);
                    words.extend([bits, high].map(|half| self.cast(half, Type::U32)));
                }
                4 => words.push(self.apply(Op::Bitcast(Type::U32), group)),
                _ => {
                    let unrounded =
                        group.iter().map(|&element| self.before_rounding(element, dtype)).collect();
                    words.push(self.define(Expr::Pack(dtype, unrounded)));
                }
            }
        }
        words
    }

    /// What another thread needs of a value. A constant is the same everywhere, and an index often fits one word.
    pub fn words_of(&mut self, value: Value) -> Values {
        let narrow = self.as_narrow(value).unwrap_or(value);
        if self.as_constant(value).is_some() {
            Values::new()
        } else {
            self.encode(self.types[narrow].dtype(), &[narrow])
        }
    }

    /// Another thread's counterpart of `own`, from each of the words that [`Self::words_of`] gave there.
    pub fn counterpart(&mut self, own: Value, word: &mut dyn FnMut(&mut Builder, usize) -> Value) -> Value {
        if self.as_constant(own).is_some() {
            return own;
        }
        let narrow = self.as_narrow(own).unwrap_or(own);
        let words: Values =
            (0..self.types[narrow].words() as usize).map(|number| word(self, number)).collect();
        let value = self.decode(self.types[narrow].dtype(), &words, 0);
        self.cast(value, self.types[own])
    }

    /// The `words` that start `shift` bytes into `window`, which has twice as many. The shift is an
    /// `I32` multiple of `grain`, and less than the bytes wanted.
    pub fn shift_down(&mut self, window: &[Value], shift: Value, grain: u32) -> Values {
        let words = window.len() / 2;
        let mut window = window.to_vec();
        for step in [2, 1].into_iter().filter(|&step| step < words && step as u32 * 4 >= grain) {
            let bit = self.with_int(Op::And, shift, step as u32 * 4);
            let moves = self.with_int(Op::Ne, bit, 0);
            window = window
                .iter()
                .zip(&window[step..])
                .map(|(&stay, &moved)| self.masked(Some(moves), moved, stay))
                .collect();
        }
        if grain >= 4 {
            return window[..words].into();
        }
        let bits = self.with_int(Op::Shl, shift, 3);
        let bits = self.cast(bits, Type::U32);
        (0..words).map(|word| self.define(Expr::FunnelShift(window[word], window[word + 1], bits))).collect()
    }

    /// Packing rounds, so it can skip a rounding to the same dtype.
    fn before_rounding(&self, value: Value, dtype: DType) -> Value {
        match self.definition(value) {
            Some(Expr::Apply(Op::RoundTo(rounded), from)) if *rounded == dtype => from[0],
            _ => value,
        }
    }
}
