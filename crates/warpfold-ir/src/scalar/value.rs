use std::fmt;

use half::{bf16, f16};
use kernels_nvptx::{fp8, microscaling};
use serde::{Deserialize, Serialize};

use super::{DType, Type};

/// One typed value. Equality compares bits, so `0.0` and `-0.0` differ and a NaN equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scalar {
    ty: Type,
    bits: u64,
}

impl Scalar {
    /// The value with these low bits.
    #[inline]
    pub const fn from_bits(ty: Type, bits: u64) -> Scalar {
        Scalar { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
    }

    /// A `Bool`.
    #[inline]
    pub const fn bool(value: bool) -> Scalar {
        Scalar::from_bits(Type::Bool, value as u64)
    }

    /// `value` as a `ty`, by the rules of [`super::Op::Cast`].
    #[inline]
    pub fn int(ty: Type, value: i128) -> Scalar {
        let bits = match ty {
            Type::Bool => u64::from(value != 0),
            Type::F32 => u64::from((value as f32).to_bits()),
            Type::F64 => (value as f64).to_bits(),
            _ => value as u64,
        };
        Scalar::from_bits(ty, bits)
    }

    /// `value` as a `ty`, by the rules of [`super::Op::Cast`].
    #[inline]
    pub fn float(ty: Type, value: f64) -> Scalar {
        let bits = match ty {
            Type::Bool => u64::from(value != 0.0),
            Type::I32 => value as i32 as u64,
            Type::U32 => u64::from(value as u32),
            Type::I64 => value as i64 as u64,
            Type::U64 => value as u64,
            Type::F32 => u64::from((value as f32).to_bits()),
            Type::F64 => value.to_bits(),
        };
        Scalar::from_bits(ty, bits)
    }

    /// Its type.
    #[inline]
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// Its bits, zero-extended.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The number that an integer or a `Bool` stands for. A float is truncated.
    #[inline]
    pub fn as_int(self) -> i128 {
        match self.ty {
            Type::I32 => i128::from(self.bits as i32),
            Type::I64 => i128::from(self.bits as i64),
            Type::Bool | Type::U32 | Type::U64 => i128::from(self.bits),
            Type::F32 | Type::F64 => self.as_float() as i128,
        }
    }

    /// The nearest `f64`.
    #[inline]
    pub fn as_float(self) -> f64 {
        match self.ty {
            Type::F32 => f64::from(f32::from_bits(self.bits as u32)),
            Type::F64 => f64::from_bits(self.bits),
            _ => self.as_int() as f64,
        }
    }

    /// Widens the stored element in the low bits of `stored`.
    pub fn decode(dtype: DType, stored: u64) -> Scalar {
        let single = |value: f32| Scalar::from_bits(Type::F32, value.to_bits().into());
        match dtype {
            DType::Bool => Scalar::bool(stored as u8 != 0),
            DType::I4X2 => Scalar::int(Type::I32, ((stored as i8) << 4 >> 4).into()),
            DType::U4X2 => Scalar::int(Type::I32, (stored & 15).into()),
            DType::I8 => Scalar::int(Type::I32, (stored as i8).into()),
            DType::U8 => Scalar::int(Type::I32, (stored as u8).into()),
            DType::I16 => Scalar::int(Type::I32, (stored as i16).into()),
            DType::U16 => Scalar::int(Type::I32, (stored as u16).into()),
            DType::F4E2M1X2 => single(microscaling::decode_e2m1(stored as u32)),
            DType::F8E8M0 => single(microscaling::decode_e8m0(stored as u32)),
            DType::F8E4M3 => single(fp8::decode_e4m3((stored as u8).into())),
            DType::F8E5M2 => single(fp8::decode_e5m2((stored as u8).into())),
            DType::F16 => single(f16::from_bits(stored as u16).to_f32()),
            DType::BF16 => single(f32::from_bits((stored as u32) << 16)),
            _ => Scalar::from_bits(dtype.widened(), stored),
        }
    }

    /// The stored form of a value of type `dtype.widened()`, by the rules of [`super::Op::RoundTo`].
    pub fn encode(self, dtype: DType) -> u64 {
        let single = f32::from_bits(self.bits as u32);
        match dtype {
            DType::F4E2M1X2 => microscaling::encode_e2m1(single).into(),
            DType::F8E8M0 => microscaling::encode_e8m0(single).into(),
            DType::F8E4M3 => fp8::encode_e4m3(single).into(),
            DType::F8E5M2 => fp8::encode_e5m2(single).into(),
            DType::F16 => f16::from_f32(single).to_bits().into(),
            DType::BF16 => bf16::from_f32(single).to_bits().into(),
            _ => self.bits & (u64::MAX >> (64 - dtype.bits())),
        }
    }

    /// Widens each element of some little-endian memory.
    pub fn decode_all(dtype: DType, bytes: &[u8]) -> impl Iterator<Item = Scalar> {
        bytes.chunks_exact(dtype.bytes() as usize).flat_map(move |unit| {
            let stored = unit.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            (0..dtype.count()).map(move |place| Scalar::decode(dtype, stored >> (place * dtype.bits())))
        })
    }

    /// The little-endian memory of some widened elements. An odd one out of a pair is dropped.
    pub fn encode_all(dtype: DType, values: impl IntoIterator<Item = Scalar>) -> Vec<u8> {
        let (mut codes, mut bytes) = (values.into_iter().map(|value| value.encode(dtype)), Vec::new());
        let mut unit = || {
            (0..dtype.count()).map(|place| Some(codes.next()? << (place * dtype.bits()))).sum::<Option<u64>>()
        };
        while let Some(stored) = unit() {
            bytes.extend_from_slice(&stored.to_le_bytes()[..dtype.bytes() as usize]);
        }
        bytes
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Type::Bool => write!(f, "{}", self.bits != 0),
            Type::F32 => write!(f, "{:?}", self.as_float() as f32),
            Type::F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_int()),
        }
    }
}
