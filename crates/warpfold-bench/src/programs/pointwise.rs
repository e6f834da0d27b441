//! Pointwise programs and copies.

use warpfold::{BF16, F16, F32, U8};

use super::Sheet;
use crate::Fill::Between;

pub(super) fn adamw(k: &Sheet) {
    let n = k.lead("n", 16 << 20, 300);
    let (p, g) = (k.input("p", F32, [n]), k.input("g", BF16, [n]));
    let m = 0.9 * k.input("m", F32, [n]) + 0.1 * g;
    let v = 0.999 * k.filled("v", F32, [n], Between(0.1, 1.0)) + 0.001 * g * g;
    k.output("p_out", F32, [n], p * 0.9999 - 1e-3 * m / (v.sqrt() + 1e-8));
    k.output("m_out", F32, [n], m);
    k.output("v_out", F32, [n], v);
}

pub(super) fn transpose(k: &Sheet) {
    let (m, n) = (k.lead("m", 8192, 24), k.axis("n", 7168, 40));
    k.output("y", BF16, [n, m], k.input("x", BF16, [m, n]));
}

pub(super) fn image_to_chw(k: &Sheet) {
    let (n, h, w, c) = (k.lead("n", 256, 2), k.axis("h", 224, 4), k.axis("w", 224, 8), k.axis("c", 3, 3));
    let x = k.filled("x", U8, [n, h, w, c], Between(0.0, 256.0)) / 255.0;
    let (mean, std) =
        (k.filled("mean", F32, [c], Between(0.4, 0.5)), k.filled("std", F32, [c], Between(0.2, 0.3)));
    k.output("y", F16, [n, c, h, w], (x - mean) / std);
}
