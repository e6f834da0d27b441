//! Sums of products of two tensors that each have an axis of their own: on the tensor cores, and with the small one staged.

use warpfold::{BF16, DType, F16, F32, I32, Options, Scenario, Val, ops};

use crate::harness::{Case, Data, check, check_all};

fn low_rank(dtype: DType, lengths: [usize; 3], term: fn(Val) -> Val) -> Case {
    Case::exact(lengths, |k, [rows, ranks, d]| {
        let products = k.input("x", dtype, [rows, d]) * k.input("a", dtype, [ranks, d]);
        k.output("y", F32, [rows, ranks], term(products).sum(d));
    })
}

#[test]
fn any_share_of_a_warps_quads_may_give_different_columns() {
    let layouts = [
        "a2=4x4x3:loop a0=8x1x3:grid a1=1x1x11:whole",
        "a2=8x4x1:loop a0=4x1x2:grid a1=1x1x11:whole",
        "a2=16x4x1:loop a0=4x1x1:grid a1=1x1x3:grid",
        "a2=64x4x1:whole a0=1x1x2:grid a1=1x1x11:whole",
        "a2=4x4x13:whole a1=2x1x3:grid a0=4x1x2:grid",
        "a2=4x8x1:loop a0=2x1x2:grid a1=4x1x3:whole",
        "a2=12x8x1:loop a0=8x1x2:grid a1=1x1x11:whole",
    ];
    check_all([F16, BF16].map(|dtype| {
        let case = low_rank(dtype, [29, 11, 200], |it| it).sample(0);
        layouts.iter().fold(case, |case, layout| case.under(&format!("{layout} mma")))
    }));
}

#[test]
fn the_tensor_cores_keep_to_the_bounds() {
    let under = |dtype: DType, x: Data, a: Data| {
        let case = low_rank(dtype, [9, 8, 64], |it| it).data("x", x).data("a", a);
        case.under("a2=4x8x2:whole a0=8x1x2:grid a1=1x8x1:whole mma").sample(0).sharp()
    };
    // The first of these has a subnormal factor, beside which the next is cut short.
    let (subnormal, small) = (2f64.powi(-24), 1.999 * 2f64.powi(-14));
    check_all([
        under(BF16, Data::Between(0.0, 1.0), Data::Between(0.0, 1.0)),
        under(F16, Data::Between(0.0, 1.0), Data::Between(0.0, 1.0)),
        under(F16, [subnormal, small].into(), [1.0, small].into()),
        under(BF16, Data::Between(0.0, 1e-21), Data::Between(0.0, 1e-21)),
        under(BF16, Data::Special(4), Data::Special(3)),
    ]);
}

#[test]
fn only_plain_products_of_halves_go_to_the_tensor_cores() {
    let uses_them = |dtype: DType, term: fn(Val) -> Val, options: Options| {
        let program = low_rank(dtype, [1 << 14, 16, 2048], term).program;
        program.explain(&Scenario::new().options(&options)).unwrap().contains("tensor cores")
    };
    assert!(uses_them(BF16, |it| it, Options::new()));
    assert!(!uses_them(F32, |it| it, Options::new()));
    assert!(!uses_them(BF16, |it| it + 1.0, Options::new()));
    assert!(!uses_them(BF16, |it| it, Options::new().precise(true)));
    assert!(!uses_them(BF16, |it| it, Options::new().batch_invariant(true)));
}

#[test]
fn grouped_heads_score_their_keys_on_the_tensor_cores() {
    let case = Case::exact([2, 3, 70, 32, 16], |k, [batch, heads, n, d, e]| {
        let scores = (k.input("q", BF16, [batch, heads, d]) * k.input("k", BF16, [batch, n, d])).sum(d);
        let weights = ops::softmax(scores * 0.02, n);
        k.output("y", F32, [batch, heads, e], (weights * k.input("v", BF16, [batch, n, e])).sum(n));
    });
    check(case.covers(&["mma split", "mma loads", "mma !split !loads"]).sample(4));
}

#[test]
fn centroids_pass_through_shared_memory() {
    let case = Case::exact([300, 35, 64], |k, [points, centroids, d]| {
        let gap = k.input("x", F32, [points, d]) - k.input("c", F32, [centroids, d]);
        k.output("nearest", I32, [points], gap.square().sum(d).argmin(centroids));
    });
    check(case.covers(&["partners loads buffers", "partners !loads", "partners split"]).sample(0));
}
