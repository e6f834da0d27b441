//! Each maths function, in each form, against the bound in `docs/maths.md`.

use warpfold::{F32, F64, Val};

use crate::harness::{Case, Data, check_all};

#[rustfmt::skip]
const SPECIAL: [f64; 30] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 1.0000001, 0.99999994, 1e-45, -1e-40, 1.17549435e-38,
    5e-324, 88.7, 88.8, -87.4, -104.0, 128.0, 709.9, -745.2, 65536.0, 1e22, 3.4e38, -3.4e38,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

fn check_function(function: fn(Val, Val) -> Val) {
    check_all([(F32, false), (F32, true), (F64, false)].map(|(dtype, precise)| {
        let case = Case::exact([6, 3600], |k, [spreads, n]| {
            let y = function(k.input("a", dtype, [spreads, n]), k.input("b", dtype, [spreads, n]));
            k.output("y", dtype, [spreads, n], y);
            // A reciprocal shows the sign of a zero.
            k.output("sign", dtype, [spreads, n], y.eq(0).select(1.0 / y, 0.0).clamp(-1, 1));
        });
        let argument = |which: usize| {
            Data::by(move |at| {
                let hash = (2 * at as u64 + which as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let hash = (hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                let unit = (hash >> 11) as f64 / (1u64 << 52) as f64 - 1.0;
                match at / 3600 {
                    0 => SPECIAL[at / SPECIAL.len().pow(which as u32) % SPECIAL.len()],
                    1 if dtype == F64 => f64::from_bits(hash),
                    1 | 2 => f32::from_bits((hash >> 32) as u32).into(),
                    spread => unit * [2.0, 12.0, 130.0][spread - 3],
                }
            })
        };
        case.data("a", argument(0)).data("b", argument(1)).precise(precise).sample(0)
    }));
}

macro_rules! unary {
    ($($function:ident)*) => {$(
        #[test]
        fn $function() {
            check_function(|a, _| a.$function());
        }
    )*};
}

unary!(exp exp2 expm1 log log2 log1p sqrt rsqrt tanh sigmoid erf sin cos);

#[test]
fn pow() {
    check_function(|a, b| a.pow(b));
}

#[test]
fn division() {
    check_function(|a, b| a / b);
}
