//! Selection, sorting and sampling.

use warpfold::{Axis, BF16, F32, I32, Random, Val, ops};

use crate::Fill;
use crate::programs::Sheet;

/// The deviation of a language model's logits.
const LOGIT_SPREAD: f64 = 4.0;

fn rows(k: &Sheet, sizes: &[usize], fill: Fill) -> (Val, [Axis; 2]) {
    let axes = [k.lead("rows", sizes[0], 0), k.axis("n", sizes[1], 0)];
    (k.filled("x", F32, axes, fill), axes)
}

fn random(k: &Sheet) -> Random {
    Random::new(k.filled("seed", I32, [], Fill::Between(0.0, 1e9)), 0)
}

pub fn top_k(k: &Sheet, sizes: &[usize]) {
    let ((x, [rows, n]), places) = (rows(k, sizes, Fill::Spread(LOGIT_SPREAD)), k.axis("k", sizes[2], 0));
    let (values, indices) = x.top_k_unordered(n, places);
    k.output("values", F32, [rows, places], values);
    k.output("indices", I32, [rows, places], indices);
}

pub fn sample(k: &Sheet, sizes: &[usize]) {
    let (logits, [rows, n]) = rows(k, sizes, Fill::Spread(LOGIT_SPREAD));
    let sampler = ops::Sampler::new(logits, n).top_p(0.9);
    let sampler = sizes.get(2).map_or(sampler, |&count| sampler.top_k(count as i64));
    k.output("token", I32, [rows], sampler.draw(random(k)));
}

/// With every setting a value of the row.
pub fn whole_sampler(k: &Sheet, sizes: &[usize]) {
    let ((logits, [rows, n]), past) =
        (rows(k, sizes, Fill::Spread(LOGIT_SPREAD)), k.axis("past", sizes[2], 0));
    let each = |name: &str, low: f64, high: f64| k.filled(name, F32, [rows], Fill::Between(low, high));
    let sampler = ops::Sampler::new(logits, n)
        .history(k.filled("history", I32, [rows, past], k.below(n)), past)
        .repetition_penalty(each("repetition", 1.0, 1.3))
        .frequency_penalty(each("frequency", 0.0, 0.5))
        .presence_penalty(each("presence", 0.0, 0.5))
        .temperature(each("temperature", 0.5, 1.5))
        .top_k(k.filled("k", I32, [rows], Fill::Between(0.0, 100.0)))
        .top_p(each("p", 0.8, 1.0))
        .min_p(each("min_p", 0.0, 0.05));
    k.output("token", I32, [rows], sampler.draw(random(k)));
}

pub fn median(k: &Sheet, sizes: &[usize]) {
    let (x, [rows, n]) = rows(k, sizes, Fill::Normal);
    k.output("y", F32, [rows], x.median(n));
}

pub fn sort(k: &Sheet, sizes: &[usize]) {
    let (x, all @ [_, n]) = rows(k, sizes, Fill::Normal);
    k.output("y", F32, all, x.sort(n));
    k.output("order", I32, all, x.argsort(n));
}

pub fn dropout_norm(k: &Sheet, sizes: &[usize]) {
    let all @ [_, n] = [k.lead("rows", sizes[0], 0), k.axis("n", sizes[1], 0)];
    let sum = ops::dropout(k.input("x", BF16, all), 0.1, all, random(k)) + k.input("residual", BF16, all);
    let [weight, bias] = ["weight", "bias"].map(|name| k.input(name, BF16, [n]));
    k.output("sum", BF16, all, sum);
    k.output("y", BF16, all, ops::layer_norm(sum, weight, bias, n, 1e-6));
}

pub fn router(k: &Sheet, sizes: &[usize]) {
    let (tokens, experts, top) =
        (k.lead("tokens", sizes[0], 0), k.axis("experts", sizes[1], 0), k.axis("top", sizes[2], 0));
    let (best, chosen) = k.input("logits", BF16, [tokens, experts]).top_k(experts, top);
    k.output("weights", F32, [tokens, top], ops::softmax(best, top));
    k.output("chosen", I32, [tokens, top], chosen);
}
