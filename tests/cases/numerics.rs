//! Inputs whose answer is easily lost on the way: to a rounding, to an approximation, or to a type's range.

use warpfold::{Axis, BF16, DType, Device, F8E4M3, F8E5M2, F32, F64, I8, I32, I64, Tensor, U64, Val, ops};

use crate::harness::{Case, Data, check, check_all};

type Function = fn(Val, Axis) -> Val;

/// A function of one row. It may give a row or one value.
#[track_caller]
fn of_row(dtype: DType, row: &[f64], function: impl Fn(Val, Axis) -> Val, answer: &[f64]) -> [Case; 2] {
    let (values, gives_row) = (row.to_vec(), answer.len() > 1);
    [true, false].map(|exactly| {
        let case = Case::declared([row.len()], exactly, |k, [n]| {
            let y = function(k.input("x", dtype, [n]), n);
            k.output("y", y.dtype(), if gives_row { vec![n] } else { vec![] }, y);
        });
        let values = values.clone();
        case.data("x", Data::by(move |at| values[at])).gives("y", answer)
    })
}

fn layer_norm(x: Val, n: Axis) -> Val {
    ops::layer_norm(x, 1.0, 0.0, n, 1e-5)
}

#[test]
fn cross_entropy_at_large_logits() {
    let sizes = [(F32, 1e8, 3), (F32, -1e30, 1000), (BF16, 3e38, 200), (F64, 1e18, 7), (I64, 1.7e18, 5)];
    check_all(sizes.into_iter().flat_map(|(dtype, level, classes)| {
        [None, Some(0.1)].map(|share| {
            let case = Case::dynamic([2, classes], |k, [rows, n]| {
                let plain =
                    ops::CrossEntropy::new(k.input("x", dtype, [rows, n]), k.input("labels", I32, [rows]), n);
                let entropy = share.map_or(plain, |share| plain.smoothing(share));
                k.output("loss", F32, [rows], entropy.loss());
                k.output("dx", F32, [rows, n], entropy.gradient());
            });
            let (even, share) = (1.0 / classes as f64, share.unwrap_or(0.0));
            let target = |class| even * share + if class == 1 { 1.0 - share } else { 0.0 };
            let case = case.data("x", [level]).data("labels", [1.0]).sample(8);
            case.gives("loss", [-even.ln()])
                .gives("dx", Vec::from_iter((0..classes).map(|class| even - target(class))))
        })
    }));
}

#[test]
fn equal_elements_have_no_spread() {
    let rows = [
        (F32, 30000.0, 1000),
        (F32, -1e9, 7),
        (F32, f32::MIN.into(), 2),
        (F32, 0.1, 777),
        (F64, f64::MAX, 45),
        (BF16, 3e38, 264),
    ];
    check_all(rows.into_iter().flat_map(|(dtype, value, count)| {
        let row = vec![value; count];
        [of_row(dtype, &row, |x, n| x.var(n, 0), &[0.0]), of_row(dtype, &row, layer_norm, &vec![0.0; count])]
            .concat()
    }));
}

#[test]
fn one_element_that_is_an_ulp_higher() {
    const COUNT: usize = 1000;
    let mut row = vec![30000.0; COUNT];
    row[COUNT / 3] = 30000f32.next_up().into();
    let (ulp, n) = (row[COUNT / 3] - row[0], COUNT as f64);
    let normal = row.iter().map(|&x| if x > 30000.0 { (n - 1.0).sqrt() } else { -1.0 / (n - 1.0).sqrt() });
    check_all(of_row(F32, &row, |x, n| x.var(n, 1), &[ulp * ulp / n]));
    check_all(of_row(F32, &row, |x, n| ops::layer_norm(x, 1.0, 0.0, n, 0.0), &Vec::from_iter(normal)));
}

#[test]
fn integers_keep_their_range() {
    let around = |base: f64, step: f64| [0.0, 1.0, 2.0, 3.0].map(|count| base + count * step);
    let (seconds, far) = (around(1.7e9, 10.0), 2f64.powi(63) - 1024.0);
    let normal = [-3.0, -1.0, 1.0, 3.0].map(|gap: f64| gap / 5f64.sqrt());
    let shares = [0.0, 1.0, 2.0, 3.0].map(|x: f64| x.exp() / (0..4).map(|x| f64::from(x).exp()).sum::<f64>());
    let nanoseconds = |x: Val| x + 1_700_000_000_000_000_000i64;
    let cases = [
        of_row(I64, &seconds, |x, n| x.var(n, 0), &[125.0]),
        of_row(I32, &around(-2e9, 10.0), |x, n| x.std(n, 0), &[125f64.sqrt()]),
        of_row(I64, &around(0.0, 10.0), |x, n| nanoseconds(x).var(n, 0), &[125.0]),
        of_row(U64, &around(1.8e19, 4096.0), |x, n| x.var(n, 0), &[1.25 * 4096.0 * 4096.0]),
        of_row(I64, &seconds, layer_norm, &normal),
        of_row(I64, &around(1.7e9, 1.0), ops::softmax, &shares),
        of_row(I32, &[-2e9, 2e9], ops::log_softmax, &[-4e9, 0.0]),
        of_row(I64, &[2f64.powi(40) + 1.0, -(2f64.powi(40))], |x, n| x.mean(n), &[0.5]),
        of_row(I32, &[2e9 + 1.0, -2e9, 2.0], |x, n| x.var_mean(n, 0).1, &[1.0]),
        of_row(I64, &[far; 16], |x, n| x.mean(n), &[far]),
        of_row(I64, &[far; 16], |x, n| x.l2_norm(n), &[4.0 * far]),
        of_row(I64, &[far, -far].repeat(8), |x, n| x.std(n, 0), &[far]),
        of_row(I32, &[i32::MIN.into(), 1.0], |x, n| x.abs_max(n), &[i32::MAX.into()]),
    ];
    check_all(cases.concat().into_iter().map(|case| case.sample(6)));
}

#[test]
fn precise_answers_that_fit_are_right() {
    let rms_norm: Function = |x, n| ops::rms_norm(x, 1.0, n, 0.0);
    let cases = [(F32, 1e19, 1e-30, f32::MAX.into()), (F64, 1e200, 1e-200, f64::MAX)].map(
        |(dtype, big, small, most)| {
            let of_size = |size: f64| {
                [
                    of_row(dtype, &[3.0 * size, 4.0 * size], |x, n| x.l2_norm(n), &[5.0 * size]),
                    of_row(dtype, &[3.0 * size, -3.0 * size], rms_norm, &[1.0, -1.0]),
                    of_row(dtype, &[size, 7.0 * size].repeat(50), |x, n| x.std(n, 0), &[3.0 * size]),
                    of_row(
                        dtype,
                        &[size, 7.0 * size],
                        |x, n| ops::layer_norm(x, 1.0, 0.0, n, 0.0),
                        &[-1.0, 1.0],
                    ),
                ]
            };
            let root = most.sqrt() / 2.0;
            let sums = [
                of_row(
                    dtype,
                    &[3.0 * big, 1e-12],
                    rms_norm,
                    &[2f64.sqrt(), 1e-12 * 2f64.sqrt() / (3.0 * big)],
                ),
                of_row(dtype, &[0.6 * most; 2], |x, n| x.mean(n), &[0.6 * most]),
                of_row(dtype, &[most; 7], |x, n| x.mean(n), &[most]),
                of_row(dtype, &[most, most, 0.0, 0.0], |x, n| x.var_mean(n, 0).1, &[most / 2.0]),
                of_row(dtype, &[0.6 * most, 0.6 * most, -0.6 * most], |x, n| x.sum(n), &[0.6 * most]),
                of_row(dtype, &[root, -root].repeat(50), |x, n| x.var(n, 0), &[root * root]),
                of_row(dtype, &[most, -most], layer_norm, &[1.0, -1.0]),
            ];
            [&of_size(big)[..], &of_size(small), &sums].concat().concat()
        },
    );
    check_all(cases.concat().into_iter().map(|case| case.precise(true).sample(3)));
}

#[test]
fn by_default_norms_keep_their_range_and_an_overflow_is_never_silent() {
    let rms_norm: Function = |x, n| ops::rms_norm(x, 1.0, n, 1e-6);
    let cases = [
        of_row(F32, &[3e19, 4e19], |x, n| x.l2_norm(n), &[5e19]),
        of_row(F32, &[3e-30, 4e-30], |x, n| x.l2_norm(n), &[5e-30]),
        of_row(BF16, &[3e19, -3e19].repeat(100), rms_norm, &[1.0, -1.0]),
        of_row(F64, &[3e200, -3e200], rms_norm, &[1.0, -1.0]),
    ];
    check_all(cases.concat().into_iter().map(|case| case.sample(4)));

    let device = crate::harness::device();
    let [x, ones] = [[3e19f32, -3e19], [1.0; 2]].map(|row| Tensor::from_slice(&device, &[2], &row).unwrap());
    assert!(x.layer_norm(&ones, &ones, 1e-5).unwrap().to_f64().unwrap().iter().all(|y| y.is_nan()));
}

#[test]
fn a_quantiser_divides_exactly() {
    let quantize: Function = |x, n| ops::quantize(x, n, I8).0;
    check_all(
        [F32, F64]
            .into_iter()
            .flat_map(|dtype| of_row(dtype, &[-1.1796875, 2.359375], quantize, &[-64.0, 127.0])),
    );

    // Each row has every bf16 of one binade, and its own peak, so that many quotients tie or nearly do.
    let (rows, columns) = (128, 129);
    let values: Vec<f32> = (0..rows * columns)
        .map(|at| {
            if at % columns == 0 {
                2.0 + (at / columns) as f32 / 64.0
            } else {
                1.0 + (at % columns) as f32 / 128.0
            }
        })
        .collect();
    let device = crate::harness::device();
    let x = Tensor::from_slice(&device, &[rows, columns], &values).unwrap();
    for (dtype, greatest) in [(I8, 127.0), (F8E4M3, 448.0), (F8E5M2, 57344.0)] {
        let quotient = |(at, x): (usize, &f32)| f64::from(x / (values[at - at % columns] / greatest));
        let rounded = |q: f64| if dtype == I8 { q.round_ties_even() } else { q };
        let wanted: Vec<f64> = values.iter().enumerate().map(quotient).map(rounded).collect();
        let wanted = Tensor::from_f64(&Device::simulator(), dtype, &[rows, columns], &wanted).unwrap();
        assert_eq!(x.quantize(dtype).unwrap().0.to_bytes().unwrap(), wanted.to_bytes().unwrap(), "{dtype}");
    }
}

#[test]
fn a_users_division_is_exact_where_it_feeds_a_rounding() {
    let roundings: [fn(Val) -> Val; 5] =
        [|q| q.floor(), |q| q.ceil(), |q| (q + 0.5).round(), |q| q.cast(I32), |q| (q * 2.0).abs().trunc()];
    check_all(roundings.into_iter().flat_map(|round| {
        [true, false].map(|is_shared| {
            let case = Case::exact([97, 50], |k, [rows, n]| {
                let divisor = k.input("d", F32, if is_shared { vec![rows] } else { vec![rows, n] });
                let whole = n.index().cast(F32);
                k.output("y", F32, [rows, n], round(whole * divisor / divisor) - round(whole));
            });
            case.data("d", Data::by(|at| (at % 97 + 3) as f64)).gives("y", [0.0]).sample(0)
        })
    }));
}

#[test]
fn a_shared_exact_divisor_takes_any_bits() {
    let special = [0.0, -0.0, f64::INFINITY, f64::NAN, 1e-45, -1e-40, 3e38, 1.0, -3.0];
    for (numerators, divisors) in
        [(Data::Bits, Data::Bits), (special.into(), special.into()), (Data::Bits, special.into())]
    {
        let case = Case::exact([90, 200], |k, [rows, n]| {
            let quotient = k.input("x", F32, [rows, n]) / k.input("d", F32, [rows]);
            k.output("whole", I64, [rows, n], quotient.round_to(I64));
            k.output("small", F8E5M2, [rows, n], quotient);
        });
        check(case.data("x", numerators).data("d", divisors).sample(0));
    }
}

#[test]
fn at_gives_the_bits_of_what_it_reads() {
    let values: [fn(Val) -> Val; 3] = [|x| x / 3.0, |x| x * x + x, |x| (x * 0.1).exp() / x];
    check_all(values.map(|value| {
        let case = Case::dynamic([300], |k, [n]| {
            let v = value(k.input("x", F32, [n]));
            k.output("y", F32, [n], v - v.at(n, 0));
        });
        case.data("x", [1.7]).gives("y", [0.0]).sample(2)
    }));
}

#[test]
fn at_gives_the_bits_of_a_reduction() {
    let values: [fn(Val, Axis) -> Val; 3] =
        [|x, n| x.sum(n), |x, n| x.var(n, 1) / 3.0, |x, n| (x - x.mean(n)).abs().sum(n)];
    check_all(values.into_iter().flat_map(|value| {
        [true, false].map(|exactly| {
            let case = Case::declared([9, 300], exactly, |k, [rows, n]| {
                let v = value(k.input("x", F32, [rows, n]), n);
                k.output("y", F32, [rows], (v - v.at(rows, 0)) * rows.index().eq(0).cast(F32));
            });
            case.data("x", Data::Between(-1.0, 3.0)).gives_within("y", [0.0], 0.0).sample(8)
        })
    }));
}

#[test]
fn a_product_is_fused_with_no_sum_but_its_own() {
    let case = Case::exact([2, 1], |k, [n, one]| {
        let products = k.input("x", F32, [n, one]) * k.input("w", F32, [n, one]);
        k.output("y", F32, [], products.sum(one).sum(n));
    });
    // The square of 4097 needs 25 bits.
    let x = Data::by(|at| if at == 0 { 4097.0 } else { -4097.0 });
    check(case.data("x", x).data("w", Data::by(|_| 4097.0)).gives("y", [0.0]));
}
