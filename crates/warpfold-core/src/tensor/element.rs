//! The host types that stand for dtypes.

use half::{bf16, f16};
use warpfold_ir::scalar::Scalar;

use crate::DType;

/// A host type that is stored as one [`DType`]: `bool`, the integers, `f32`, `f64`, and the `half` crate's
/// `f16` and `bf16`. The 8-bit floats and the 4-bit pairs have none, and travel as bytes.
pub trait Element: Copy + sealed::Stored {
    /// Its dtype.
    const DTYPE: DType;
}

mod sealed {
    pub trait Stored: Sized {
        #[doc(hidden)]
        fn as_stored(elements: &[Self]) -> &[u8];
        #[doc(hidden)]
        fn from_stored(bytes: &[u8]) -> Self;
        #[doc(hidden)]
        fn widen(self) -> super::Scalar;
    }
}

macro_rules! elements {
    ($($ty:ty => $dtype:ident by $read:expr,)*) => {$(
        impl Element for $ty {
            const DTYPE: DType = DType::$dtype;
        }

        impl sealed::Stored for $ty {
            fn as_stored(elements: &[$ty]) -> &[u8] {
                bytemuck::cast_slice(elements)
            }

            #[inline]
            fn from_stored(bytes: &[u8]) -> $ty {
                $read(bytes)
            }

            #[inline]
            fn widen(self) -> Scalar {
                decode(Self::DTYPE, bytemuck::bytes_of(&self))
            }
        }
    )*};
}

elements! {
    bool => Bool by |bytes: &[u8]| bytes[0] != 0,
    i8 => I8 by bytemuck::pod_read_unaligned,
    u8 => U8 by bytemuck::pod_read_unaligned,
    i16 => I16 by bytemuck::pod_read_unaligned,
    u16 => U16 by bytemuck::pod_read_unaligned,
    i32 => I32 by bytemuck::pod_read_unaligned,
    u32 => U32 by bytemuck::pod_read_unaligned,
    i64 => I64 by bytemuck::pod_read_unaligned,
    u64 => U64 by bytemuck::pod_read_unaligned,
    f16 => F16 by bytemuck::pod_read_unaligned,
    bf16 => BF16 by bytemuck::pod_read_unaligned,
    f32 => F32 by bytemuck::pod_read_unaligned,
    f64 => F64 by bytemuck::pod_read_unaligned,
}

/// Widens the bytes of one element, or the first of a pair.
#[inline]
fn decode(dtype: DType, bytes: &[u8]) -> Scalar {
    Scalar::decode(dtype.ir(), bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}
