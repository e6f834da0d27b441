//! Inputs on which other reduction systems have given wrong answers. Each states its right answer.

use warpfold::ops::{self, CrossEntropy};
use warpfold::{BF16, F8E4M3, F16, F32, I32, I64};

use crate::harness::{Case, Data, Layout, check, check_all};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[test]
fn padding_is_not_changed_by_a_fused_op() {
    let case = Case::exact([1025, 64], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]) + 1.0;
        k.output("by_row", F32, [rows], x.sum(n));
        k.output("by_column", F32, [n], x.sum(rows));
    });
    check(case.data("x", [0.0]).gives("by_row", [64.0]).gives("by_column", [1025.0]).covers(&["resident"]));
}

#[test]
fn more_blocks_than_a_row_has_tiles() {
    let case = Case::exact([256, 256], |k, [rows, n]| {
        k.output("y", BF16, [rows, n], ops::rms_norm(k.input("x", BF16, [rows, n]), 1.0, n, 0.0));
    });
    let case =
        case.under("a1=32x8x1:whole/2 a0=1x1x1:grid").under("a1=32x8x1:loop/2 a0=1x1x1:grid stage=loads");
    check(case.data("x", [1.0]).gives("y", [1.0]));
}

#[test]
fn a_mask_is_kept_for_a_larger_block() {
    let case = Case::exact([2048], |k, [n]| k.output("y", F32, [], k.input("x", F32, [n]).sum(n)));
    let case = case.under("a0=1024x4x1:whole").under("a0=1024x4x1:loop").under("a0=256x4x4:whole");
    check(case.data("x", [1.0]).gives("y", [2048.0]));
}

#[test]
fn identities_combine_with_identities() {
    let last = |n: usize, value: f64, otherwise: f64| move |at| if at == n - 1 { value } else { otherwise };
    check_all([(131072, 3), (1500, usize::MAX)].map(|(width, kinds)| {
        let case =
            Case::exact([width], |k, [n]| k.output("y", F32, [n], ops::softmax(k.input("x", F32, [n]), n)));
        let answer: Vec<f64> = (0..width).map(last(width, 1.0, 0.0)).collect();
        case.data("x", Data::by(last(width, 0.0, -INF))).gives("y", answer).sample(kinds)
    }));
}

#[test]
fn a_nan_is_not_dropped() {
    let case = Case::exact([4], |k, [n]| {
        let x = k.input("x", F32, [n]);
        k.output("max", F32, [], x.max(n));
        k.output("argmax", I64, [], x.argmax(n));
        k.output("argmin", I64, [], x.argmin(n));
    });
    check(
        case.data("x", [1.0, NAN, 3.0, NAN])
            .gives("max", [NAN])
            .gives("argmax", [1.0])
            .gives("argmin", [1.0]),
    );
}

#[test]
fn an_identity_is_not_finite() {
    let case = Case::dynamic([10], |k, [n]| {
        let x = k.input("x", F16, [n]);
        k.output("min", F32, [], x.min(n));
        k.output("argmin", I64, [], x.argmin(n));
    });
    check(case.data("x", [INF]).gives("min", [INF]).gives("argmin", [0.0]));
}

#[test]
fn an_index_is_not_a_position_in_memory() {
    let case = Case::exact([3, 2], |k, all| k.output("y", I64, [], k.input("x", F32, all).argmax(all)));
    check(
        case.layout("x", Layout::ordered(&[1, 0]))
            .data("x", [0.0, 0.0, 9.0, 0.0, 0.0, 0.0])
            .gives("y", [2.0]),
    );
}

#[test]
fn zeros_of_two_signs_are_two_constants() {
    let case = Case::exact([1], |k, [n]| {
        let x = k.input("x", F32, [n]);
        k.output("positive", F32, [n], 1.0 / (x * 0.0));
        k.output("negative", F32, [n], 1.0 / (x * -0.0));
    });
    check(case.data("x", [1.0]).gives("positive", [INF]).gives("negative", [-INF]));
}

#[test]
fn a_product_is_rounded_alike_in_every_pass() {
    let case =
        Case::exact([2], |k, [n]| k.output("y", F32, [n], ops::softmax(k.input("x", F32, [n]) * 1e10, n)));
    check(case.data("x", [1.1, 0.0]).gives("y", [1.0, 0.0]));
}

#[test]
fn a_product_with_another_use_is_not_fused_into_its_sum() {
    let case = Case::exact([64, 2], |k, [rows, n]| {
        let product = k.input("x", F32, [rows, n]) * k.input("w", F32, [n]);
        k.output("products", F32, [rows, n], product);
        k.output("sum", F32, [rows], product.sum(n));
    });
    check(
        case.data("x", [1.1, -1.1])
            .data("w", [1e10])
            .gives("sum", [0.0])
            .under("a0=32x1x1:grid a1=1x2x1:whole")
            .sample(8),
    );
}

#[test]
fn accumulators_are_wider_than_16_bits() {
    let sum = Case::exact([4096], |k, [n]| k.output("y", F16, [], k.input("x", F16, [n]).sum(n)));
    let norm = Case::exact([2048], |k, [n]| {
        k.output("y", F16, [n], ops::rms_norm(k.input("x", F16, [n]), 1.0, n, 0.0))
    });
    check_all([sum.data("x", [1.0]).gives("y", [4096.0]), norm.data("x", [300.0]).gives("y", [1.0])]);
}

#[test]
fn variance_is_not_from_raw_moments() {
    check_all([4, 3000].map(|length| {
        let case = Case::exact([length], |k, [n]| k.output("y", F32, [], k.input("x", F32, [n]).var(n, 0)));
        case.data("x", [10000.0, 10001.0, 10002.0, 10003.0]).gives("y", [1.25])
    }));
}

#[test]
fn a_written_cast_stays() {
    let case =
        Case::exact([1024], |k, [n]| k.output("y", F32, [], k.input("x", F32, [n]).round_to(BF16).sum(n)));
    check(case.data("x", [1.0 + 1.0 / 512.0]).gives("y", [1024.0]));
}

#[test]
fn fp8_saturates_and_a_scale_is_never_zero() {
    let case = Case::exact([32], |k, [n]| {
        let x = k.input("x", F32, [n]);
        let (values, scale) = ops::quantize(x, n, F8E4M3);
        k.output("large", F8E4M3, [n], x + 10000.0);
        k.output("values", F8E4M3, [n], values);
        k.output("scale", F32, [], scale);
    });
    check(
        case.data("x", [0.0]).gives("large", [448.0]).gives("values", [0.0]).gives("scale", [1e-12 / 448.0]),
    );
}

#[test]
fn an_inner_stride_of_one_is_not_assumed() {
    let steps = [2, -1, 0].map(|step| Layout::dense().step(1, step));
    check_all(steps.into_iter().chain([Layout::ordered(&[1, 0])]).map(|layout| {
        let case = Case::dynamic([8, 32], |k, [rows, n]| {
            k.output("y", F32, [rows, n], ops::rms_norm(k.input("x", BF16, [rows, n]), 1.0, n, 1e-6));
        });
        case.layout("x", layout)
    }));
}

#[test]
fn division_rounds_down() {
    let case = Case::dynamic([4], |k, [n]| {
        k.output("wrapped", I64, [n], (4 + (-1 - n.index())) % 4);
        k.output("negative", I64, [n], (-1 - n.index()) % 3 * 10 + (n.index() + 7) / -2);
        k.output("quotient", I32, [n], k.input("x", I32, [n]) / -2);
    });
    let case = case.gives("wrapped", [3.0, 2.0, 1.0, 0.0]).gives("negative", [16.0, 6.0, -5.0, 15.0]);
    check(case.data("x", [7.0]).gives("quotient", [-4.0]));
}

#[test]
fn a_gradient_overwrites_the_logits_that_it_gathers_from() {
    let case = Case::dynamic([4, 301], |k, [rows, classes]| {
        let logits = k.inout("logits", F32, [rows, classes]);
        let entropy =
            CrossEntropy::new(logits.read(), k.input("labels", I64, [rows]), classes).smoothing(0.1);
        k.output("loss", F32, [rows], entropy.loss());
        logits.write(entropy.gradient());
    });
    check(case.data("labels", [300.0, 0.0, -100.0, 129.0]).launches(1));
}

#[test]
fn labels_that_are_ignored_or_out_of_range() {
    let case = Case::exact([2, 4], |k, [rows, classes]| {
        let loss =
            ops::cross_entropy(k.input("x", F32, [rows, classes]), k.input("labels", I64, [rows]), classes);
        k.output("loss", F32, [rows], loss);
        k.output("sum", F32, [], loss.sum(rows));
    });
    check_all([
        case.clone().data("labels", [-100.0]).gives("sum", [0.0]),
        case.data("x", [0.0]).data("labels", [0.0, 4.0]).gives("loss", [4f64.ln(), NAN]),
    ]);
}

/// NVIDIA's compiler has lost one of the negations here.
#[test]
fn extrema_of_negated_integers() {
    let case = Case::exact([3], |k, [n]| {
        let [a, b, c] = ["a", "b", "c"].map(|name| k.input(name, I32, [n]));
        k.output("least", I32, [n], (-a).minimum(-b).minimum(-c));
        k.output("magnitude", I32, [n], b.maximum(-b).maximum(c));
        k.output("greatest", I32, [], (-a).max(n));
    });
    let case = case.data("a", [9.0, -2.0, 1.0]).data("b", [-7.0, 8.0, 2.0]).data("c", [3.0, 4.0, 6.0]);
    check(
        case.gives("least", [-9.0, -8.0, -6.0]).gives("magnitude", [7.0, 8.0, 6.0]).gives("greatest", [2.0]),
    );
}
