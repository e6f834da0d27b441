//! Reductions along outer axes, along several, and along rows and columns at once.

use warpfold::{BF16, F32, F64, I32, I64, ops};
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Layout, check, check_all};
use crate::monoids::polynomial_hash;

#[test]
fn columns() {
    check_all([([70, 40], true), ([300, 3], false), ([33, 65], false)].map(|(shape, exactly)| {
        let case = Case::declared(shape, exactly, |k, [rows, n]| {
            k.output("y", F32, [n], k.input("x", BF16, [rows, n]).sum(rows));
        });
        case.covers(&["across resident split", "across whole !cluster"]).sample(12)
    }));
}

#[test]
fn softmax_down_columns() {
    let case = Case::exact([50, 24], |k, [rows, n]| {
        k.output("y", F32, [rows, n], ops::softmax(k.input("x", F32, [rows, n]), rows));
    });
    check(case.data("x", Data::Between(-5.0, 5.0)).covers(&["across loop loads cluster"]));
}

#[test]
fn a_middle_axis() {
    check(Case::dynamic([3, 37, 12], |k, [a, b, c]| {
        let x = k.input("x", F32, [a, b, c]);
        k.output("y", F32, [a, b, c], x - x.sum(b));
    }));
}

#[test]
fn axes_that_are_not_adjacent() {
    check_all([[0, 1, 2, 3], [0, 2, 3, 1]].map(|order| {
        let case = Case::declared([5, 6, 3, 4], order[1] == 1, |k, [n, c, h, w]| {
            let x = k.input("x", F32, [n, c, h, w]);
            let stats = ops::batch_stats(x, [n, h, w]);
            k.output("mean", F32, [c], stats.mean);
            k.output("variance", F32, [c], stats.sample_variance);
            k.output("where", I64, [c], x.argmax([w, n, h]));
        });
        case.layout("x", Layout::ordered(&order)).sample(15)
    }));
}

#[test]
fn rows_and_columns_in_one_pass() {
    // With more row tiles than a visit has blocks, each block accumulates several.
    check_all([([600, 16], true), ([45, 50], false)].map(|(shape, exactly)| {
        let case = Case::declared(shape, exactly, |k, [rows, n]| {
            let (x, dy) = (k.input("x", BF16, [rows, n]), k.input("dy", BF16, [rows, n]));
            let dx = dy - (x * dy).sum(n);
            k.output("dx", F32, [rows, n], dx);
            k.output("dw", F32, [n], (x * dy).sum(rows));
            k.output("peak", I64, [n], dx.argmax(rows));
        });
        let kinds =
            ["whole !cluster resident", "whole cluster resident", "whole loads resident", "across resident"];
        case.covers(&kinds).under("a1=64x1x1:whole a0=1x1x1:resident/1 split prefetch=ahead").sample(10)
    }));
}

#[test]
fn a_block_makes_many_visits() {
    let case = Case::dynamic([90, 70], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        k.output("y", F32, [rows, n], x - (x - x.max(n)).sum(n));
        k.output("columns", F32, [n], x.sum(rows));
    });
    let case = case.simulating(Target { sm_count: 2, ..Target::H100 });
    check(case.covers(&["whole cluster resident", "whole loads resident", "whole !cluster resident across"]));
}

#[test]
fn a_tile_spans_operands_that_are_contiguous_along_different_axes() {
    let case = Case::exact([12, 16, 20], |k, [a, b, c]| {
        let sum = k.input("x", F32, [a, b, c]) + k.input("t", F32, [c, b, a]) * k.input("u", BF16, [a, c, b]);
        k.output("y", F32, [b, a], sum.sum(c));
    });
    check(case.launches(1));
}

#[test]
fn whole_trips_have_a_loop_of_their_own() {
    // A trip is 32 rows, so the lanes differ in how many whole ones they make.
    check_all([9, 29, 32, 61, 64, 95, 9000].map(|rows| {
        let case = Case::dynamic([rows, 5], |k, [rows, n]| {
            let x = k.input("x", I32, [rows, n]);
            k.output("y", I32, [rows, n], x - x.sum(rows));
        });
        ["loop", "loop/2", "resident/1 split"]
            .iter()
            .fold(case.sample(0), |case, cover| case.under(&format!("a1=8x1x1:grid a0=4x1x8:{cover} tail")))
    }));
}

#[test]
fn a_block_combines_its_warps_before_its_cluster_meets() {
    let case = Case::exact([200, 32], |k, [rows, n]| {
        let x = k.input("x", I32, [rows, n]);
        k.output("y", I32, [rows, n], x + polynomial_hash(x, &[rows]) + x.argmax(rows).cast(I32));
    });
    let tiles =
        ["grid a0=8x1x8:loop/4 stage=loads", "grid a0=8x1x4:whole/8 steps", "resident/1 a0=8x1x4:whole/8"];
    let plans = tiles
        .iter()
        .flat_map(|tiles| ["byblock", "dealt"].map(|form| format!("a1=16x1x1:{tiles} exchange={form}")));
    let case = plans.fold(case.sample(0), |case, plan| case.under(&plan));
    check_all([case.clone(), case.simulating(Target { sm_count: 8, ..Target::H100 })]);
}

#[test]
fn a_row_that_overlaps_its_neighbours_is_stored_once() {
    let case = Case::exact([5, 100], |k, [rows, n]| {
        k.output("y", F32, [rows, n], k.input("x", BF16, [rows, n]) * k.input("scale", F32, [rows]));
    });
    check(case.under("a1=32x1x1:overlap/8 a0=1x1x1:grid stage=stores").sample(0));
}

#[test]
fn strips_that_overlap() {
    let shapes =
        [(BF16, [21, 149], true), (F32, [9, 70], false), (F32, [5, 48], true), (BF16, [40, 7], false)];
    check_all(shapes.into_iter().flat_map(|(dtype, shape, exactly)| {
        let case = Case::declared(shape, exactly, |k, [rows, n]| {
            let x = k.input("x", dtype, [rows, n]);
            k.output("y", dtype, [rows, n], x - x.max(rows));
            k.output("wide", F64, [rows, n], x + n.index());
            k.output("sums", F32, [n], x.sum(rows));
        });
        let plans = [
            "a1=16x1x2:overlap/16 a0=2x1x2:loop stage=stores",
            "a1=32x1x2:overlap/16 a0=2x1x1:loop/2 stage=both",
            "a1=32x1x1:overlap/8 a0=1x1x3:loop stage=both buffers=2",
        ];
        let case = plans.into_iter().fold(case, Case::under).sample(0);
        [case.clone(), case.layout("y", Layout::dense().offset(3))]
    }));
}
