//! What finite differences cannot show of gradients: masks, ties, precision and mistakes.

use warpfold::{Axis, BF16, Builder, F32, I32, I64, Monoid, Program, U32, Val, ops};

use crate::harness::{Case, Data, check_all};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

/// The gradient of the sum of a function of a vector.
#[track_caller]
fn of_vector<const N: usize>(x: [f64; N], function: impl Fn(Val, Axis) -> Val, expected: [f64; N]) -> Case {
    let case = Case::exact([N], |k, [n]| {
        let x = k.input("x", F32, [n]);
        k.output("dx", F32, [n], k.gradient(function(x, n), 1.0, [x])[0]);
    });
    case.data("x", x).gives("dx", expected).sample(1)
}

#[test]
fn what_is_left_out_contributes_exactly_zero() {
    let rows = Case::exact([3, 4], |k, [rows, n]| {
        let (x, w) = (k.input("x", F32, [rows, n]), k.input("w", F32, [n]));
        let y = ops::softmax(x * w, n) + ops::layer_norm(x, w, 0.0, n, 1e-6) + x.cumprod(n) / x.l2_norm(n);
        let [dx, dw] = k.gradient(rows.index().eq(3).select(y, 0.0), k.input("dy", F32, [rows, n]), [x, w]);
        k.output("dx", F32, [rows, n], dx);
        k.output("dw", F32, [n], dw);
    });
    check_all([
        of_vector([4.0, -1.0, 0.0, NAN], |x, _| x.gt(0).select(x.sqrt(), 0.0), [0.25, 0.0, 0.0, 0.0]),
        of_vector([1.0, 0.0, 0.5], |x, n| x.log().max(n), [1.0, 0.0, 0.0]),
        of_vector([3.0, NAN, INF], |x, n| (x * x).sum(n.up_to(1)), [6.0, 0.0, 0.0]),
        of_vector([3.0, NAN, INF], |x, n| (x * x).at(n, 0), [6.0, 0.0, 0.0]),
        of_vector([2.0, 3.0, NAN], |x, n| n.index().lt(2).select(x.cumprod(n), 0.0), [4.0, 2.0, 0.0]),
        of_vector([0.5, 0.5, 0.0], |x, n| x.log().cumsum(n.exclusive()).exp(), [1.5, 0.5, 0.0]),
        of_vector([0.0, 4.0, 1.0], |x, n| x.sqrt().cumprod(n.reversed().exclusive()), [0.0, 0.25, 1.5]),
        rows.data("x", [NAN, -INF, 0.0, INF]).gives("dx", [0.0]).gives("dw", [0.0]).sample(1),
    ]);
}

#[test]
fn ties_follow_the_manual() {
    let x = [1.0, 5.0, 5.0, 2.0];
    check_all([
        of_vector(x, |x, n| x.max(n), [0.0, 0.5, 0.5, 0.0]),
        of_vector(x, |x, _| x.maximum(2.0), [0.0, 1.0, 1.0, 0.5]),
        of_vector(x, |x, n| x.max_with_index(n).0, [0.0, 1.0, 0.0, 0.0]),
        of_vector(x, |x, n| x.cummax(n), [1.0, 3.0, 0.0, 0.0]),
        of_vector([-INF, -INF, 1.0, 0.0], |x, n| x.cummax(n), [2.0, 0.0, 2.0, 0.0]),
        of_vector([INF, INF, 1.0], |x, n| x.cummin(n), [2.0, 0.0, 1.0]),
        of_vector([0.0, -2.0], |x, _| x.abs(), [0.0, -1.0]),
        of_vector([2.0, 0.0, 3.0], |x, n| x.prod(n), [0.0, 6.0, 0.0]),
        of_vector([2.0, 0.0, 0.0], |x, n| x.prod(n), [0.0; 3]),
        of_vector([0.0; 2], |x, n| x.l2_norm(n) + x.std(n, 0), [0.0; 2]),
        of_vector([7.0; 2], |x, n| x.logcumsumexp(n), [1.5, 0.5]),
    ]);
}

#[test]
fn named_nodes_keep_their_precision() {
    check_all([
        of_vector([1e7, 1e7, -INF], |x, n| x.logsumexp(n), [0.5, 0.5, 0.0]),
        of_vector([1e6 + 1.0, 1e6 - 1.0], |x, n| x.var(n, 0), [1.0, -1.0]),
        of_vector([3e30, 4e30], |x, n| x.l2_norm(n), [0.6, 0.8]),
    ]);
    // The reference cannot bound the slope at an infinite element, so only the stated answer holds that one.
    let masked =
        of_vector([-INF, 1.0, 1.0], |x, n| n.index().eq(2).select(x.logcumsumexp(n), 0.0), [0.0, 0.5, 0.5]);
    crate::harness::Trial::new(&masked).unwrap().run(&crate::harness::device(), &[]).unwrap();
}

#[test]
fn stops_casts_and_second_derivatives() {
    let second = Case::exact([2], |k, [n]| {
        let x = k.input("x", F32, [n]);
        let [first] = k.gradient((x * x * x).sum(n), 1.0, [x]);
        k.output("second", F32, [n], k.gradient(first, 1.0, [x])[0]);
    });
    check_all([
        of_vector([3.0], |x, _| x * x.stop_gradient(), [3.0]),
        of_vector([1.3], |x, _| x + (x.round() - x).stop_gradient(), [1.0]),
        of_vector([1.3], |x, _| x.cast(BF16) * 2.0 + x.floor() + x.cast(I32), [2.0]),
        second.data("x", [1.0, -2.0]).gives("second", [6.0, -12.0]).sample(0),
    ]);
}

#[test]
fn derived_backward_passes_agree_with_the_written_ones_in_as_many_launches() {
    let norms = [false, true].map(|centred| {
        let case = Case::dynamic([40, 96], |k, [rows, n]| {
            let [x, dy] = ["x", "dy"].map(|name| k.input(name, F32, [rows, n]));
            let [w, b] = ["w", "b"].map(|name| k.input(name, F32, [n]));
            let (y, (dx, dw)) = if centred {
                let (y, mean, rstd) = ops::layer_norm_with_stats(x, w, b, n, 1e-6);
                let (dx, dw, _) = ops::layer_norm_backward(dy, x, w, mean, rstd, rows, n);
                (y, (dx, dw))
            } else {
                let (y, rstd) = ops::rms_norm_with_stats(x, w, n, 1e-6);
                (y, ops::rms_norm_backward(dy, x, w, rstd, rows, n))
            };
            let derived = k.gradient(y, dy, [x, w]);
            k.output("dx", F32, [rows, n], derived[0] - dx);
            k.output("dw", F32, [n], derived[1] - dw);
        });
        case.gives_within("dx", [0.0], 1e-4).gives_within("dw", [0.0], 1e-3).launches(2).sample(2)
    });
    let scores = Case::dynamic([5, 300], |k, [rows, n]| {
        let ([x, dy], labels) =
            (["x", "dy"].map(|name| k.input(name, F32, [rows, n])), k.input("labels", I64, [rows]));
        let (y, entropy) = (ops::softmax(x, n), ops::CrossEntropy::new(x, labels, n));
        k.output("softmax", F32, [rows, n], k.gradient(y, dy, [x])[0] - ops::softmax_backward(dy, y, n));
        k.output("entropy", F32, [rows, n], k.gradient(entropy.loss(), 1.0, [x])[0] - entropy.gradient());
    });
    let scores =
        scores.data("labels", [3.0, -100.0]).gives_within("softmax", [0.0], 1e-6).gives("entropy", [0.0]);
    check_all(norms.into_iter().chain([scores.launches(1).sample(2)]));
}

#[test]
fn the_gradient_of_a_look_up_is_a_total_by_key() {
    let program = |derived: bool| {
        let case = Case::exact([300, 200, 8], |k, [tokens, vocab, hidden]| {
            let (table, ids) = (k.input("table", F32, [vocab, hidden]), k.input("ids", I32, [tokens]));
            let dy = k.input("dy", F32, [tokens, hidden]);
            let gradient = if derived {
                k.gradient(table.at(vocab, ids), dy, [table])[0]
            } else {
                dy.sum_by(tokens, ids, vocab)
            };
            k.output("dtable", F32, [vocab, hidden], gradient);
        });
        case.data("ids", Data::Between(0.0, 200.0)).sample(0)
    };
    let [derived, written] =
        [true, false].map(|it| program(it).program.explain(&Default::default()).unwrap().lines().count());
    assert_eq!(derived, written);
    check_all([program(true)]);
}

#[test]
fn a_gradient_that_cannot_be_taken_names_its_line() {
    let mistake = |define: &dyn Fn(&Builder, Val, Axis) -> (Val, Val)| {
        let (mut line, define) = (0, |k: &Builder| {
            let n = k.axis("n");
            define(k, k.input("x", F32, [n]), n)
        });
        let error = Program::build("mistake", |k| {
            let (y, x) = define(k);
            (_, line) = (k.gradient(y, 1.0, [x]), line!());
        });
        let error = error.unwrap_err();
        assert_eq!((error.location().file(), error.location().line()), (file!(), line), "{error}");
        error.to_string()
    };
    assert!(mistake(&|k, x, n| (x, k.input("i", I32, [n]))).contains("`i` (i32) has no gradient"));
    assert!(mistake(&|_, x, n| (x.argmax(n), x)).contains("has no gradient"));
    assert!(mistake(&|_, x, _| ((x.bitcast(U32) >> 1).bitcast(F32), x)).contains("made of bits"));
    let captured = |k: &Builder, x: Val, n: Axis| {
        let weight = k.scalar("weight", F32);
        let monoid = Monoid::new([0.0], move |[a], [b]| [a + b + weight * a * b]).with_gradient(|_, _, g| g);
        (monoid.reduce([x], n)[0], weight)
    };
    assert!(mistake(&captured).contains("gives no gradient for `weight`"));
}
