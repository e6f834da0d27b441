//! The library's reductions, and a user's own.

use warpfold::{Axis, BF16, BOOL, DType, F16, F32, F64, I8, I32, I64, Monoid, U32, U64, Val};

use crate::harness::{Case, Data, Layout, check, check_all};

/// The first and last elements of vectors, warps, blocks and parts.
const BOUNDARIES: [usize; 20] =
    [0, 1, 3, 4, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128, 255, 256, 383, 384, 515, 522];
const WIDTH: usize = 523;

/// Each row has `special` at another boundary, and again at its end.
fn planted(special: f64) -> Data {
    Data::by(move |at| match (at / WIDTH, at % WIDTH) {
        (row, column) if column == BOUNDARIES[row] || column == WIDTH - 1 => special,
        _ => (at * 7 % 5) as f64,
    })
}

fn reduced(dtype: DType, result: DType, reduce: fn(Val, Axis) -> Val) -> Case {
    Case::dynamic([6, 75], |k, [rows, n]| {
        k.output("y", result, [rows], reduce(k.input("x", dtype, [rows, n]), n))
    })
}

#[test]
fn of_floats() {
    let reductions: [fn(Val, Axis) -> Val; 11] = [
        Val::sum,
        Val::prod,
        Val::max,
        Val::min,
        Val::mean,
        Val::abs_max,
        Val::l1_norm,
        Val::l2_norm,
        Val::logsumexp,
        |x, n| x.var(n, 1),
        |x, n| x.std(n, 0),
    ];
    let inputs = [(F32, Data::Special(4)), (F64, Data::Between(-2.0, 2.0)), (F16, Data::Special(4))];
    check_all(reductions.into_iter().flat_map(|reduce| {
        inputs.clone().map(|(dtype, data)| reduced(dtype, F64, reduce).data("x", data).sample(3))
    }));
}

#[test]
fn of_integers_and_bools() {
    let reductions: [fn(Val, Axis) -> Val; 5] = [Val::sum, Val::prod, Val::max, Val::min, Val::argmin];
    let integers = reductions.into_iter().flat_map(|reduce| {
        [I8, U32, I64, U64].map(|dtype| reduced(dtype, I64, reduce).data("x", Data::Bits))
    });
    let rare = Data::by(|at| f64::from(at % 149 == 74));
    let bools = [
        reduced(BOOL, BOOL, Val::any).data("x", rare.clone()),
        reduced(BOOL, BOOL, |x, n| (!x).all(n)).data("x", rare),
        reduced(BOOL, I64, Val::sum).data("x", Data::Bits),
    ];
    check_all(integers.chain(bools).map(|case| case.sample(3)));
}

#[test]
fn the_first_of_equal_peaks_or_nans_wins_wherever_it_lies() {
    check_all([(BF16, 9.0), (F32, f64::NAN)].map(|(dtype, special)| {
        let case = Case::exact([BOUNDARIES.len(), WIDTH], |k, [rows, n]| {
            let x = k.input("x", dtype, [rows, n]);
            k.output("max", F32, [rows], x.max(n));
            k.output("argmax", I64, [rows], x.argmax(n));
            k.output("argmin", I64, [rows], (-x).argmin(n));
        });
        let places = BOUNDARIES.map(|place| place as f64);
        case.data("x", planted(special))
            .gives("max", [special])
            .gives("argmax", places)
            .gives("argmin", places)
    }));
}

#[test]
fn an_infinity_decides_a_log_sum_exp_wherever_it_lies() {
    let case = Case::dynamic([BOUNDARIES.len(), WIDTH], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        k.output("positive", F32, [rows], x.logsumexp(n));
        k.output("negative", F32, [rows], (-x).logsumexp(n));
    });
    check(case.data("x", planted(f64::INFINITY)).gives("positive", [f64::INFINITY]).sample(15));
}

#[test]
fn top_k() {
    check_all([(1, 5, 10), (3, 130, 60), (8, 128, 6), (32, 40, 1)].map(|(count, width, kinds)| {
        let case = Case::exact([5, width, count], |k, [rows, n, places]| {
            let (values, indices) = k.input("x", BF16, [rows, n]).top_k(n, places);
            k.output("values", F32, [rows, places], values);
            k.output("indices", I32, [rows, places], indices);
        });
        case.data("x", Data::Special(9)).launches(1).sample(kinds)
    }));
}

#[test]
fn a_top_k_of_floats_that_are_a_few_steps_apart() {
    check_all([(8, 40), (20, 1), (20, 70)].map(|(count, spread)| {
        let case = Case::exact([9, 48, count], |k, [rows, n, places]| {
            let steps = k.input("steps", I32, [rows, n]) * spread + k.input("more", I32, [rows, n]);
            let (values, indices) = (steps + 1f32.to_bits() as i32).bitcast(F32).top_k(n, places);
            k.output("values", F32, [rows, places], values);
            k.output("indices", I32, [rows, places], indices);
        });
        case.sample(1)
    }));
}

#[test]
fn a_reduction_of_a_top_k_shares_its_launch() {
    let case = Case::exact([5, 64, 4], |k, [rows, n, places]| {
        let (best, _) = k.input("x", F32, [rows, n]).top_k(n, places);
        k.output("y", F32, [rows, places], best - best.sum(places));
    });
    check(case.data("x", Data::Between(0.0, 1.0)).launches(1).sample(12));
}

/// Composes the maps `h -> scale * h + offset` modulo 2^32, where any change of order shows.
pub fn polynomial_hash(x: Val, axes: &[Axis]) -> Val {
    let compose = Monoid::new([1, 0], |[a_scale, a_offset], [b_scale, b_offset]| {
        [a_scale * b_scale, a_offset * b_scale + b_offset]
    });
    let x = x.cast(I32);
    compose.reduce([x * 2 + 31, x], axes)[1]
}

#[test]
fn a_monoid_that_does_not_commute_keeps_element_order() {
    let rows = Case::dynamic([5, 700], |k, [rows, n]| {
        let x = k.input("x", I32, [rows, n]);
        k.output("y", I32, [rows, n], x + polynomial_hash(x, &[n]));
    });
    let against_memory = Case::exact([6, 4, 24], |k, [a, b, c]| {
        k.output("y", I32, [b], polynomial_hash(k.input("x", I32, [a, b, c]), &[c, a]));
    });
    let kinds = ["whole !cluster", "loop loads cluster", "resident split", "across"];
    check_all([rows.covers(&kinds), against_memory.layout("x", Layout::dense().step(2, -1))]);
}

#[test]
fn a_users_monoid_with_a_fold() {
    let peak = Monoid::new([f64::NEG_INFINITY, 0.0], |[a, a_count], [b, b_count]| {
        let top = a.maximum(b);
        [top, a.eq(top).select(a_count, 0) + b.eq(top).select(b_count, 0)]
    });
    let peak = peak.commutative().with_fold(|tile, [each, count]| {
        let top = tile.max(each);
        [top, tile.sum(each.eq(top).select(count, 0))]
    });
    check(Case::dynamic([4, 333], |k, [rows, n]| {
        k.output("count", I64, [rows], peak.reduce([k.input("x", F32, [rows, n]), Val::from(1)], n)[1]);
    }));
}

#[test]
fn a_monoid_that_captures_a_scalar() {
    let case = Case::dynamic([4, 90], |k, [rows, n]| {
        let modulus = k.scalar("modulus", I32);
        let residue = Monoid::new([0], move |[a], [b]| [(a + b) % modulus]).commutative();
        k.output("y", I32, [rows], residue.reduce([k.input("x", I32, [rows, n]) % modulus], n)[0]);
    });
    check(case.scalar("modulus", 11.0).sample(12));
}
