//! Ragged axes.

use std::collections::HashSet;

use warpfold::{Axis, BF16, F32, I32, ops};

use super::pattern::{Lengths, Pattern};
use crate::Fill;
use crate::programs::Sheet;

const PAGE: usize = 16;
const CACHED_PAGES: usize = 16384;
pub const LEAST_KEYS: usize = 256;

/// The elements, the segments, and a segment's members.
fn segments(k: &Sheet, lengths: Lengths) -> [Axis; 3] {
    let (elements, segments) =
        (k.lead("elements", lengths.pieces(1), 0), k.lead("segments", lengths.count, 0));
    let offsets = k.filled(
        "offsets",
        I32,
        [k.lead("bounds", lengths.count + 1, 0)],
        Fill::Listed(Pattern::Offsets(lengths, 1)),
    );
    [elements, segments, elements.split_at(segments, offsets)]
}

pub fn segment_sum(k: &Sheet, sizes: &[usize]) {
    let [elements, segments, members] =
        segments(k, Lengths { count: sizes[0], least: 0, spread: 1 << 18, modulus: 1 << 16 });
    k.output("y", F32, [segments], k.input("x", F32, [elements]).sum(members));
}

pub fn mean_pool(k: &Sheet, sizes: &[usize]) {
    let [tokens, sequences, members] =
        segments(k, Lengths { count: sizes[0], least: 16, spread: 8192, modulus: 128 });
    let width = k.axis("width", sizes[1], 0);
    k.output("y", BF16, [sequences, width], k.input("x", BF16, [tokens, width]).mean(members));
}

pub fn segment_softmax(k: &Sheet, sizes: &[usize]) {
    let [edges, _, members] =
        segments(k, Lengths { count: sizes[0], least: 1, spread: 1 << 14, modulus: 1 << 12 });
    let heads = k.axis("heads", sizes[1], 0);
    k.output("y", F32, [edges, heads], ops::softmax(k.input("x", F32, [edges, heads]), members));
}

pub fn embedding_bag(k: &Sheet, sizes: &[usize]) {
    let lengths = Lengths { count: sizes[0], least: 1, spread: 0, modulus: 63 };
    let ([entries, bags, members], indices) =
        (segments(k, lengths), Pattern::Hashed { count: lengths.pieces(1), stream: 2, modulus: sizes[1] });
    let (rows, width) = (k.axis("rows", sizes[1], 0), k.axis("width", sizes[2], 0));
    let picked = k
        .input("table", F32, [rows, width])
        .at(rows, k.filled("indices", I32, [entries], Fill::Listed(indices)));
    k.uses("table", indices.values().collect::<HashSet<_>>().len() * sizes[2]);
    k.output("y", F32, [bags, width], picked.sum(members));
}

pub fn spmv(k: &Sheet, sizes: &[usize]) {
    let lengths = Lengths { count: sizes[0], least: 1, spread: 1 << 16, modulus: 1 << 14 };
    let ([entries, rows, members], columns) = (segments(k, lengths), k.lead("columns", sizes[0], 0));
    let column = k.filled("column", I32, [entries], Fill::Listed(Pattern::Columns(lengths)));
    let terms = k.input("values", F32, [entries]) * k.input("x", F32, [columns]).at(columns, column);
    k.output("y", F32, [rows], terms.sum(members));
}

/// The lengths pass their least by up to about `spread`, and the keys are taken to number up to `padded`.
pub fn paged_decode(k: &Sheet, sizes: &[usize], spread: usize, padded: usize) {
    let lengths = Lengths { count: sizes[0], least: LEAST_KEYS, spread, modulus: 64 };
    let (sequences, heads) = (k.lead("sequences", sizes[0], 0), k.axis("heads", sizes[1], 0));
    let (kv_heads, width) = (k.axis("kv_heads", sizes[2], 0), k.axis("width", sizes[3], 0));
    let (keys, slots) = (k.axis("keys", padded.next_multiple_of(PAGE), 0), k.axis("slots", PAGE, 0));
    let used = lengths.pieces(PAGE);
    let cached = used.next_power_of_two().max(CACHED_PAGES.min(2 * used).next_power_of_two());
    let (entries, bounds) = (k.lead("entries", used, 0), k.lead("bounds", sizes[0] + 1, 0));
    k.split_into(heads, kv_heads);

    let first = k
        .filled("offsets", I32, [bounds], Fill::Listed(Pattern::Offsets(lengths, PAGE)))
        .at(bounds, sequences.index());
    let table = k.filled("table", I32, [entries], Fill::Listed(Pattern::Pages(used, cached)));
    let (page, cached) =
        (table.at(entries, first + k.split_by(keys, slots).index()), k.axis("cached", cached, 0));
    let [key, value] =
        ["k", "v"].map(|name| k.input(name, BF16, [cached, slots, kv_heads, width]).at(cached, page));
    ["k", "v"].into_iter().for_each(|name| k.uses(name, lengths.pieces(1) * sizes[2] * sizes[3]));
    let live = keys.up_to(k.filled("lengths", I32, [sequences], Fill::Listed(Pattern::Lengths(lengths))));
    let scores =
        (k.input("q", BF16, [sequences, heads, width]) * key).sum(width) * (sizes[3] as f64).sqrt().recip();
    k.output("y", BF16, [sequences, heads, width], (ops::softmax(scores, live) * value).sum(live));
}
