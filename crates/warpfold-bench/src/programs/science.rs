//! Programs from science and statistics.

use warpfold::{Axis, F32, F64, I64, Val};

use super::Sheet;
use crate::Fill::Between;

pub(super) fn vq_nearest(k: &Sheet) {
    let (n, m, d) = (k.lead("n", 65536, 5), k.axis("m", 1024, 12), k.axis("d", 64, 8));
    let (least, index) =
        (k.input("x", F32, [n, d]) - k.input("codes", F32, [m, d])).square().sum(d).min_with_index(m);
    k.output("distance", F32, [n], least.sqrt());
    k.output("index", I64, [n], index);
}

pub(super) fn n_body(k: &Sheet) {
    let (i, j, d) = (k.lead("i", 16384, 20), k.lead("j", 16384, 20), k.axis("d", 3, 3));
    let x = k.input("x", F32, [i, d]);
    let delta = x.at(i, j.index()) - x;
    let inverse = (delta.square().sum(d) + 0.01).rsqrt();
    let mass = k.filled("mass", F32, [j], Between(0.5, 1.5));
    k.output("a", F32, [i, d], (delta * (mass * inverse * inverse * inverse)).sum(j));
}

pub(super) fn sinkhorn_step(k: &Sheet) {
    let (i, j) = (k.lead("i", 8192, 7), k.axis("j", 8192, 40));
    let (cost, g) =
        (k.filled("cost", F32, [i, j], Between(0.0, 1.0)), k.filled("g", F32, [j], Between(0.0, 0.1)));
    let f = -0.05 * ((g - cost) / 0.05).logsumexp(j);
    k.output("f_out", F32, [i], f);
    k.output("g_out", F32, [j], -0.05 * ((f - cost) / 0.05).logsumexp(i));
}

pub(super) fn moments(k: &Sheet, x: Val, over: Axis, each: Axis) {
    let mean = x.mean(over);
    let d = x - mean;
    let var = d.square().mean(over);
    k.output("mean", F32, [each], mean);
    k.output("var", F32, [each], var);
    k.output("skew", F32, [each], (d.square() * d).mean(over) / var.pow(1.5));
    k.output("kurtosis", F32, [each], d.square().square().mean(over) / var.square());
}

pub(super) fn moments_rows(k: &Sheet) {
    let (c, n) = (k.lead("c", 2048, 3), k.axis("n", 30000, 100));
    moments(k, k.input("x", F32, [c, n]), n, c);
}

pub(super) fn column_correlation(k: &Sheet) {
    let (n, c) = (k.lead("n", 100000, 50), k.axis("c", 300, 12));
    let (x, y) = (k.input("x", F32, [n, c]), k.input("y", F32, [n, c]));
    let (dx, dy) = (x - x.mean(n), y - y.mean(n));
    k.output("r", F32, [c], (dx * dy).sum(n) / (dx.square().sum(n) * dy.square().sum(n)).sqrt());
}

pub(super) fn matmul_3x3(k: &Sheet) {
    let (n, i, j, l) = (k.lead("n", 2_000_000, 20), k.axis("i", 3, 3), k.axis("j", 3, 3), k.axis("l", 3, 3));
    k.output("c", F32, [n, i, j], (k.input("a", F32, [n, i, l]) * k.input("b", F32, [n, l, j])).sum(l));
}

pub(super) fn permuted_sum_5d(k: &Sheet) {
    let (a, b, c, d, e) =
        (k.lead("a", 24, 3), k.axis("b", 20, 2), k.axis("c", 50, 5), k.axis("d", 36, 3), k.axis("e", 48, 4));
    k.output("y", F32, [a, c, e], k.permuted("x", F32, [a, b, c, d, e], &[3, 0, 4, 1, 2]).sum([b, d]));
}

/// A conjugate gradient's update, with its next residual norm.
pub(super) fn cg_update_f64(k: &Sheet) {
    let n = k.lead("n", 8_000_000, 300);
    let alpha = k.input("alpha", F64, []);
    let (x, p) = (k.input("x", F64, [n]), k.input("p", F64, [n]));
    let r = k.input("r", F64, [n]) - alpha * k.input("ap", F64, [n]);
    k.output("x_out", F64, [n], x + alpha * p);
    k.output("r_out", F64, [n], r);
    k.output("rr", F64, [], r.square().sum(n));
}

pub(super) fn gaussian_sum_f64(k: &Sheet) {
    let (i, j, d) = (k.lead("i", 100_000, 20), k.lead("j", 25_000, 70), k.axis("d", 3, 3));
    let squares = (k.input("x", F64, [i, d]) - k.input("y", F64, [j, d])).square().sum(d);
    k.output("sum", F64, [i], ((squares * -2.0).exp() * k.input("weight", F64, [j])).sum(j));
}
