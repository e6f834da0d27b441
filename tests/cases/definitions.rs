//! Each ready op beside a plain f64 loop of its definition. The reference bounds the maths as it is written, so it
//! could not see that an op was written in an unstable way.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use warpfold::{Axis, Builder, F32, I32, Val, ops};

use crate::harness::{Case, Data, check_all};

const ROWS: usize = 3;
const COLUMNS: usize = 250;
/// The offset and the scale of each data set.
const LEVELS: [(f64, f64); 6] =
    [(0.0, 1.0), (3e4, 1.0), (-1e6, 3.0), (1e9, 500.0), (0.0, 1e15), (1e-12, 1e-15)];
/// As a share of an answer's largest element.
const TOLERANCE: f64 = 2e-5;
const LABEL: usize = 7;

type Op = fn(&Builder, Val, Axis) -> Val;
type Loop = fn(&[f64]) -> Vec<f64>;

fn mean(row: &[f64]) -> f64 {
    row[0] + row.iter().map(|x| x - row[0]).sum::<f64>() / row.len() as f64
}

fn centred(row: &[f64]) -> Vec<f64> {
    row.iter().map(|x| x - mean(row)).collect()
}

fn mean_square(row: &[f64]) -> f64 {
    row.iter().map(|x| x * x).sum::<f64>() / row.len() as f64
}

fn normalised(row: &[f64]) -> Vec<f64> {
    row.iter().map(|x| x / mean_square(row).sqrt()).collect()
}

fn greatest(row: &[f64]) -> f64 {
    row.iter().copied().fold(f64::MIN, f64::max)
}

fn log_softmax(row: &[f64]) -> Vec<f64> {
    let peak = greatest(row);
    let total: f64 = row.iter().map(|x| (x - peak).exp()).sum();
    row.iter().map(|x| x - peak - total.ln()).collect()
}

fn softmax(row: &[f64]) -> Vec<f64> {
    log_softmax(row).into_iter().map(f64::exp).collect()
}

/// What the backward passes take for the gradient of their result.
fn slope(column: usize) -> f64 {
    (column % 5) as f64 - 1.0
}

fn dy(n: Axis) -> Val {
    (n.index() % 5 - 1).cast(F32)
}

/// A row less its projection on the normalised `x`, over `x`'s root mean square.
fn norm_backward(x: &[f64], gradient: &[f64]) -> Vec<f64> {
    let normal = normalised(x);
    let along = gradient.iter().zip(&normal).map(|(g, y)| g * y).sum::<f64>() / x.len() as f64;
    gradient.iter().zip(&normal).map(|(g, y)| (g - y * along) / mean_square(x).sqrt()).collect()
}

fn entropy(x: Val, n: Axis) -> ops::CrossEntropy {
    ops::CrossEntropy::new(x, Val::from(LABEL).cast(I32), n)
}

const DEFINITIONS: [(&str, Op, Loop); 17] = [
    ("mean", |_, x, n| x.mean(n), |row| vec![mean(row)]),
    ("var", |_, x, n| x.var(n, 0), |row| vec![mean_square(&centred(row))]),
    ("std", |_, x, n| x.std(n, 0), |row| vec![mean_square(&centred(row)).sqrt()]),
    ("batch mean", |_, x, n| ops::batch_stats(x, n).mean, |row| vec![mean(row)]),
    (
        "sample variance",
        |_, x, n| ops::batch_stats(x, n).sample_variance,
        |row| vec![mean_square(&centred(row)) * COLUMNS as f64 / (COLUMNS - 1) as f64],
    ),
    ("l2 norm", |_, x, n| x.l2_norm(n), |row| vec![(mean_square(row) * COLUMNS as f64).sqrt()]),
    ("logsumexp", |_, x, n| x.logsumexp(n), |row| vec![greatest(row) - greatest(&log_softmax(row))]),
    ("softmax", |_, x, n| ops::softmax(x, n), softmax),
    ("log_softmax", |_, x, n| ops::log_softmax(x, n), log_softmax),
    ("rms_norm", |_, x, n| ops::rms_norm(x, 1.0, n, 0.0), normalised),
    ("layer_norm", |_, x, n| ops::layer_norm(x, 1.0, 0.0, n, 0.0), |row| normalised(&centred(row))),
    (
        "group_norm",
        |k, x, n| ops::group_norm(x, 1.0, 0.0, n, k.axis("groups").exactly(2), [], 0.0),
        |row| row.chunks(COLUMNS / 2).flat_map(|group| normalised(&centred(group))).collect(),
    ),
    ("cross entropy", |_, x, n| entropy(x, n).loss(), |row| vec![-log_softmax(row)[LABEL]]),
    (
        "smoothed cross entropy",
        |_, x, n| entropy(x, n).smoothing(0.25).loss(),
        |row| vec![-0.75 * log_softmax(row)[LABEL] - 0.25 * mean(&log_softmax(row))],
    ),
    (
        "cross entropy's gradient",
        |_, x, n| entropy(x, n).gradient(),
        |row| (0..).zip(softmax(row)).map(|(class, share)| share - f64::from(class == LABEL)).collect(),
    ),
    (
        "softmax_backward",
        |_, x, n| ops::softmax_backward(dy(n) + 0.5, ops::softmax(x, n), n) + 1.0,
        |row| {
            let expected: f64 = (0..).zip(softmax(row)).map(|(column, y)| y * slope(column)).sum();
            (0..).zip(softmax(row)).map(|(column, y)| y * (slope(column) - expected) + 1.0).collect()
        },
    ),
    (
        "rms_norm_backward",
        |_, x, n| ops::rms_norm_backward(dy(n), x, 1.0, x.square().mean(n).rsqrt(), [], n).0,
        |row| norm_backward(row, &Vec::from_iter((0..COLUMNS).map(slope))),
    ),
];

fn draw((offset, scale): (f64, f64)) -> Vec<f64> {
    let mut rng = SmallRng::seed_from_u64(1);
    (0..ROWS * COLUMNS).map(|_| f64::from((offset + scale * rng.random_range(-1.5..2.0)) as f32)).collect()
}

fn held_to(case: Case, values: Vec<f64>, answer: Vec<f64>) -> Case {
    let tolerance = TOLERANCE * answer.iter().fold(0.0, |most: f64, y| most.max(y.abs()));
    case.data("x", Data::by(move |at| values[at])).gives_within("y", answer, tolerance).sharp().sample(2)
}

#[test]
fn at_large_offsets_and_scales() {
    check_all(DEFINITIONS.into_iter().flat_map(|(name, op, definition)| {
        LEVELS.map(|level| {
            let values = draw(level);
            let answer: Vec<f64> = values.chunks(COLUMNS).flat_map(definition).collect();
            let program = warpfold::Program::build(name, |k| {
                let (rows, n) = (k.axis("rows"), k.axis("n"));
                let y = op(k, k.input("x", F32, [rows, n]), n);
                k.output("y", F32, if answer.len() == ROWS { vec![rows] } else { vec![rows, n] }, y);
            });
            held_to(Case::of(program.unwrap(), &[("rows", ROWS), ("n", COLUMNS)]), values, answer)
        })
    }));
}

/// Its statistics come as f32s, so the definition starts from those.
#[test]
fn layer_norm_backward_at_large_offsets_and_scales() {
    check_all(LEVELS.map(|level| {
        let values = draw(level);
        let statistic = |of: fn(&[f64]) -> f64| -> Vec<f64> {
            values.chunks(COLUMNS).map(|row| f64::from(of(row) as f32)).collect()
        };
        let (means, scales) = (statistic(mean), statistic(|row| mean_square(&centred(row)).sqrt().recip()));
        let gradient = centred(&Vec::from_iter((0..COLUMNS).map(slope)));
        let rows = values.chunks(COLUMNS).zip(means.iter().zip(&scales));
        let answer = rows.flat_map(|(row, (mean, scale))| {
            let normal: Vec<f64> = row.iter().map(|x| (x - mean) * scale).collect();
            let along = (0..).zip(&normal).map(|(column, y)| slope(column) * y).sum::<f64>() / COLUMNS as f64;
            Vec::from_iter(gradient.iter().zip(normal).map(|(g, y)| (g - y * along) * scale))
        });
        let answer = answer.collect();
        let case = Case::dynamic([ROWS, COLUMNS], |k, [rows, n]| {
            let [mean, rstd] = ["mean", "rstd"].map(|name| k.input(name, F32, [rows]));
            let x = k.input("x", F32, [rows, n]);
            k.output("y", F32, [rows, n], ops::layer_norm_backward(dy(n), x, 1.0, mean, rstd, [], n).0);
        });
        let case =
            case.data("mean", Data::by(move |row| means[row])).data("rstd", Data::by(move |row| scales[row]));
        held_to(case, values, answer)
    }));
}
