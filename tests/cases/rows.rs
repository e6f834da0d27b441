//! Contiguous rows of every width and alignment.

use warpfold::{BF16, DType, F8E4M3, F16, F32, F64, I64, U8, ops};

use crate::harness::{Case, Data, Layout, check, check_all};

pub fn sums(dtype: DType, shape: [usize; 2], exactly: bool) -> Case {
    Case::declared(shape, exactly, |k, [rows, n]| {
        k.output("y", F64, [rows], k.input("x", dtype, [rows, n]).sum(n))
    })
}

pub fn softmax(dtype: DType, shape: [usize; 2], exactly: bool) -> Case {
    let case = Case::declared(shape, exactly, |k, [rows, n]| {
        k.output("y", F32, [rows, n], ops::softmax(k.input("x", dtype, [rows, n]), n));
    });
    case.data("x", Data::Between(-6.0, 6.0))
}

/// Whole numbers throughout, with a weight that is aligned otherwise than an odd row.
fn centred(dtype: DType, shape: [usize; 2], exactly: bool) -> Case {
    Case::declared(shape, exactly, |k, [rows, n]| {
        let x = k.input("x", dtype, [rows, n]);
        k.output("y", dtype, [rows, n], (x - x.sum(n)) * k.input("w", dtype, [n]));
    })
}

#[test]
fn a_row_is_summed_under_every_kind() {
    let kinds = ["whole !cluster", "whole cluster", "resident split", "whole loads", "across", "resident"];
    check_all(
        [sums(F32, [7, 200], true).covers(&kinds), sums(F32, [7, 201], true).covers(&["peeled"])]
            .map(|case| case.launches(1)),
    );
}

#[test]
fn a_reused_row_is_held_staged_or_streamed() {
    let kinds = [
        "whole !cluster",
        "whole cluster",
        "loop loads !cluster",
        "loop loads cluster peeled",
        "resident split",
    ];
    check_all([true, false].map(|exactly| softmax(BF16, [5, 197], exactly).covers(&kinds).launches(1)));
}

#[test]
fn widths_around_each_boundary() {
    let widths = [1, 2, 3, 5, 8, 17, 31, 32, 33, 64, 127, 129, 256, 1001, 1024, 1025];
    check_all(widths.into_iter().enumerate().flat_map(|(index, n)| {
        [sums(F16, [9, n], index % 2 == 0), centred(BF16, [9, n], index % 2 == 1)].map(|case| case.sample(8))
    }));
}

#[test]
fn many_tiny_rows() {
    check(centred(F32, [700, 5], true).covers(&["whole loads", "whole loads resident"]));
}

#[test]
fn wide_rows() {
    let staged = ["loop loads cluster !peeled", "loop loads cluster peeled", "resident split"];
    check_all([
        softmax(BF16, [2, 16384], true).covers(&["whole !cluster"]).sample(0),
        softmax(BF16, [2, 16385], false).covers(&staged).sample(2),
        softmax(BF16, [2, 50257], true).covers(&staged[1..2]).sample(0),
        centred(BF16, [1, 262144], true).sample(0),
    ]);
}

#[test]
fn a_long_loop_is_cut_into_short_chains() {
    let case = sums(F32, [2, 70_001], true)
        .under("a0=32x1x1:grid a1=1x1x1:loop")
        .under("a0=32x1x1:grid a1=1x1x1:resident/1 split");
    check_all([case.sample(0), sums(F32, [2, 9001], false).under("a1=32x1x1:loop a0=1x1x1:grid").sample(0)]);
}

#[test]
fn misaligned_bases() {
    let at = |offset| Layout::dense().offset(offset);
    let cases = [
        (BF16, 1, 0, 0),
        (BF16, 3, 3, 3),
        (F16, 0, 5, 2),
        (F32, 2, 1, 3),
        (F8E4M3, 9, 0, 15),
        (F64, 1, 0, 1),
    ];
    check_all(cases.map(|(dtype, x, w, y)| {
        let case =
            centred(dtype, [4, 160], x % 2 == 0).layout("x", at(x)).layout("w", at(w)).layout("y", at(y));
        case.covers(&["whole !cluster peeled", "loop loads", "loop peeled", "whole loads"]).sample(10)
    }));
}

#[test]
fn operands_of_different_widths_share_a_row() {
    check(Case::dynamic([3, 301], |k, [rows, n]| {
        let x = k.input("x", BF16, [rows, n]) * k.input("q", U8, [rows, n]) + k.input("b", F64, [n]);
        k.output("y", F8E4M3, [rows, n], x - x.max(n));
        k.output("z", I64, [rows, n], (x + x.sum(n)).round_to(I64));
    }));
}

#[test]
fn dependent_reductions_fuse() {
    let case = Case::exact([6, 96], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        let centred = x - x.max(n);
        let spread = (centred * centred).sum(n);
        k.output("y", F32, [rows, n], centred + (x * spread).min(n));
        k.output("spread", F32, [rows], spread);
    });
    check(case.launches(1));
}

#[test]
fn a_whole_tensor_is_split_and_finished() {
    check_all([[3, 1000], [1, 4099]].map(|shape| {
        let case = Case::declared(shape, shape[0] == 1, |k, all| {
            let x = k.input("x", F32, all);
            let (variance, mean) = x.var_mean(all, 1);
            k.output("sum", F32, [], x.sum(all));
            k.output("variance", F32, [], variance);
            k.output("mean", F32, [], mean);
            k.output("where", I64, [], x.argmin(all));
        });
        case.covers(&["resident split", "grid split !resident"]).sample(12)
    }));
}
