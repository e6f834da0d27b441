//! Derived backward passes, 4-bit formats, and optimisers over lists of tensors.

use warpfold::{Axis, BF16, F4E2M1X2, F8E4M3, F8E8M0, F32, I64, U4X2, Val, ops};

use super::Pattern;
use crate::Fill;
use crate::op::EPS;
use crate::programs::Sheet;

fn matrix(k: &Sheet, sizes: &[usize]) -> [Axis; 2] {
    [k.lead("rows", sizes[0], 0), k.lead("n", sizes[1], 0)]
}

/// It reads the softmax's input, where the written pass reads its result.
pub fn softmax_derived(k: &Sheet, sizes: &[usize]) {
    let all @ [_, n] = matrix(k, sizes);
    let [dy, x] = ["dy", "x"].map(|name| k.input(name, BF16, all));
    k.output("dx", BF16, all, k.builder.gradient(ops::softmax(x, n), dy, [x])[0]);
}

pub fn cross_entropy_derived(k: &Sheet, sizes: &[usize]) {
    loss_and_gradient(k, matrix(k, sizes));
}

/// With no communicator it is one rank, and a copy takes the collective's place.
pub fn cross_entropy_sharded(k: &Sheet, sizes: &[usize]) {
    let [rows, n] = matrix(k, sizes);
    loss_and_gradient(k, [rows, n.sharded()]);
}

/// The gradient from each row's `logsumexp`. With `cross_entropy`, it makes the two passes that a sharded loss needs.
pub fn cross_entropy_second_pass(k: &Sheet, sizes: &[usize]) {
    let all @ [rows, n] = matrix(k, sizes);
    let shares = (k.input("x", BF16, all) - k.filled("total", F32, [rows], Fill::Between(10.0, 12.0))).exp();
    let is_target = n.index().eq(k.filled("target", I64, [rows], k.below(n)));
    k.output("dx", BF16, all, is_target.select(shares - 1.0, shares));
}

fn loss_and_gradient(k: &Sheet, all @ [rows, n]: [Axis; 2]) {
    let x = k.input("x", BF16, all);
    let loss = ops::cross_entropy(x, k.filled("target", I64, [rows], k.below(n)), n);
    k.output("loss", F32, [rows], loss);
    k.output("dx", BF16, all, k.builder.gradient(loss, 1.0, [x])[0]);
}

/// The norms find their statistics again, where the written passes are given them.
pub fn norm_derived(k: &Sheet, sizes: &[usize], is_centred: bool) {
    let all @ [_, n] = matrix(k, sizes);
    let ([dy, x], w) = (["dy", "x"].map(|name| k.input(name, BF16, all)), k.input("w", BF16, [n]));
    let b = if is_centred { k.input("b", BF16, [n]) } else { w };
    let y = if is_centred { ops::layer_norm(x, w, b, n, EPS) } else { ops::rms_norm(x, w, n, EPS) };
    let [dx, dw, db] = k.builder.gradient(y, dy, [x, w, b]);
    k.output("dx", BF16, all, dx);
    k.output("dw", BF16, [n], dw);
    if is_centred {
        k.output("db", BF16, [n], db);
    }
}

/// The input, and its rows, columns, blocks and the axis within a block.
fn blocked(k: &Sheet, sizes: &[usize], length: usize) -> (Val, [Axis; 4]) {
    let (rows, n, block) =
        (k.lead("rows", sizes[0], 0), k.axis("n", sizes[1], 0), k.axis("block", length, 0));
    (k.input("x", BF16, [rows, n]), [rows, n, k.split_by(n, block), block])
}

pub fn nvfp4(k: &Sheet, sizes: &[usize]) {
    let (x, [rows, n, blocks, block]) = blocked(k, sizes, 16);
    let (values, scale) =
        ops::quantize_nvfp4(x, block, k.filled("global", F32, [], Fill::Between(256.0, 256.0)));
    k.output("values", F4E2M1X2, [rows, n], values);
    k.output("scale", F8E4M3, [rows, blocks], scale);
}

pub fn mxfp4(k: &Sheet, sizes: &[usize]) {
    let (x, [rows, n, blocks, block]) = blocked(k, sizes, 32);
    let (values, scale) = ops::quantize_mxfp4(x, block);
    k.output("values", F4E2M1X2, [rows, n], values);
    k.output("scale", F8E8M0, [rows, blocks], scale);
}

pub fn int4_gemv(k: &Sheet, sizes: &[usize]) {
    let (rows, n) = (k.lead("rows", sizes[0], 0), k.axis("n", sizes[1], 0));
    let groups = k.split_by(n, k.axis("group", 128, 0));
    let q = k.filled("q", U4X2, [rows, n], Fill::Listed(Pattern::Nibbles(sizes[0] * sizes[1])));
    let [scale, zero] =
        ["scale", "zero"].map(|name| k.filled(name, BF16, [rows, groups], Fill::Spread(0.01)));
    k.output("y", BF16, [rows], (((q - 8) * scale + zero) * k.input("x", BF16, [n])).sum(n));
}

/// The axis of a transformer's parameters, and the size of each.
fn parameters(k: &Sheet, sizes: &[usize]) -> (Axis, Vec<usize>) {
    let (elements, d) = (k.builder.axis("elements"), sizes[1]);
    elements.listed(k.builder.axis("tensors"));
    let layer = [1, 1, 3 * d, 3, d, 1, 1, 1, 4 * d, 4, 4 * d, 1];
    let rows =
        [32768, 1024].into_iter().chain(layer.into_iter().cycle().take(layer.len() * sizes[0])).chain([1, 1]);
    (elements, rows.map(|rows| rows * d).collect())
}

pub fn grad_norm(k: &Sheet, sizes: &[usize]) {
    let (elements, members) = parameters(k, sizes);
    k.output("norm", F32, [], k.list("g", elements, &members, Fill::Spread(0.02)).l2_norm(elements));
}

pub fn adamw(k: &Sheet, sizes: &[usize]) {
    let (step, rate, betas, decay, eps) = (10, 0.01, [0.9f64, 0.95], 0.1, 1e-8);
    let ((elements, members), spread) = (parameters(k, sizes), Fill::Spread(0.02));
    let g = k.list("g", elements, &members, spread);
    let [p, m, v] = [("p", spread), ("m", spread), ("v", Fill::Between(1e-4, 1e-3))]
        .map(|(name, fill)| k.updated_list(name, elements, &members, fill));
    let (mean, square) =
        (m.read() * betas[0] + g * (1.0 - betas[0]), v.read() * betas[1] + g * g * (1.0 - betas[1]));
    let [first, second] = betas.map(|beta| 1.0 / (1.0 - beta.powi(step)));
    p.write(p.read() * (1.0 - rate * decay) - mean * (rate * first) / ((square * second).sqrt() + eps));
    m.write(mean);
    v.write(square);
}
