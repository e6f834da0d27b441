//! Pure instructions, on all the lanes of a warp. A lane holds a value's bits, zero-extended.

use warpfold_ir::kernel::WARP;
use warpfold_ir::scalar::{DType, Op, Scalar, Type};

pub const LANES: usize = WARP as usize;

/// One register of each lane.
pub type Lanes = [u64; LANES];

/// An op of one type on two registers.
pub type Native = fn(&Lanes, &Lanes) -> Lanes;

#[inline(always)]
pub fn each(lane: impl Fn(usize) -> u64) -> Lanes {
    let mut result = [0; LANES];
    for (index, result) in result.iter_mut().enumerate() {
        *result = lane(index);
    }
    result
}

/// [`Op::evaluate`] on each lane. Neighbours often agree, and then share one evaluation.
pub fn evaluate(op: Op, types: &[Type], operands: [&Lanes; 3], precise: bool) -> Lanes {
    let [a, b, c] = operands;
    let mut result = [0; LANES];
    for lane in 0..LANES {
        result[lane] =
            if lane > 0 && a[lane] == a[lane - 1] && b[lane] == b[lane - 1] && c[lane] == c[lane - 1] {
                result[lane - 1]
            } else {
                let scalar = |index: usize| {
                    Scalar::from_bits(types[index.min(types.len() - 1)], operands[index][lane])
                };
                op.evaluate(&[scalar(0), scalar(1), scalar(2)][..types.len()], precise).bits()
            };
    }
    result
}

pub fn pack<'a>(dtype: DType, elements: impl Iterator<Item = &'a Lanes>) -> Lanes {
    elements.enumerate().fold([0; LANES], |word, (index, element)| {
        let shift = dtype.bits() * index as u32;
        each(|lane| word[lane] | Scalar::from_bits(dtype.widened(), element[lane]).encode(dtype) << shift)
    })
}

pub fn unpack(dtype: DType, word: &Lanes, element: u32) -> Lanes {
    each(|lane| Scalar::decode(dtype, word[lane] >> (dtype.bits() * element)).bits())
}

pub fn paired(op: Op, dtype: DType, a: &Lanes, b: &Lanes) -> Lanes {
    let half = |element| {
        let (a, b) = (unpack(dtype, a, element), unpack(dtype, b, element));
        evaluate(op, &[Type::F32; 2], [&a, &b, &b], false)
    };
    pack(dtype, [half(0), half(1)].iter())
}

#[inline(always)]
fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

macro_rules! lanewise {
    (|$a:pat_param, $b:pat_param| $result:expr) => {
        |a, b| {
            each(|lane| {
                let ($a, $b) = (a[lane], b[lane]);
                u64::from($result)
            })
        }
    };
}

/// A quicker equal of [`Op::evaluate`], for the ops that kernels are mostly made of.
pub fn native(op: Op, ty: Type) -> Option<Native> {
    use Type::*;
    Some(match (op, ty) {
        (Op::Bitcast(_), _) | (Op::Cast(I64 | U64), Bool | U32 | I64 | U64) => |a, _| *a,
        (Op::Cast(I32 | U32), Bool | I32 | U32 | I64 | U64) => lanewise!(|a, _| a as u32),
        (Op::Cast(I64 | U64), I32) => lanewise!(|a, _| a as i32 as u64),
        (Op::And, _) => lanewise!(|a, b| a & b),
        (Op::Or, _) => lanewise!(|a, b| a | b),
        (Op::Xor, _) => lanewise!(|a, b| a ^ b),
        (Op::Not, Bool) => lanewise!(|a, _| a ^ 1),
        (Op::Add, I32 | U32) => lanewise!(|a, b| a.wrapping_add(b) as u32),
        (Op::Sub, I32 | U32) => lanewise!(|a, b| a.wrapping_sub(b) as u32),
        (Op::Mul, I32 | U32) => lanewise!(|a, b| a.wrapping_mul(b) as u32),
        (Op::Shl, I32 | U32) => lanewise!(|a, b| (a as u32) << (b % 32)),
        (Op::Shr, I32) => lanewise!(|a, b| ((a as i32) >> (b % 32)) as u32),
        (Op::Shr, U32) => lanewise!(|a, b| a >> (b % 32)),
        (Op::Add, I64 | U64) => lanewise!(|a, b| a.wrapping_add(b)),
        (Op::Sub, I64 | U64) => lanewise!(|a, b| a.wrapping_sub(b)),
        (Op::Mul, I64 | U64) => lanewise!(|a, b| a.wrapping_mul(b)),
        (Op::Eq, Bool | I32 | U32 | I64 | U64) => lanewise!(|a, b| a == b),
        (Op::Ne, Bool | I32 | U32 | I64 | U64) => lanewise!(|a, b| a != b),
        (Op::Lt, I32) => lanewise!(|a, b| (a as i32) < b as i32),
        (Op::Le, I32) => lanewise!(|a, b| a as i32 <= b as i32),
        (Op::Lt, I64) => lanewise!(|a, b| (a as i64) < b as i64),
        (Op::Le, I64) => lanewise!(|a, b| a as i64 <= b as i64),
        (Op::Lt, U32 | U64) => lanewise!(|a, b| a < b),
        (Op::Le, U32 | U64) => lanewise!(|a, b| a <= b),
        (Op::Add, F32) => lanewise!(|a, b| (single(a) + single(b)).to_bits()),
        (Op::Sub, F32) => lanewise!(|a, b| (single(a) - single(b)).to_bits()),
        (Op::Mul, F32) => lanewise!(|a, b| (single(a) * single(b)).to_bits()),
        (Op::Eq, F32) => lanewise!(|a, b| single(a) == single(b)),
        (Op::Ne, F32) => lanewise!(|a, b| single(a) != single(b)),
        (Op::Lt, F32) => lanewise!(|a, b| single(a) < single(b)),
        (Op::Le, F32) => lanewise!(|a, b| single(a) <= single(b)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn native_ops_equal_evaluation() {
        use Op::*;
        let floats = [0.0, -0.0, 1.5, -3.25, 1e-40, 3e38, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let edges = [1, 31, 33, (1 << 31) - 1, 1 << 31, u32::MAX.into(), 1 << 32, 1 << 63, u64::MAX];
        let samples: Vec<u64> =
            floats.iter().map(|&x| Scalar::float(Type::F32, x).bits()).chain(edges).collect();
        let casts = Type::ALL.into_iter().flat_map(|ty| [Cast(ty), Bitcast(ty)]);
        let mut compared = 0;
        for op in casts.chain([Not, And, Or, Xor, Add, Sub, Mul, Shl, Shr, Eq, Ne, Lt, Le]) {
            for types in Type::ALL.into_iter().flat_map(|ty| [vec![ty], vec![ty, ty]]) {
                let (Some(result), Some(native)) = (op.result_type(&types), native(op, types[0])) else {
                    continue;
                };
                let bits = |index: usize| Scalar::from_bits(types[0], samples[index % samples.len()]).bits();
                let text = |lanes: Lanes| {
                    lanes.map(|bits| (Scalar::from_bits(result, bits).to_string(), bits >> 32))
                };
                for turn in 0..samples.len() {
                    let (a, b) = (each(bits), each(|lane| bits(lane + turn)));
                    assert_eq!(
                        text(native(&a, &b)),
                        text(evaluate(op, &types, [&a, &b, &b], false)),
                        "{op} {types:?}"
                    );
                }
                compared += 1;
            }
        }
        assert!(compared > 80, "{compared}");
    }
}
