use super::{INF, NAN, build, check, check_vector};
use crate::*;

#[test]
fn dtypes_print_and_parse() {
    for &dtype in DType::ALL {
        assert_eq!(dtype.to_string().parse(), Ok(dtype));
    }
    assert_eq!((BF16.to_string().as_str(), BF16.bytes()), ("bf16", 2));
    assert!("float".parse::<DType>().unwrap_err().to_string().contains("bool, i8, u8"));
}

#[test]
fn values_meet_in_the_stated_type() {
    let table = [
        (BF16, F8E4M3, F32),
        (U8, I16, I32),
        (BOOL, BOOL, I32),
        (BOOL, U64, U64),
        (I32, U32, I64),
        (U32, I64, I64),
        (U32, U64, U64),
        (U64, F16, F32),
        (F32, F64, F64),
    ];
    for (a, b, expected) in table {
        build(|k| {
            let (a, b) = (k.scalar("a", a), k.scalar("b", b));
            assert_eq!([(a + b).dtype(), (b * a).dtype()], [expected; 2]);
            k.output("y", F32, [], a);
        });
    }
}

#[test]
fn literals_take_the_type_that_they_meet() {
    build(|k| {
        let (unsigned, double, flag) = (k.scalar("u", U32), k.scalar("d", F64), k.scalar("f", BOOL));
        let cases = [
            (1 + unsigned, U32),
            (unsigned * 0.5, F32),
            (2.0 - double, F64),
            (double + 1_f32, F64),
            (flag & true, BOOL),
            (flag.select(1, 2), I32),
            (flag.select(1, i64::MAX), I64),
            (flag.select(1, u64::MAX), U64),
            (flag.select(1, 0.5), F32),
            ((Val::from(2) + 3) * unsigned, U32),
            (unsigned.sqrt(), F32),
        ];
        assert_eq!(cases.map(|case| case.0.dtype()), cases.map(|case| case.1));
        k.output("y", F32, [], double);
    });
    check_vector(F64, &[1.0], |x, n| x.sum(n) * (1.0 - Val::from(0.1)).sqrt(), &[0.9_f64.sqrt()]);
}

#[test]
fn zeros_of_different_signs_stay_apart() {
    check(&[], &[&[1.0]], &[&[INF], &[-INF]], |k| {
        let x = k.input("x", F32, []);
        k.output("positive", F32, [], 1.0 / (x * 0.0));
        k.output("negative", F32, [], 1.0 / (x * -0.0));
    });
}

#[test]
fn cast_truncates_and_wraps_where_round_to_rounds_and_saturates() {
    let floats = [1.5, 2.5, -1.7, 300.0, -300.0, NAN];
    check_vector(F32, &floats, |x, _| x.cast(I8), &[1.0, 2.0, -1.0, 127.0, -128.0, 0.0]);
    check_vector(F32, &floats, |x, _| x.round_to(I8), &[2.0, 2.0, -2.0, 127.0, -128.0, 0.0]);
    check_vector(F64, &floats, |x, _| x.round_to(U8), &[2.0, 2.0, 0.0, 255.0, 0.0, 0.0]);
    let integers = [300.0, -1.0, 4294967297.0];
    check_vector(I64, &integers, |x, _| x.cast(U8), &[44.0, 255.0, 1.0]);
    check_vector(I64, &integers, |x, _| x.round_to(U8), &[255.0, 0.0, 255.0]);
    check_vector(I64, &integers, |x, _| x.round_to(U32), &[300.0, 0.0, 4294967295.0]);
    check_vector(U64, &[5.0, 1e19], |x, _| x.round_to(I16), &[5.0, 32767.0]);
}

#[test]
fn other_casts() {
    check_vector(F32, &[10000.0, -INF, NAN], |x, _| x.cast(F8E4M3), &[448.0, -448.0, NAN]);
    check_vector(F32, &[0.0, 0.5, NAN], |x, _| x.cast(BOOL), &[0.0, 1.0, 1.0]);
    check_vector(F32, &[1.0, -2.0], |x, _| x.bitcast(U32) >> 23, &[127.0, 384.0]);
    check_vector(F32, &[1.0 + 1.0 / 512.0; 1024], |x, n| x.round_to(BF16).sum(n), &[1024.0]);
}

#[test]
fn integer_operators() {
    check_vector(I32, &[-2.0, 0.0, 2.0], |x, _| 7 / x, &[-4.0, 0.0, 3.0]);
    check_vector(I32, &[-1.0, 5.0], |x, _| x % 4, &[3.0, 1.0]);
    check_vector(U8, &[1.0, 6.0], |x, _| ((x << 1) ^ 1) & !8, &[3.0, 5.0]);
    check_vector(I32, &[-3.0, 16777217.0], |x, _| x.abs().floor(), &[3.0, 16777217.0]);
}

#[test]
fn conditions() {
    let x = [-1.0, 0.0, INF, NAN];
    check_vector(F32, &x, |x, _| x.gt(0), &[0.0, 0.0, 1.0, 0.0]);
    check_vector(F32, &x, |x, _| x.ge(0), &[0.0, 1.0, 1.0, 0.0]);
    check_vector(F32, &x, |x, _| x.is_nan(), &[0.0, 0.0, 0.0, 1.0]);
    check_vector(F32, &x, |x, _| x.is_finite(), &[1.0, 1.0, 0.0, 0.0]);
    check_vector(F32, &x, |x, _| x.is_infinite(), &[0.0, 0.0, 1.0, 0.0]);
    check_vector(F32, &x, |x, _| x.clamp(-0.5, 2), &[-0.5, 0.0, 2.0, NAN]);
}
