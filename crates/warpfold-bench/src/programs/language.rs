//! Programs from language models.

use warpfold::{BF16, BOOL, F8E4M3, F16, F32, I32, I64, ops};

use super::{Sheet, silu};
use crate::EPS;
use crate::Fill::{Between, Chance, Shuffled};

pub(super) fn gated_rms_norm_of(k: &Sheet, tokens: usize) {
    let (t, d, g) = (k.lead("t", tokens, 3), k.axis("d", 5120, 80), k.axis("g", 8, 2));
    let members = k.split_into(d, g);
    let h = k.input("x", BF16, [t, d]) * silu(k.input("z", BF16, [t, d]));
    k.output("y", BF16, [t, d], ops::rms_norm(h, k.input("w", BF16, [d]), members, EPS));
}

/// Queries and keys in one call, with GPT-J's interleaved pairs.
pub(super) fn qk_norm_rope(k: &Sheet) {
    let (t, hq, hk) = (k.lead("t", 8192, 3), k.axis("hq", 32, 4), k.axis("hk", 8, 2));
    let (d, pairs) = (k.axis("d", 128, 16), k.axis("pairs", 64, 8));
    let side = k.split_into(d, pairs);
    let (cos, sin) = (k.input("cos", F32, [t, pairs]), k.input("sin", F32, [t, pairs]));
    for (name, h) in [("q", hq), ("k", hk)] {
        let y =
            ops::rms_norm(k.input(name, BF16, [t, h, d]), k.input(&format!("w{name}"), BF16, [d]), d, EPS);
        let other = y.at(side, 1 - side.index());
        k.output(
            &format!("{name}_out"),
            BF16,
            [t, h, d],
            y * cos + side.index().eq(0).select(-other, other) * sin,
        );
    }
}

pub(super) fn softcap_masked_softmax(k: &Sheet) {
    let (b, h, q, n) = (k.lead("b", 4, 2), k.axis("h", 16, 2), k.axis("q", 768, 3), k.axis("n", 1536, 48));
    let (x, mask) = (k.input("x", BF16, [b, h, q, n]), k.filled("mask", BOOL, [b, q, n], Chance(0.8)));
    k.output(
        "p",
        BF16,
        [b, h, q, n],
        ops::softmax(mask.select((x / 50.0).tanh() * 50.0, f32::NEG_INFINITY), n),
    );
}

pub(super) fn swiglu_group_quant(k: &Sheet) {
    let (t, two, d, group) =
        (k.lead("t", 8192, 3), k.axis("two", 2, 2), k.axis("d", 7168, 48), k.axis("group", 128, 16));
    let groups = k.split_by(d, group);
    let x = k.input("gate_up", BF16, [t, two, d]);
    let (q, scale) = ops::quantize(silu(x.at(two, 0)) * x.at(two, 1), group, F8E4M3);
    k.output("q", F8E4M3, [t, d], q);
    k.output("scale", F32, [t, groups], scale);
}

pub(super) fn kl_loss_grad(k: &Sheet) {
    let (t, v) = (k.lead("t", 512, 3), k.axis("v", 128256, 200));
    let log_q = ops::log_softmax(k.input("student", BF16, [t, v]), v);
    let log_p = ops::log_softmax(k.input("teacher", BF16, [t, v]), v);
    k.output("loss", F32, [t], (log_p.exp() * (log_p - log_q)).sum(v));
    k.output("grad", BF16, [t, v], log_q.exp() - log_p.exp());
}

pub(super) fn z_loss(k: &Sheet) {
    let (t, v) = (k.lead("t", 2048, 5), k.axis("v", 50304, 200));
    let (x, label) = (k.input("x", BF16, [t, v]), k.filled("label", I64, [t], k.below(v)));
    let lse = x.logsumexp(v);
    k.output("loss", F32, [], (lse - x.at(v, label) + 1e-4 * lse.square()).mean(t));
}

pub(super) fn entropy(k: &Sheet) {
    let (t, v) = (k.lead("t", 1024, 3), k.axis("v", 151936, 200));
    let x = k.input("x", BF16, [t, v]);
    k.output("entropy", F32, [t], x.logsumexp(v) - (ops::softmax(x, v) * x).sum(v));
}

pub(super) fn moe_combine_of(k: &Sheet, tokens: usize) {
    let (t, e, d) = (k.lead("t", tokens, 3), k.axis("e", 8, 4), k.axis("d", 4096, 40));
    k.output("y", BF16, [t, d], (k.input("x", BF16, [t, e, d]) * k.input("w", F32, [t, e])).sum(e));
}

/// The experts' rows are in expert order, and each token looks its own up.
pub(super) fn moe_unpermute(k: &Sheet) {
    let (t, e, d, rows) =
        (k.lead("t", 4096, 3), k.axis("e", 6, 2), k.axis("d", 5120, 40), k.lead("rows", 4096 * 6, 6));
    let (x, row) = (k.input("x", BF16, [rows, d]), k.filled("row", I32, [t, e], Shuffled));
    k.output("y", BF16, [t, d], (x.at(rows, row) * k.input("w", F32, [t, e])).sum(e));
}

pub(super) fn attention_merge_of(k: &Sheet, tokens: usize, splits: usize) {
    let (t, h, s, d) =
        (k.lead("t", tokens, 3), k.axis("h", 32, 2), k.axis("s", splits, 4), k.axis("d", 128, 16));
    let (o, lse) = (k.input("o", F32, [s, t, h, d]), k.input("lse", F32, [s, t, h]));
    k.output("out", BF16, [t, h, d], (ops::softmax(lse, s) * o).sum(s));
    k.output("out_lse", F32, [t, h], lse.logsumexp(s));
}

pub(super) fn decode_attention(k: &Sheet) {
    let (b, h, g) = (k.lead("b", 16, 2), k.axis("h", 8, 2), k.axis("g", 4, 2));
    let (n, d, e) = (k.axis("n", 4096, 24), k.axis("d", 128, 16), k.axis("e", 128, 16));
    let (q, keys) = (k.input("q", BF16, [b, h, g, d]), k.input("k", BF16, [b, h, n, d]));
    let p = ops::softmax((q * keys).sum(d) * d.length().rsqrt(), n);
    k.output("o", BF16, [b, h, g, e], (p * k.input("v", BF16, [b, h, n, e])).sum(n));
}

pub(super) fn gemv(k: &Sheet) {
    let (m, n) = (k.lead("m", 14336, 5), k.axis("n", 4096, 64));
    k.output("y", BF16, [m], (k.input("w", BF16, [m, n]) * k.input("x", BF16, [n])).sum(n));
}

/// Eight 4-bit weights to a word, and a scale for each 128.
pub(super) fn gemv_int4(k: &Sheet) {
    let (m, groups) = (k.lead("m", 28672, 5), k.axis("groups", 64, 3));
    let (words, nibbles) = (k.axis("words", 16, 4), k.axis("nibbles", 8, 8));
    let packed = k.filled("packed", I32, [m, groups, words], Between(-2e9, 2e9));
    let w = (((packed >> (nibbles.index() * 4).cast(I32)) & 15) - 8) * k.input("scale", F16, [m, groups]);
    k.output("y", F16, [m], (w * k.input("x", F16, [groups, words, nibbles])).sum([groups, words, nibbles]));
}

pub(super) fn lora_down(k: &Sheet) {
    let (t, d, r) = (k.lead("t", 16384, 5), k.axis("d", 4096, 64), k.axis("r", 8, 4));
    k.output("y", BF16, [t, r], (k.input("x", BF16, [t, d]) * k.input("a", BF16, [r, d])).sum(d));
}

pub(super) fn adaln(k: &Sheet) {
    let (b, t, d) = (k.lead("b", 8, 2), k.axis("t", 4096, 3), k.axis("d", 1152, 72));
    let x = k.input("x", BF16, [b, t, d]);
    let (scale, shift) = (k.input("scale", BF16, [b, d]), k.input("shift", BF16, [b, d]));
    k.output("y", BF16, [b, t, d], ops::layer_norm(x, 1.0 + scale, shift, d, EPS));
}

pub(super) fn adaln_backward(k: &Sheet) {
    let (b, t, d) = (k.lead("b", 8, 2), k.axis("t", 4096, 5), k.axis("d", 1152, 72));
    let (dy, x, scale) =
        (k.input("dy", BF16, [b, t, d]), k.input("x", BF16, [b, t, d]), k.input("scale", BF16, [b, d]));
    let (mean, rstd) = (k.input("mean", F32, [b, t]), k.filled("rstd", F32, [b, t], Between(0.5, 1.5)));
    let (xhat, g) = ((x - mean) * rstd, dy * (1.0 + scale));
    k.output("dx", BF16, [b, t, d], (g - g.mean(d) - xhat * (g * xhat).mean(d)) * rstd);
    k.output("dscale", F32, [b, d], (dy * xhat).sum(t));
    k.output("dshift", F32, [b, d], dy.sum(t));
}

pub(super) fn weight_norm(k: &Sheet) {
    let (o, i, taps) = (k.lead("o", 1536, 5), k.axis("i", 1536, 12), k.axis("taps", 7, 7));
    let v = k.input("v", F32, [o, i, taps]);
    k.output("w", F32, [o, i, taps], v * k.input("g", F32, [o]) / v.l2_norm([i, taps]));
}
