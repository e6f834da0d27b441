//! Rows whose short runs alternate in memory, as a group's channels do in NHWC.

use warpfold::{BF16, DType, F16, F32, F64, I32, I64, ops};
use warpfold_ir::target::Target;

use crate::harness::{Case, Layout, check, check_all};
use crate::monoids::polynomial_hash;

const NHWC: [usize; 3] = [0, 2, 1];
const COPIES: &[&str] = &["loop loads !cluster", "loop loads cluster", "whole cluster loads"];

fn group_norm(dtype: DType, groups: usize, members: usize, pixels: usize, layout: Layout) -> Case {
    let case = Case::exact([2, groups * members, pixels], |k, [n, c, pixels]| {
        let (x, w) = (k.input("x", dtype, [n, c, pixels]), k.input("w", F32, [c]));
        let y = ops::group_norm(x, w, 0.5, c, k.axis("groups").exactly(groups), [pixels], 1e-5);
        k.output("y", dtype, [n, c, pixels], y * y.sigmoid());
    });
    case.layout("x", layout.clone()).layout("y", layout)
}

#[test]
fn groups_that_no_tile_divides() {
    check_all(
        [[0, 1, 2], NHWC]
            .map(|order| group_norm(BF16, 3, 4, 260, Layout::ordered(&order)).launches(3).sample(12)),
    );
}

#[test]
fn groups_that_a_block_copies_together() {
    check_all([(F16, 8, 10, 37), (BF16, 8, 20, 16), (F32, 16, 3, 50), (F64, 8, 5, 9)].map(
        |(dtype, groups, members, pixels)| {
            group_norm(dtype, groups, members, pixels, Layout::ordered(&NHWC))
                .covers(&COPIES[..1])
                .launches(1)
                .sample(8)
        },
    ));
    let case = group_norm(F16, 8, 6, 40, Layout::ordered(&NHWC));
    check_all([
        case.clone().covers(COPIES).sample(0),
        case.simulating(Target::ALL[0]).covers(&COPIES[..1]).sample(0),
    ]);
}

#[test]
fn a_misaligned_stream_goes_round_the_copy() {
    check_all(["x", "y"].map(|tensor| {
        let case = group_norm(F32, 8, 6, 20, Layout::ordered(&NHWC));
        case.layout(tensor, Layout::ordered(&NHWC).offset(1)).covers(&COPIES[..1]).sample(6)
    }));
}

#[test]
fn an_early_store_leaves_the_copy_that_a_later_pass_reads() {
    let case = Case::exact([24, 8, 6], |k, [pixels, groups, members]| {
        let (all, row) = ([pixels, groups, members], [pixels, members]);
        let (x, sums) = (k.input("x", F32, all), k.inout("sums", F32, all));
        k.output("early", F32, all, x * 2.0);
        sums.write(sums.read() + x - x.sum(row));
        k.output("where", I64, [groups], (x - x.max(row)).argmin(row));
    });
    check(case.covers(COPIES).sample(10));
}

#[test]
fn a_monoid_that_does_not_commute_keeps_its_order_across_runs() {
    let case = Case::exact([20, 8, 4], |k, [pixels, groups, members]| {
        let x = k.input("x", I32, [pixels, groups, members]);
        k.output("y", I32, [pixels, groups, members], x + polynomial_hash(x, &[pixels, members]));
    });
    check(case.covers(&["loop !cluster", "loop cluster", "whole cluster"]).sample(6));
}

#[test]
fn runs_of_unknown_length_are_reduced_across_first_where_they_are_many_and_awkward() {
    check_all([([300, 3, 9], 2), ([600, 2, 65], 3), ([3, 2, 700], 1)].map(|(shape, launches)| {
        let case = Case::dynamic(shape, |k, [n, c, pixels]| {
            k.output("y", I32, [c], k.input("x", I32, [n, c, pixels]).sum([n, pixels]));
        });
        case.launches(launches).sample(4)
    }));
}

#[test]
fn the_only_stream_that_suits_a_copy_may_be_left_to_a_later_launch() {
    let case = Case::exact([5, 8, 6], |k, [pixels, groups, members]| {
        let rows = k.input("rows", F32, [groups, pixels, members]);
        k.output("sums", F32, [groups], rows.sum([pixels, members]));
        k.output(
            "columns",
            F32,
            [pixels, members],
            k.input("x", BF16, [pixels, groups, members]).sum(groups),
        );
    });
    check(case.covers(&["loads"]).sample(8));
}

#[test]
fn a_staged_gather_waits_for_the_copy_of_its_indices() {
    let case = Case::exact([33, 8, 2], |k, [pixels, groups, members]| {
        let x = k.input("x", I32, [pixels, groups, members]);
        let picked = x.gather(pixels, x, 2);
        k.output("y", I32, [pixels, groups, members], picked - picked.sum([pixels, members]));
    });
    check(case.under("a1=2x1x1:grid a0=16x1x1:loop a2=1x2x1:whole stage=both").sample(0));
}
