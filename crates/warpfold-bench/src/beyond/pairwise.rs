//! Sums over pairs, at any sizes.

use warpfold::{BF16, F16, F32, F64, I32, ops};

use crate::Fill;
use crate::programs::Sheet;

pub fn gaussian_sum(k: &Sheet, sizes: &[usize]) {
    let (targets, sources) = (k.lead("targets", sizes[0], 0), k.lead("sources", sizes[1], 0));
    let space = k.axis("space", sizes[2], 0);
    let [x, y] = [("x", targets), ("y", sources)]
        .map(|(name, points)| k.filled(name, F64, [points, space], Fill::Between(-1.0, 1.0)));
    let nearness = ((x - y).square().sum(space) * -k.filled("gamma", F64, [], Fill::Between(1.0, 3.0))).exp();
    k.output("sum", F64, [targets], (nearness * k.input("weight", F64, [sources])).sum(sources));
}

pub fn nearest(k: &Sheet, sizes: &[usize]) {
    let (points, centroids) = (k.lead("points", sizes[0], 0), k.axis("centroids", sizes[1], 0));
    let width = k.axis("width", sizes[2], 0);
    let gap = k.input("x", F32, [points, width]) - k.input("centroids", F32, [centroids, width]);
    k.output("nearest", I32, [points], gap.square().sum(width).argmin(centroids));
}

pub fn low_rank(k: &Sheet, sizes: &[usize]) {
    let (tokens, width, rank) =
        (k.lead("tokens", sizes[0], 0), k.axis("width", sizes[1], 0), k.axis("rank", sizes[2], 0));
    let products = k.input("x", F16, [tokens, width]) * k.input("a", F16, [rank, width]);
    k.output("y", F32, [tokens, rank], products.sum(width));
}

pub fn grouped_decode(k: &Sheet, sizes: &[usize]) {
    let (b, h, g) = (k.lead("b", sizes[0], 0), k.axis("h", sizes[1], 0), k.axis("g", sizes[2], 0));
    let (n, d, e) = (k.axis("n", sizes[3], 0), k.axis("d", sizes[4], 0), k.axis("e", sizes[4], 0));
    let scores = (k.input("q", BF16, [b, h, g, d]) * k.input("k", BF16, [b, h, n, d])).sum(d);
    let weights = ops::softmax(scores * d.length().rsqrt(), n);
    k.output("o", BF16, [b, h, g, e], (weights * k.input("v", BF16, [b, h, n, e])).sum(n));
}
