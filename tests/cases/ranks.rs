//! Selection and sorting.

use warpfold::{BF16, DType, F32, F64, I32, I64, Val};

use crate::harness::{Case, Data, Layout, check, check_all};
use crate::ragged::{cut, segmented};

/// Rows that are all ties, all NaN, of both zeros, of a few values, and of any bits.
fn awkward() -> [Data; 5] {
    [[1.5].into(), [f64::NAN].into(), [-0.0, 0.0, 0.0].into(), Data::Special(9), Data::Bits]
}

fn top(dtype: DType, [rows, n]: [usize; 2], count: usize, is_declared: bool, is_ordered: bool) -> Case {
    let case = Case::declared([rows, n], is_declared, |k, [rows, n]| {
        let (x, places) = (k.input("x", dtype, [rows, n]), k.axis("places").exactly(count));
        let (values, indices) = if is_ordered { x.top_k(n, places) } else { x.top_k_unordered(n, places) };
        k.output("values", dtype, [rows, places], values);
        k.output("indices", I64, [rows, places], indices);
    });
    case.sample(2)
}

#[test]
fn ties_that_straddle_the_last_place_go_to_the_lowest_indices() {
    let places: Vec<f64> =
        (0..30).map(|place| 7 + 10 * place).chain(0..7).chain(8..11).map(f64::from).collect();
    let x = Data::by(|at| f64::from(at % 10 == 7));
    check_all([true, false].map(|is_declared| {
        top(F32, [1, 300], 40, is_declared, true).data("x", x.clone()).gives("indices", &places[..])
    }));
}

#[test]
fn a_top_k_of_awkward_rows() {
    check_all(awkward().into_iter().flat_map(|data| {
        [(F32, 500, 50, true), (BF16, 300, 33, false), (F32, 256, 8, true)].map(
            |(dtype, n, count, is_ordered)| {
                top(dtype, [2, n], count, true, is_ordered).data("x", data.clone())
            },
        )
    }));
}

#[test]
fn a_few_places_in_each_of_many_rows() {
    check(top(F32, [1 << 14, 64], 2, true, true).data("x", Data::Special(2000)).sample(0));
}

#[test]
fn a_top_k_of_every_length() {
    let sizes = [(F64, 70, 70), (I32, 2500, 2048), (F32, 17001, 5), (BF16, 20000, 50), (I64, 700, 1)];
    check_all(sizes.into_iter().flat_map(|(dtype, n, count)| {
        [(true, false), (false, true)].map(|(is_declared, is_ordered)| {
            top(dtype, [1, n], count, is_declared, is_ordered)
                .data("x", Data::Between(-900.0, 900.0))
                .sample(1)
        })
    }));
}

#[test]
fn the_best_of_a_long_row_may_all_lie_together() {
    let rows = [Data::by(|at| at as f64), Data::by(|at| -(at as f64)), [2.0].into()];
    check_all(rows.map(|x| top(F32, [1, 17001], 40, true, true).data("x", x).sample(0)));
}

#[test]
fn the_kth_largest_with_k_of_zero_and_past_the_row() {
    check_all([5, 100].map(|n| {
        let case = Case::dynamic([5, n], |k, [rows, n]| {
            k.output(
                "y",
                F32,
                [rows],
                k.input("x", F32, [rows, n]).kth_largest(n, k.input("k", I64, [rows])),
            );
        });
        let (infinity, last) = (f64::INFINITY, n as f64);
        let case =
            case.data("x", Data::by(move |at| (at % n) as f64)).data("k", [0.0, 1.0, 2.0, last, last + 1.0]);
        case.gives("y", [infinity, last - 1.0, last - 2.0, 0.0, -infinity]).sample(3)
    }));
}

#[test]
fn medians_and_quantiles_are_numpys() {
    let case = Case::dynamic([4, 4], |k, [shares, n]| {
        let x = k.input("x", F32, [n]);
        k.output("median", F32, [], x.median(n));
        k.output("tenth", F64, [], (n.index().cast(F64) * 1e9).quantile(n, 0.1));
        k.output("quantiles", F32, [shares], x.quantile(n, k.input("q", F32, [shares])));
    });
    let case = case.data("x", [8.0, 1.0, 4.0, 2.0]).data("q", [0.0, 0.5, 0.75, 1.0]).gives_within(
        "tenth",
        [3e8],
        1e-6,
    );
    check(case.gives("median", [2.0]).gives("quantiles", [1.0, 3.0, 5.0, 8.0]).sample(2));
}

#[test]
fn medians_of_awkward_rows() {
    check_all(awkward().into_iter().flat_map(|data| {
        [(F32, 40), (F32, 300), (F64, 130), (BF16, 2100), (F32, 0)].map(|(dtype, n)| {
            let case = Case::dynamic([2, n], |k, [rows, n]| {
                k.output("y", dtype, [rows], k.input("x", dtype, [rows, n]).median(n));
            });
            case.data("x", data.clone()).sample(1)
        })
    }));
}

fn sorted(dtype: DType, lengths: [usize; 2], is_descending: bool) -> Case {
    let case = Case::dynamic(lengths, |k, [rows, n]| {
        let x = k.input("x", dtype, [rows, n]);
        let [values, order]: [Val; 2] = if is_descending {
            [x.sort_descending(n), x.argsort_descending(n)]
        } else {
            [x.sort(n), x.argsort(n)]
        };
        k.output("values", dtype, [rows, n], values);
        k.output("order", I32, [rows, n], order);
    });
    case.sample(2)
}

#[test]
fn a_sort_is_stable_either_way_and_puts_nan_above_all() {
    let orders = [(false, [4.0, 1.0, 3.0, 0.0, 5.0, 2.0]), (true, [2.0, 0.0, 5.0, 1.0, 3.0, 4.0])];
    check_all(orders.map(|(is_descending, order)| {
        sorted(F32, [1, 6], is_descending)
            .data("x", [1.0, 0.0, f64::NAN, -0.0, -2.0, 1.0])
            .gives("order", order)
    }));
}

#[test]
fn a_sort_of_every_dtype() {
    let each = DType::ALL.iter().zip([true, false].into_iter().cycle());
    check_all(each.map(|(&dtype, is_descending)| {
        sorted(dtype, [3, 70], is_descending).data("x", Data::Bits).sample(1)
    }));
}

#[test]
fn a_sort_of_any_length_and_layout() {
    let short = [[2, 0], [9, 1], [40, 3], [2, 1000]]
        .map(|lengths| sorted(F32, lengths, false).data("x", Data::Special(5)));
    let long = [(F32, Data::Bits), (BF16, Data::Special(40)), (I32, [3.0].into())]
        .map(|(dtype, data)| sorted(dtype, [2, 4200], true).data("x", data).sample(0));
    let columns = [[20, 90], [2, 4200]]
        .map(|lengths| sorted(BF16, lengths, false).layout("x", Layout::ordered(&[1, 0])).sample(1));
    check_all(short.into_iter().chain(long).chain(columns));
}

#[test]
fn over_ragged_axes() {
    const LENGTHS: [usize; 6] = [0, 3, 90, 1, 40, 0];
    let cases = [
        segmented(&LENGTHS, 2, 1, |k, [tokens, segments, members, _]| {
            let (x, places) = (k.input("x", F32, [tokens]), k.axis("places").exactly(35));
            k.output("values", F32, [tokens], x.sort(members));
            k.output("order", I32, [tokens], x.argsort_descending(members));
            k.output("median", F32, [segments], x.median(members));
            k.output("best", I32, [segments, places], x.top_k(members, places).1);
        }),
        cut(&LENGTHS, 80, 1, |k, [padded, rows, live, _]| {
            let (x, places) = (k.input("x", F32, [rows, padded]), k.axis("places").exactly(35));
            k.output("values", F32, [rows, padded], x.sort(live));
            k.output("order", I32, [rows, padded], x.argsort_descending(live));
            k.output("median", F32, [rows], x.median(live));
            k.output("best", I32, [rows, places], x.top_k(live, places).1);
        }),
    ];
    check_all(cases.map(|case| case.sample(1)));
}

#[test]
fn a_median_among_ties_with_a_norm_of_a_scan() {
    let case = Case::dynamic([2, 33, 129], |k, [a, b, c]| {
        let sums = k.input("x", F32, [a, b, c]).cumsum(c);
        let norm = sums.l2_norm(b);
        k.output("is_norm", F32, [a, c], sums.maximum(norm * 2.0).median(b).eq(norm * 2.0).cast(F32));
    });
    check(case.data("x", Data::by(|at| ((at * at) as f64).sin())).gives("is_norm", [1.0; 258]));
}
