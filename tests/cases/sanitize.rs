//! One small case of every kind of schedule, to run under compute-sanitizer.

use warpfold::{BF16, F4E2M1X2, F32, I32, I64, ops};

use crate::harness::{Case, Data, Layout, check_all};
use crate::lists::{Member, check_lists, clipping};
use crate::ragged::{paged_attention, segmented};
use crate::sampling::whole_sampler;

#[test]
fn every_kind_of_schedule() {
    let rows_and_columns = Case::dynamic([5, 197], |k, [rows, n]| {
        let x = k.inout("x", BF16, [rows, n]);
        x.write(ops::softmax(x.read() * k.input("w", BF16, [n]), n));
        k.output("columns", F32, [n], x.read().sum(rows));
    });
    let vectors = Case::exact([300, 64], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        k.output("y", F32, [rows, n], x - x.gather(n, k.input("labels", I64, [rows]), 0.0) * x.sum(n));
    });
    let interleaved = Case::exact([24, 8, 5], |k, [pixels, groups, members]| {
        let x = k.input("x", F32, [pixels, groups, members]);
        k.output("y", F32, [pixels, groups, members], x - x.sum([pixels, members]));
    });
    let cases = [
        interleaved.covers(&["loop loads cluster", "whole !cluster loads"]).sample(0),
        rows_and_columns.layout("x", Layout::dense().offset(1)).covers(&[
            "loop loads cluster peeled",
            "whole loads resident",
            "split",
        ]),
        vectors
            .covers(&["loop loads cluster !peeled", "across"])
            .under("a1=16x1x1:relay/1 a0=4x1x1:grid")
            .under("a1=64x1x1:whole a0=1x1x1:resident/1 stage=both buffers=2 prefetch=ahead")
            .sample(6),
    ];
    check_all(cases.map(|case| Case { bare: true, ..case }));
}

#[test]
fn scans_and_ragged_axes() {
    let scan = Case::dynamic([2, 2100], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        k.output("y", F32, [rows, n], x.cumsum(n));
        k.output("count", I64, [rows], k.inout("kept", F32, [rows, n]).compact(x, x.gt(0), n, n));
    });
    let pooling = segmented(&[0, 3, 300, 1], 2, 8, |k, [tokens, segments, members, columns]| {
        let x = k.input("x", F32, [tokens, columns]);
        k.output("mean", F32, [segments, columns], x.sum(members));
        k.output("y", F32, [tokens, columns], ops::softmax(x, members).cumsum(members.reversed()));
    });
    let scan =
        scan.under("a1=64x1x3:grid a0=1x1x1:grid stage=both blocked").under("a1=64x2x2:loop a0=1x1x1:grid");
    check_all(
        [scan, pooling, paged_attention(&[5, 0, 70], 20)].map(|case| Case { bare: true, ..case.sample(2) }),
    );
}

#[test]
fn tallies_sorts_and_indexed_writes() {
    let by_key = Case::dynamic([4200, 50], |k, [n, bins]| {
        let (x, keys) = (k.input("x", F32, [n]), k.input("keys", I32, [n]));
        k.output("counts", I32, [bins], keys.bincount(n, bins));
        k.inout("table", F32, [bins]).add_at(bins, keys, x);
    });
    let ranked = Case::dynamic([2, 700], |k, [rows, n]| {
        let (x, places) = (k.input("x", F32, [rows, n]), k.axis("places").exactly(40));
        k.output("order", I32, [rows, n], x.argsort(n));
        k.output("best", I32, [rows, places], x.top_k(n, places).1);
    });
    let sampler = Case::dynamic([2, 300, 5], |k, axes| whole_sampler(k, axes, F32));
    let cases = [by_key.data("keys", Data::Between(-2.0, 52.0)), ranked, sampler];
    check_all(cases.map(|case| Case { bare: true, ..case.sample(1) }));
}

#[test]
fn tensor_cores_and_staged_partners() {
    let case = Case::exact([150, 11, 200], |k, [rows, ranks, d]| {
        k.output(
            "y",
            F32,
            [rows, ranks],
            (k.input("x", BF16, [rows, d]) * k.input("a", BF16, [ranks, d])).sum(d),
        );
    });
    check_all([Case {
        bare: true,
        ..case.covers(&["mma partners loads buffers", "partners !mma"]).sample(0)
    }]);
}

#[test]
fn lists_and_pairs() {
    let members = [(3, 0), (2500, 1), (2052, 0)].map(|(size, offset)| Member { size, offset });
    check_lists(&clipping(BF16), &members, 1, 0).unwrap();
    let pairs = Case::dynamic([3, 96], |k, [rows, n]| {
        let z = k.inout("z", F4E2M1X2, [rows, n]);
        z.write(z.read() / z.read().abs_max(n));
    });
    check_all([Case { bare: true, ..pairs.sample(2) }]);
}
