//! A reduction inside another, over pairs that are never stored.

use warpfold::{BF16, F32, F64, I32, Scenario};

use crate::harness::{Case, Data, check, check_all};

const INF: f64 = f64::INFINITY;

#[test]
fn nearest_centroid() {
    check_all([(8, true), (5, false), (72, true)].map(|(features, exactly)| {
        let case = Case::declared([37, 21, features], exactly, |k, [points, centroids, d]| {
            let gap = k.input("x", F32, [points, d]) - k.input("c", F32, [centroids, d]);
            k.output("nearest", I32, [points], gap.square().sum(d).argmin(centroids));
        });
        case.launches(1).sample(10)
    }));
}

#[test]
fn a_kernel_sum() {
    check_all([F32, F64].map(|dtype| {
        let case = Case::exact([30, 45, 3], |k, [targets, sources, d]| {
            let gap = k.input("x", dtype, [targets, d]) - k.input("s", dtype, [sources, d]);
            let terms = (-gap.square().sum(d)).exp() * k.input("w", dtype, [sources]);
            k.output("y", dtype, [targets], terms.sum(sources));
        });
        case.data("x", Data::Between(0.0, 1.0)).data("s", Data::Between(0.0, 1.0)).launches(1).sample(10)
    }));
}

#[test]
fn exponentials_of_pairs_reach_every_end_of_their_range() {
    let ends = [
        -INF,
        -1e300,
        -746.0,
        -744.0,
        -720.0,
        -0.0,
        3.0,
        639.9,
        640.1,
        665.0,
        709.7,
        710.0,
        1e300,
        INF,
        f64::NAN,
        -f64::NAN,
    ];
    let case = Case::exact([ends.len(), 3], |k, [targets, sources]| {
        let power = k.input("x", F64, [targets]) + k.input("s", F64, [sources]);
        k.output("y", F64, [targets], power.exp().max(sources));
    });
    check(
        case.data("x", ends).data("s", [-1.0, 0.0, -50.0]).under("a0=32x1x1:grid a1=1x1x3:whole").sample(4),
    );
}

#[test]
fn pairs_that_are_also_an_output() {
    let case = Case::dynamic([9, 12, 4], |k, [queries, keys, d]| {
        let scores = (k.input("q", F32, [queries, d]) * k.input("k", F32, [keys, d])).sum(d);
        k.output("scores", F32, [queries, keys], scores - scores.max(keys));
        k.output("mixed", F32, [queries, d], (scores * k.input("v", F32, [keys, d])).sum(keys));
    });
    check_all([true, false].map(|on| case.clone().options(|options| options.batch_invariant(on)).sample(15)));
}

#[test]
fn a_chain_of_products_is_not_recomputed_at_every_level() {
    // With all of it nested, this would take 12^8 steps.
    let case = Case::exact([12; 8], |k, axes| {
        let factor = |at: usize| k.input(format!("x{at}"), I32, [axes[at], axes[at + 1]]);
        let product = (1..7).fold(factor(0), |product, at| (product * factor(at)).sum(axes[at]));
        k.output("y", product.dtype(), [axes[0], axes[7]], product);
    });
    // Only in the batch-invariant mode are so few pairs not stored.
    check_all([true, false].map(|on| case.clone().options(|options| options.batch_invariant(on)).sample(3)));
}

#[test]
fn a_nested_read_of_other_rows_is_not_aligned_as_a_peeled_row_is() {
    let case = Case::exact([2, 4, 257], |k, [a, b, n]| {
        let mixed = (k.input("w", BF16, [a, b]) * k.input("v", BF16, [b, n])).sum(b);
        k.output("y", BF16, [a, b, n], mixed);
        k.output("sums", F32, [a, b], k.input("x", BF16, [a, b, n]).sum(n));
        k.output("peak", F32, [n], mixed.max(a));
    });
    check_all([case
        .under("a2=16x2x9:whole a0+a1=2x1x1:grid peeled")
        .under("a2=32x4x1:loop a0+a1=1x1x1:grid peeled")
        .sample(6)]);
}

#[test]
fn the_pairs_take_no_scratch_memory() {
    let case = Case::exact([1_000_000, 1000, 32], |k, [points, centroids, d]| {
        let gap = k.input("x", F32, [points, d]) - k.input("c", F32, [centroids, d]);
        k.output("nearest", I32, [points], gap.square().sum(d).argmin(centroids));
    });
    let explained = case.program.explain(&Scenario::new()).unwrap();
    assert_eq!(explained.matches("XBLOCK").count(), 1, "{explained}");
}

#[test]
fn a_thread_sums_its_own_pairs_inside_a_loop_with_a_tail() {
    let case = Case::exact([70, 11, 3], |k, [targets, sources, d]| {
        let gap = k.input("x", F32, [targets, d]) - k.input("s", F32, [sources, d]);
        k.output("y", F32, [targets], gap.square().sum(d).sqrt().sum(sources));
    });
    check(case.under("a0=32x1x2:grid a1=1x1x4:loop a2=1x3x1:whole tail way=1"));
}

#[test]
fn products_go_straight_into_the_running_sums() {
    check_all([(64, ""), (66, ""), (66, " tail"), (256, "")].map(|(depth, tail)| {
        let case = Case::exact([64, 4, depth], |k, [rows, ranks, d]| {
            k.output(
                "y",
                F32,
                [rows, ranks],
                (k.input("x", F32, [rows, d]) * k.input("a", F32, [ranks, d])).sum(d),
            );
        });
        case.under(&format!("a0=32x1x2:grid a1=1x4x1:whole a2=1x2x2:loop{tail}")).sharp()
    }));
}
