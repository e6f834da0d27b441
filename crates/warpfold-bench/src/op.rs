//! The suite's ops, with the inputs, outputs and dtypes that `scripts/peers.py` gives them.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use warpfold::ops::{self, CrossEntropy};
use warpfold::{Axis, BF16, Builder, DType, F8E4M3, F16, F32, I64, Program};

use crate::{CaseError, Length};

/// What the norms add to the variance.
pub const EPS: f64 = 1e-6;
const ATTENTION_SCALE: f64 = 0.125;
const MAX_RANK: usize = 8;

macro_rules! ops {
    ($($variant:ident $name:literal $ranks:expr,)*) => {
        /// An op of the suite.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum Op {
            $($variant,)*
        }

        impl Op {
            /// Every op.
            pub const ALL: [Op; [$($name),*].len()] = [$(Op::$variant),*];

            /// Its name in suite files.
            pub fn name(self) -> &'static str {
                match self {
                    $(Op::$variant => $name,)*
                }
            }

            /// How many lengths its shape may have.
            pub fn ranks(self) -> RangeInclusive<usize> {
                match self {
                    $(Op::$variant => $ranks,)*
                }
            }
        }
    };
}

ops! {
    SumRows "sum_rows" 1..=MAX_RANK,
    SumCols "sum_cols" 1..=MAX_RANK,
    SumMid "sum_mid" 2..=MAX_RANK,
    SumAll "sum_all" 1..=MAX_RANK,
    VarMeanAll "var_mean_all" 1..=MAX_RANK,
    BatchNormStats "batch_norm_stats" 3..=MAX_RANK,
    ArgmaxRows "argmax_rows" 1..=MAX_RANK,
    Softmax "softmax" 1..=MAX_RANK,
    SoftmaxCols "softmax_cols" 1..=MAX_RANK,
    CausalSoftmax "causal_softmax" 2..=MAX_RANK,
    SoftmaxBwd "softmax_bwd" 1..=MAX_RANK,
    RmsNorm "rms_norm" 1..=MAX_RANK,
    AddRmsNorm "add_rms_norm" 1..=MAX_RANK,
    LayerNorm "layer_norm" 1..=MAX_RANK,
    GroupNorm "group_norm" 3..=MAX_RANK,
    QuantFp8 "quant_fp8" 1..=MAX_RANK,
    CrossEntropy "cross_entropy" 2..=2,
    CrossEntropyGrad "cross_entropy_grad" 2..=2,
    RmsNormBwd "rms_norm_bwd" 2..=2,
    LayerNormBwd "layer_norm_bwd" 2..=2,
}

impl Op {
    /// The op's program, with these lengths declared. Its axes are [`Op::axis_names`].
    pub fn program(self, dtype: DType, lengths: &[Length]) -> Result<Program, CaseError> {
        let ranks = self.ranks();
        if !ranks.contains(&lengths.len()) {
            let (least, most) = ranks.into_inner();
            let wanted = if least == most { least.to_string() } else { format!("{least} to {most}") };
            return Err(CaseError::Rank { op: self, wanted, found: lengths.len() });
        }
        Ok(Program::build(self.name(), |k| {
            let declare = |(name, &length): (String, &Length)| match length {
                Length::Exact(length) => k.axis(name).exactly(length),
                Length::AtMost(bound) => k.axis(name).at_most(bound),
                Length::Unknown => k.axis(name),
            };
            let axes: Vec<Axis> = Op::axis_names(lengths.len()).zip(lengths).map(declare).collect();
            self.define(k, dtype, &axes);
        })?)
    }

    /// The names of a shape's axes, outermost first.
    pub fn axis_names(rank: usize) -> impl Iterator<Item = String> {
        (0..rank).map(move |position| match rank - position {
            1 => "columns".into(),
            2 => "rows".into(),
            3 => "batch".into(),
            _ => format!("outer{position}"),
        })
    }

    fn define(self, k: &Builder, dtype: DType, all: &[Axis]) {
        let (&last, outer) = all.split_last().expect("every op has an axis");
        let full = |name| k.input(name, dtype, all);
        let weight = |name| k.input(name, dtype, [last]);
        let statistic = |name| k.input(name, F32, outer);
        let target = || k.input("target", I64, outer);
        match self {
            Op::SumRows => k.output("y", dtype, outer, full("x").sum(last)),
            Op::SumCols => k.output("y", dtype, &all[1..], full("x").sum(all[0])),
            Op::SumMid => k.output("y", dtype, [&all[..1], &all[2..]].concat(), full("x").sum(all[1])),
            Op::SumAll => k.output("y", dtype, [], full("x").sum(all)),
            Op::VarMeanAll => {
                let (variance, mean) = full("x").var_mean(all, 0);
                k.output("variance", dtype, [], variance);
                k.output("mean", dtype, [], mean);
            }
            Op::BatchNormStats => {
                let (stats, kept) = (ops::batch_stats(full("x"), [all[0], all[2]]), [&all[1..2], &all[3..]]);
                k.output("variance", dtype, kept.concat(), stats.variance);
                k.output("mean", dtype, kept.concat(), stats.mean);
            }
            Op::ArgmaxRows => k.output("y", I64, outer, full("x").argmax(last)),
            Op::Softmax => k.output("y", dtype, all, ops::softmax(full("x"), last)),
            Op::SoftmaxCols => k.output("y", dtype, all, ops::softmax(full("x"), all[0])),
            Op::CausalSoftmax => {
                let hidden = last.index().gt(outer[outer.len() - 1].index());
                let scores = hidden.select(f32::NEG_INFINITY, full("x") * ATTENTION_SCALE);
                k.output("y", dtype, all, ops::softmax(scores, last));
            }
            Op::SoftmaxBwd => k.output("dx", dtype, all, ops::softmax_backward(full("dy"), full("y"), last)),
            Op::RmsNorm => k.output("y", dtype, all, ops::rms_norm(full("x"), weight("w"), last, EPS)),
            Op::AddRmsNorm => {
                let h = (full("x") + full("residual")).round_to(dtype);
                k.output("y", dtype, all, ops::rms_norm(h, weight("w"), last, EPS));
                k.output("h", dtype, all, h);
            }
            Op::LayerNorm => {
                k.output("y", dtype, all, ops::layer_norm(full("x"), weight("w"), weight("b"), last, EPS));
            }
            // Each channel is a group of its own, so there is no axis to split.
            Op::GroupNorm => k.output("y", dtype, all, ops::layer_norm(full("x"), 1.0, 0.0, &all[2..], EPS)),
            Op::QuantFp8 => {
                let (values, scale) = ops::quantize(full("x"), last, F8E4M3);
                k.output("y", F8E4M3, all, values);
                k.output("scale", F32, outer, scale);
            }
            Op::CrossEntropy => k.output("loss", dtype, outer, ops::cross_entropy(full("x"), target(), last)),
            Op::CrossEntropyGrad => {
                let entropy = CrossEntropy::new(full("x"), target(), last);
                k.output("loss", F32, outer, entropy.loss());
                k.output("dx", dtype, all, entropy.gradient());
            }
            Op::RmsNormBwd => {
                let (dy, x, w) = (full("dy"), full("x"), weight("w"));
                let (dx, dw) = ops::rms_norm_backward(dy, x, w, statistic("rstd"), outer, last);
                k.output("dx", dtype, all, dx);
                k.output("dw", dtype, [last], dw);
            }
            Op::LayerNormBwd => {
                let (dy, x, w) = (full("dy"), full("x"), weight("w"));
                let (mean, rstd) = (statistic("mean"), statistic("rstd"));
                let (dx, dw, db) = ops::layer_norm_backward(dy, x, w, mean, rstd, outer, last);
                k.output("dx", dtype, all, dx);
                k.output("dw", dtype, [last], dw);
                k.output("db", dtype, [last], db);
            }
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Op {
    type Err = CaseError;

    fn from_str(text: &str) -> Result<Op, CaseError> {
        let found = Op::ALL.into_iter().find(|op| op.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| CaseError::Op(text.into()))
    }
}

/// Reads one of the suite's dtypes.
pub fn parse_dtype(text: &str) -> Result<DType, CaseError> {
    let found = [F32, F16, BF16].into_iter().find(|dtype| dtype.to_string().eq_ignore_ascii_case(text));
    found.ok_or_else(|| CaseError::DType(text.into()))
}
