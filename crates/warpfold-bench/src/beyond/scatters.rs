//! Totals by key, and indexed writes.

use warpfold::{BF16, DType, F32, I32, U8, ops};

use super::pattern::Pattern;
use crate::Fill;
use crate::programs::Sheet;

fn counts(k: &Sheet, (count, bins): (usize, usize), dtype: DType, fill: Fill) {
    let (n, bins) = (k.lead("n", count, 0), k.axis("bins", bins, 0));
    k.output("counts", I32, [bins], k.filled("keys", dtype, [n], fill).bincount(n, bins));
}

pub fn histogram(k: &Sheet, sizes: &[usize]) {
    counts(k, (sizes[0], 256), U8, Fill::Listed(Pattern::Bytes(sizes[0])));
}

pub fn histogram_equal(k: &Sheet, sizes: &[usize]) {
    counts(k, (sizes[0], 256), U8, Fill::Between(7.0, 7.5));
}

pub fn bincount(k: &Sheet, sizes: &[usize]) {
    let keys = Pattern::Hashed { count: sizes[0], stream: 1, modulus: sizes[1] };
    counts(k, (sizes[0], sizes[1]), I32, Fill::Listed(keys));
}

pub fn bincount_zipf(k: &Sheet, sizes: &[usize]) {
    counts(k, (sizes[0], sizes[1]), I32, Fill::Listed(Pattern::Zipf(sizes[0], sizes[1])));
}

pub fn embedding_grad(k: &Sheet, sizes: &[usize]) {
    let (tokens, rows, width) =
        (k.lead("tokens", sizes[0], 0), k.axis("rows", sizes[1], 0), k.axis("width", sizes[2], 0));
    let ids = k.filled("ids", I32, [tokens], Fill::Listed(Pattern::Zipf(sizes[0], sizes[1])));
    k.output("dtable", F32, [rows, width], k.input("dy", F32, [tokens, width]).sum_by(tokens, ids, rows));
}

pub fn scatter_max(k: &Sheet, sizes: &[usize]) {
    let (edges, nodes, width) =
        (k.lead("edges", sizes[0], 0), k.lead("nodes", sizes[1], 0), k.axis("width", sizes[2], 0));
    let ends = Pattern::Hashed { count: sizes[0], stream: 1, modulus: sizes[1] };
    let ends = k.filled("ends", I32, [edges], Fill::Listed(ends));
    k.output("y", F32, [nodes, width], k.input("x", F32, [edges, width]).max_by(edges, ends, nodes));
}

pub fn moe_permute(k: &Sheet, sizes: &[usize]) {
    let (pairs, experts) = (k.lead("pairs", sizes[0] * sizes[1], 0), k.axis("experts", sizes[2], 0));
    let routes = Pattern::Routes { tokens: sizes[0], each: sizes[1], experts: sizes[2] };
    // The sort takes a pass for each digit that a key can have.
    let expert = k.filled("expert", I32, [pairs], Fill::Listed(routes)).clamp(0, sizes[2] as i32 - 1);
    k.output("order", I32, [pairs], expert.argsort(pairs));
    k.output("counts", I32, [experts], expert.bincount(pairs, experts));
}

pub fn kv_write(k: &Sheet, sizes: &[usize]) {
    let (tokens, slots) = (k.lead("tokens", sizes[0], 0), k.lead("slots", sizes[1], 0));
    let (heads, width) = (k.axis("heads", sizes[2], 0), k.axis("width", sizes[3], 0));
    let slot = k.filled("slot", I32, [tokens], Fill::Listed(Pattern::Pages(sizes[0], sizes[1])));
    let keys = ops::rms_norm(k.input("keys", BF16, [tokens, heads, width]), 1.0, width, 1e-6);
    k.partly_written("cache", BF16, [slots, heads, width]).write_at(slots, slot, keys);
    k.uses("cache", sizes[0] * sizes[2] * sizes[3]);
}
