use super::{INF, NAN, build, check, check_vector, counting, expanded, run, run_graph};
use crate::*;

#[test]
fn plain_rows() {
    let x = [3.0, -4.0, 1.0, 2.0];
    check_vector(F64, &x, Val::sum, &[2.0]);
    check_vector(F64, &x, Val::prod, &[-24.0]);
    check_vector(F64, &x, Val::max, &[3.0]);
    check_vector(F64, &x, Val::min, &[-4.0]);
    check_vector(F64, &x, Val::abs_max, &[4.0]);
    check_vector(F64, &x, Val::l1_norm, &[10.0]);
    check_vector(F64, &x, Val::l2_norm, &[30_f64.sqrt()]);
    check_vector(I8, &x, Val::mean, &[0.5]);
    check_vector(F64, &x, |x, n| x.std(n, 1), &[(29.0_f64 / 3.0).sqrt()]);
    check_vector(F64, &x, Val::logsumexp, &[x.iter().map(|x| x.exp()).sum::<f64>().ln()]);
    check_vector(F64, &x, |x, n| x.lt(0).any(n), &[1.0]);
    check_vector(F64, &x, |x, n| x.lt(0).all(n), &[0.0]);
    check_vector(F64, &x, |x, n| x.gt(0).sum(n), &[3.0]);
    check_vector(I32, &[2e9, 2e9], Val::sum, &[4e9]);
}

#[test]
fn empty_rows() {
    check_vector(F32, &[], Val::sum, &[0.0]);
    check_vector(F32, &[], Val::prod, &[1.0]);
    check_vector(F32, &[], Val::max, &[-INF]);
    check_vector(U32, &[], Val::min, &[u32::MAX.into()]);
    check_vector(F32, &[], Val::abs_max, &[0.0]);
    check_vector(F32, &[], Val::mean, &[NAN]);
    check_vector(F32, &[], |x, n| x.var(n, 0), &[NAN]);
    check_vector(F32, &[], |x, n| x.var_mean(n, 0).1, &[NAN]);
    check_vector(F32, &[], Val::logsumexp, &[-INF]);
    check_vector(BOOL, &[], Val::any, &[0.0]);
    check_vector(BOOL, &[], Val::all, &[1.0]);
}

#[test]
fn no_axes_reduce_nothing() {
    check_vector(F64, &[1.0, 2.0], |x, _| x.mean([]) + x.var([], 0) + x.argmax([]), &[1.0, 2.0]);
}

#[test]
fn variance() {
    check_vector(F32, &[10000.0, 10001.0, 10002.0, 10003.0], |x, n| x.var(n, 0), &[1.25]);
    check_vector(F64, &[1e200; 3], |x, n| x.var(n, 0), &[0.0]);
    check_vector(F32, &[1.0, 2.0], |x, n| x.var(n, 2), &[NAN]);
    for (x, mean) in
        [(&[INF][..], INF), (&[INF, 1.0, INF], INF), (&[-INF, 1.0, INF], NAN), (&[1.0, NAN], NAN)]
    {
        check_vector(F32, x, |x, n| x.var(n, 0), &[NAN]);
        check_vector(F32, x, |x, n| x.var_mean(n, 0).1, &[mean]);
    }
}

#[test]
fn logsumexp_of_extremes() {
    check_vector(F64, &[1e3, 1e3], Val::logsumexp, &[1e3 + 2_f64.ln()]);
    check_vector(F64, &[-INF, -INF, -INF, 5.0], Val::logsumexp, &[5.0]);
    check_vector(F64, &[-INF; 3], Val::logsumexp, &[-INF]);
    check_vector(F64, &[INF, 1.0, INF, -INF], Val::logsumexp, &[INF]);
    check_vector(F64, &[INF, NAN], Val::logsumexp, &[NAN]);
}

#[test]
fn best_indices() {
    check_vector(F32, &[1.0, NAN, 3.0, NAN], Val::argmax, &[1.0]);
    check_vector(F32, &[1.0, NAN, 3.0, NAN], Val::argmin, &[1.0]);
    check_vector(F32, &[INF; 10], Val::argmin, &[0.0]);
    check_vector(F32, &[-INF; 10], Val::argmax, &[0.0]);
    check_vector(F32, &[-1.0, -0.0, 0.0], Val::argmax, &[1.0]);
    check_vector(U64, &[3.0, 9.0, 9.0, 0.0], Val::argmax, &[1.0]);
    check_vector(U64, &[3.0, 9.0, 9.0, 1.0], |x, n| x.min_with_index(n).0, &[1.0]);
    check_vector(BOOL, &[0.0, 0.0, 1.0, 1.0], Val::argmax, &[2.0]);
    check(&[2, 3], &[&[0.0, 9.0, 0.0, 0.0, 0.0, 0.0]], &[&[1.0], &[2.0]], |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let x = k.input("x", F32, [rows, columns]);
        k.output("by_rows", I64, [], x.argmax([rows, columns]));
        k.output("by_columns", I64, [], x.argmax([columns, rows]));
    });
}

fn top(k: &Builder, dtype: DType, count: usize) {
    top_along(k, k.axis("n"), dtype, count);
}

fn top_along(k: &Builder, n: Axis, dtype: DType, count: usize) {
    let top = k.axis("top").exactly(count);
    let (values, indices) = k.input("x", dtype, [n]).top_k(n, top);
    k.output("values", dtype, [top], values);
    k.output("indices", I32, [top], indices);
}

#[test]
fn top_k_is_a_stable_sort() {
    let x = [2.0, -INF, NAN, 7.0, 2.0, NAN, -INF, INF];
    let (values, indices) = ([NAN, NAN, INF, 7.0, 2.0, 2.0, -INF, -INF], [2., 5., 7., 3., 0., 4., 1., 6.]);
    for count in [1, 3, 8] {
        check(&[8], &[&x], &[&values[..count], &indices[..count]], |k| top(k, F32, count));
    }
    check(&[3], &[&[0.0, 5.0, 0.0]], &[&[5.0, 0.0, 0.0], &[1.0, 0.0, 2.0]], |k| top(k, U32, 3));
    let descending: Vec<f64> = counting(40).into_iter().rev().take(32).collect();
    check(&[40], &[&counting(40)], &[&descending, &descending], |k| top(k, BF16, 32));
}

/// A bound on the row lets the top-k pack its keys, in a way that depends on the dtype.
#[test]
fn a_bounded_top_k_is_the_same_sort() {
    let (tiny, near_one) = (f64::from(f32::from_bits(1)), f64::from(1f32.next_up()));
    let special =
        [-0.0, -INF, -NAN, 1.0, 0.0, NAN, -1.0, near_one, -INF, INF, -tiny, 1.0, tiny, -near_one, -0.0];
    let neighbours =
        [3, 0, 7, 2, 9, 2, 1, 12, 4, 11, 0, 6, 9, 14, 5].map(|steps| f64::from(f32::from_bits(steps)));
    let rows = [
        neighbours.to_vec(),
        special.to_vec(),
        vec![-INF; 15],
        vec![NAN; 15],
        counting(15).iter().map(|i| -(i % 3.0)).collect(),
    ];
    for (dtype, bound) in [(F32, 15), (F32, 4096), (F16, 4096), (BF16, 16), (BF16, 4096), (F8E5M2, 100)] {
        for (x, count) in rows.iter().flat_map(|x| [1, 3, 6, 15].map(|count| (x, count))) {
            let unbounded = run(&build(|k| top(k, dtype, count)), &[15], &[x]).unwrap();
            let bounded = expanded(&build(|k| top_along(k, k.axis("n").at_most(bound), dtype, count)));
            assert!(bounded.to_string().contains("bitcast"), "{dtype} keys are not packed");
            let found = run_graph(&bounded, &[15], &[x]).unwrap();
            let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
            assert!(found.concat().iter().zip(&unbounded.concat()).all(same), "{found:?}, not {unbounded:?}");
        }
    }
}

/// Ranks keep a narrow gap between two keys and cut a wide one, and what is narrow depends on the place.
#[test]
fn gaps_of_every_width_keep_their_order() {
    const COUNT: usize = 8;
    let graph = expanded(&build(|k| top_along(k, k.axis("n").at_most(16), F32, COUNT)));
    for pattern in 0..3u32.pow(6) {
        let gap =
            |place: u32| [0, 1 << place, (1 << place) + 1][(pattern / 3u32.pow(place % 6) % 3) as usize];
        let below: Vec<u32> = (0..12).map(|count| (0..count).map(gap).sum()).collect();
        let x: Vec<f64> =
            (0..12).map(|i| f32::from_bits(2f32.to_bits() - below[i * 5 % 12]).into()).collect();
        let mut order = Vec::from_iter(0..12);
        order.sort_by(|&a, &b| x[b].total_cmp(&x[a]));
        let (values, indices): (Vec<f64>, Vec<f64>) =
            order[..COUNT].iter().map(|&i| (x[i], i as f64)).unzip();
        assert_eq!(run_graph(&graph, &[12], &[&x]).unwrap(), [values, indices], "{x:?}");
    }
}

#[test]
fn a_call_with_too_few_elements_to_rank_is_refused() {
    let refusal = run(&build(|k| top(k, F32, 3)), &[2], &[&[1.0, 2.0]]).unwrap_err();
    assert!(refusal.to_string().ends_with("a top-3 over [n] needs at least 3 elements"));
    let program = build(|k| {
        let n = k.axis("n");
        k.output("y", I64, [], k.input("x", F32, [n]).argmin(n));
    });
    let refusal = run(&program, &[0], &[&[]]).unwrap_err();
    assert!(refusal.to_string().ends_with("an argmin over [n] needs at least an element"));
}

#[test]
fn a_monoid_may_reduce_inside_its_closure() {
    let capped_sum =
        |x: Val, n: Axis| Monoid::new([0], move |[a], [b]| [(x.max(n) * 2).minimum(a + b)]).reduce([x], n)[0];
    check_vector(F32, &counting(5), capped_sum, &[8.0]);
}

#[test]
fn a_monoid_that_does_not_commute_sees_row_major_order() {
    let digits = Monoid::new([0, 1], |[a, a_scale], [b, b_scale]| [a * b_scale + b, a_scale * b_scale]);
    check(&[2, 3], &[&counting(6)], &[&[12345.0], &[31425.0]], |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let elements = [k.input("x", I64, [rows, columns]), 10.into()];
        k.output("by_rows", I64, [], digits.reduce(elements, [rows, columns])[0]);
        k.output("by_columns", I64, [], digits.reduce(elements, [columns, rows])[0]);
    });
}
