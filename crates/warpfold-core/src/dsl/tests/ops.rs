use super::{INF, NAN, assert_close, build, check, check_vector, run};
use crate::ops::{self, CrossEntropy};
use crate::*;

const X: [f64; 6] = [0.5, -1.0, 2.0, 3.0, 0.25, -0.75];

#[test]
fn softmaxes() {
    let x = [1e3, 1e3 + 3_f64.ln(), -INF];
    check_vector(F64, &x, ops::softmax, &[0.25, 0.75, 0.0]);
    check_vector(F64, &x, ops::log_softmax, &[0.25_f64.ln(), 0.75_f64.ln(), -INF]);
    check_vector(F32, &[-INF; 2], ops::softmax, &[NAN; 2]);
    check_vector(F32, &[1.0, NAN], ops::softmax, &[NAN; 2]);
}

#[test]
fn norms() {
    check_vector(F64, &[1.0, -7.0], |x, n| ops::rms_norm(x, 3.0, n, 11.0), &[0.5, -3.5]);
    check_vector(F64, &[1.0, -7.0], |x, n| ops::layer_norm(x, 5.0, 1.0, n, 9.0), &[5.0, -3.0]);
    let inputs: [&[f64]; 2] = [&[0.0, 0.0, 2.0, 2.0, 1.0, 7.0, 7.0, 1.0], &[1.0, 2.0, 3.0, 4.0]];
    check(&[4, 2], &inputs, &[&[-1.0, -1.0, 2.0, 2.0, -3.0, 3.0, 4.0, -4.0]], |k| {
        let (channels, groups, width) = (k.axis("channels"), k.axis("groups").exactly(2), k.axis("width"));
        let (x, weight) = (k.input("x", F64, [channels, width]), k.input("weight", F64, [channels]));
        k.output("y", F64, [channels, width], ops::group_norm(x, weight, 0.0, channels, groups, width, 0.0));
    });
    check(&[2], &[&[1.0, 7.0]], &[&[4.0], &[9.0], &[18.0]], |k| {
        let n = k.axis("n");
        let stats = ops::batch_stats(k.input("x", F64, [n]), n);
        k.output("mean", F64, [], stats.mean);
        k.output("variance", F64, [], stats.variance);
        k.output("sample_variance", F64, [], stats.sample_variance);
    });
}

/// What the passes share: a matrix, a weight and a bias for each column, and the gradient of the result.
#[derive(Clone, Copy)]
struct Layer {
    rows: Axis,
    columns: Axis,
    x: Val,
    weight: Val,
    bias: Val,
    dy: Val,
}

/// Holds the gradients of `x`, then of the weight and the bias, to finite differences of `forward`.
#[track_caller]
fn check_gradients(forward: impl Fn(Layer) -> Val, backward: impl FnOnce(Layer) -> Vec<Val>) {
    const STEP: f64 = 1e-5;
    let program = build(|k| {
        let (rows, columns) = (k.axis("rows").exactly(2), k.axis("columns").exactly(3));
        let shapes = [&[rows, columns][..], &[columns], &[columns], &[rows, columns]];
        let [x, weight, bias, dy] = std::array::from_fn(|at| k.input(format!("input {at}"), F64, shapes[at]));
        let layer = Layer { rows, columns, x, weight, bias, dy };
        k.output("objective", F64, [], (forward(layer) * dy).sum([rows, columns]));
        for (at, gradient) in backward(layer).into_iter().enumerate() {
            k.output(format!("gradient {at}"), F64, shapes[at], gradient);
        }
    });
    let outputs = |input: usize, element: usize, step: f64| {
        let mut inputs =
            [X.to_vec(), vec![1.5, -0.5, 2.0], vec![0.1, 0.2, 0.3], vec![1., 2., -3., 0.5, -1., 4.]];
        inputs[input][element] += step;
        run(&program, &[], &inputs.each_ref().map(Vec::as_slice)).unwrap()
    };
    for (input, gradient) in outputs(0, 0, 0.0)[1..].iter().enumerate() {
        for (element, got) in gradient.iter().enumerate() {
            let slope =
                (outputs(input, element, STEP)[0][0] - outputs(input, element, -STEP)[0][0]) / (2.0 * STEP);
            assert!((got - slope).abs() < 1e-7, "gradient {input}[{element}] is {got}, not {slope}");
        }
    }
}

#[test]
fn backward_passes_are_the_slopes_of_their_forward_passes() {
    let softmax = |l: Layer| ops::softmax(l.x, l.columns);
    check_gradients(softmax, |l| vec![ops::softmax_backward(l.dy, softmax(l), l.columns)]);
    check_gradients(
        |l| ops::rms_norm(l.x, l.weight, l.columns, 0.1),
        |l| {
            let rstd = (l.x.square().mean(l.columns) + 0.1).rsqrt();
            <[Val; 2]>::from(ops::rms_norm_backward(l.dy, l.x, l.weight, rstd, l.rows, l.columns)).into()
        },
    );
    check_gradients(
        |l| ops::layer_norm(l.x, l.weight, l.bias, l.columns, 0.1),
        |l| {
            let (variance, mean) = l.x.var_mean(l.columns, 0);
            let rstd = (variance + 0.1).rsqrt();
            <[Val; 3]>::from(ops::layer_norm_backward(l.dy, l.x, l.weight, mean, rstd, l.rows, l.columns))
                .into()
        },
    );
    for share in [0.0, 0.1] {
        let entropy = |l: Layer| CrossEntropy::new(l.x, l.rows.index() * 2, l.columns).smoothing(share);
        check_gradients(|l| entropy(l).loss(), |l| vec![entropy(l).gradient() * l.dy.sum(l.columns)]);
    }
}

#[test]
fn cross_entropy_of_good_ignored_and_stray_labels() {
    let program = build(|k| {
        let classes = k.axis("classes");
        let (logits, label) = (k.input("logits", F64, [classes]), k.input("label", I64, []));
        let entropy = CrossEntropy::new(logits, label, classes);
        k.output("loss", F64, [], ops::cross_entropy(logits, label, classes));
        k.output("gradient", F64, [classes], entropy.gradient());
        k.output("unsmoothed", F64, [], entropy.smoothing(0.0).ignore(3).loss());
    });
    let loss = -0.75_f64.ln();
    let cases = [
        (1.0, [loss, 0.25, -0.25, 0.0, loss]),
        (-100.0, [0.0, 0.0, 0.0, 0.0, NAN]),
        (3.0, [NAN, NAN, NAN, NAN, 0.0]),
        (-1.0, [NAN; 5]),
    ];
    for (label, expected) in cases {
        assert_close(
            &run(&program, &[3], &[&[0.0, 3_f64.ln(), -INF], &[label]]).unwrap().concat(),
            &expected,
        );
    }
    let smoothed = |x, n| CrossEntropy::new(x, 0.into(), n).smoothing(0.5).loss();
    check_vector(F64, &[0.0, 3_f64.ln()], smoothed, &[-0.75 * 0.25_f64.ln() - 0.25 * 0.75_f64.ln()]);
}

#[test]
fn quantisers() {
    let quantized = |dtype| move |x, n| ops::quantize(x, n, dtype).0;
    check_vector(F64, &[-254.0, 5.0, 7.0], quantized(I8), &[-127.0, 2.0, 4.0]);
    check_vector(F64, &[896.0, -35.0, 0.0], quantized(F8E4M3), &[448.0, -18.0, 0.0]);
    check_vector(F32, &[0.0; 2], quantized(F8E5M2), &[0.0; 2]);
    check_vector(F64, &[-254.0, 5.0], |x, n| ops::quantize(x, n, I8).1, &[2.0]);
    check_vector(F32, &[0.0; 2], |x, n| ops::quantize(x, n, F8E5M2).1.gt(f32::MIN_POSITIVE), &[1.0]);
}
