//! Every dtype, every conversion and the integer operations, on any bits.

use warpfold::{BOOL, DType, F32, F64, I32, I64, U32, U64, Val};
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Layout, check_all};

/// Ties, limits and the values just past them.
#[rustfmt::skip]
const EDGES: [f64; 40] = [
    0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 127.0, 127.5, 128.0, -128.5, -129.0, 255.5, 256.0, 448.0, 464.0, 465.0,
    32767.5, -32769.0, 57344.0, 61440.0, 65504.0, 65520.0, 1.00390625, 1.01171875, 16777217.0, 2147483647.0,
    2147483648.0, -2147483649.0, 4294967296.0, 9.3e18, -9.3e18, 1.9e19, 1e39, 1e-8, 9.765625e-4, 1e-40,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// Of any bits, of the edges, and of the edges where a conversion is not part of a store.
fn conversions(from: DType) -> [Case; 3] {
    let stored = |length: usize| {
        Case::exact([length], |k, [n]| {
            let x = k.input("x", from, [n]);
            DType::ALL.iter().for_each(|&to| k.output(format!("as {to}"), to, [n], x.cast(to)));
        })
    };
    let rounded = Case::exact([EDGES.len()], |k, [n]| {
        let x = k.input("x", from, [n]);
        for &to in DType::ALL.iter().filter(|&&to| to != BOOL) {
            k.output(format!("rounded to {to}"), F64, [n], x.round_to(to));
        }
    });
    [stored(2000).data("x", Data::Bits), stored(EDGES.len()).data("x", EDGES), rounded.data("x", EDGES)]
        .map(|case| case.sample(0))
}

#[test]
fn every_conversion() {
    check_all(DType::ALL.iter().flat_map(|&from| conversions(from)));
}

#[test]
fn conversions_without_the_hardware() {
    check_all(conversions(F32).map(|case| case.simulating(Target::ALL[0])));
}

#[test]
fn every_dtype_moves_in_vectors_and_alone() {
    // Pairs have no ends to peel, and cases of their own.
    check_all(DType::ALL.iter().filter(|dtype| !dtype.to_string().ends_with("x2")).map(|&dtype| {
        let case = Case::exact([3, 176], |k, [rows, n]| {
            let x = k.input("x", dtype, [rows, n]);
            k.output("y", dtype, [rows, n], x.eq(x.max(n)).select(k.scalar("fill", dtype), x));
        });
        case.data("x", Data::Bits)
            .layout("x", Layout::dense().pad(1, 1))
            .covers(&["peeled", "!peeled"])
            .sample(2)
    }));
}

#[test]
fn integer_operations() {
    let edges = [0.0, 1.0, -1.0, 2.0, -2.0, 7.0, 31.0, 32.0, 64.0, -65.0, f64::MAX, f64::MIN];
    check_all([I32, U32, I64, U64].into_iter().flat_map(|dtype| {
        [Data::Bits, edges.into()].map(|data| {
            let case = Case::exact([24, 24], |k, [m, n]| {
                let (a, b) = (k.input("a", dtype, [m]), k.input("b", dtype, [n]));
                let arithmetic =
                    [a + b, a - b, a * b, a / b, a % b, a / 7, a % 8, a.abs(), a.minimum(b), a.maximum(b)];
                let bits = [a << b, a >> b, a & b, a | b, a ^ b, !a, a.clamp(3, 100)];
                let tests = [a.lt(b), a.le(b), a.eq(b), a.ne(b)];
                for (index, value) in arithmetic.into_iter().chain(bits).chain(tests).enumerate() {
                    k.output(format!("result {index}"), value.dtype(), [m, n], value);
                }
            });
            case.data("a", data.clone()).data("b", data).sample(0)
        })
    }));
}

#[test]
fn exact_float_operations() {
    check_all([(F32, U32), (F64, U64)].map(|(dtype, bits)| {
        let case = Case::exact([EDGES.len(), EDGES.len()], |k, [m, n]| {
            let (a, b) = (k.input("a", dtype, [m]), k.input("b", dtype, [n]));
            let arithmetic = [a + b, a - b, a * b, a.minimum(b), a.maximum(b), a.clamp(-1.0, 300.0)];
            let unary = [Val::abs, Val::floor, Val::ceil, Val::trunc, Val::round, |a: Val| -a];
            // The bits show the sign of a zero.
            let unary = unary.map(|function| a.is_nan().select(0.0, function(a)).bitcast(bits));
            let tests = [a.lt(b), a.le(b), a.eq(b), a.ne(b), a.is_nan(), a.is_infinite(), a.is_finite()];
            for (index, value) in arithmetic.into_iter().chain(unary).chain(tests).enumerate() {
                k.output(format!("result {index}"), value.dtype(), [m, n], value);
            }
        });
        case.data("a", EDGES).data("b", EDGES).sample(0)
    }));
}

#[test]
fn fields_of_a_word_become_floats() {
    check_all([I32, U32, DType::U8, DType::I8, DType::I16, DType::U16].map(|dtype| {
        let case = Case::exact([512, 8], |k, [n, place]| {
            let (x, shift) = (k.input("x", dtype, [n]), (place.index() * 4).cast(I32));
            let word = x.cast(if dtype == U32 { U32 } else { I32 });
            let shift = shift.cast(word.dtype());
            let fields = [
                (word >> shift) & 15,
                ((word >> shift) & 0xffff) - 8,
                (word << (28 - shift)) >> 28,
                (word >> shift) + 3,
            ];
            for (number, field) in fields.into_iter().enumerate() {
                k.output(format!("y{number}"), F32, [n, place], field.cast(F32));
            }
        });
        case.data("x", Data::Bits).sample(0).under("a1=1x8x1:whole a0=32x4x1:grid")
    }));
}
