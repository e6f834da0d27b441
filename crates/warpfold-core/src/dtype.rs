//! Element types.

use std::fmt;
use std::str::FromStr;

use warpfold_ir::scalar::DType as Ir;

macro_rules! dtypes {
    ($($(#[$doc:meta])* $variant:ident as $constant:ident,)*) => {
        /// How a tensor stores an element. Each variant is also a constant, such as [`BF16`].
        ///
        /// # Pairs
        ///
        /// 4-bit numbers lie two to a byte, the first in its low half. A program sees each by itself, along a last axis of even
        /// length. A tensor's shape and strides count the bytes, so its last dimension is half as long as that axis.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $($(#[$doc])* $variant,)*
        }

        $($(#[$doc])* pub const $constant: DType = DType::$variant;)*

        impl DType {
            /// Every dtype.
            pub const ALL: &[DType] = &[$(DType::$variant),*];

            pub(crate) const fn ir(self) -> Ir {
                match self {
                    $(DType::$variant => Ir::$variant,)*
                }
            }

            pub(crate) const fn from_ir(dtype: Ir) -> DType {
                match dtype {
                    $(Ir::$variant => DType::$variant,)*
                }
            }
        }
    };
}

dtypes! {
    /// One byte: zero is false, and true is written as one.
    Bool as BOOL,
    /// An 8-bit signed integer.
    I8 as I8,
    /// An 8-bit unsigned integer.
    U8 as U8,
    /// A 16-bit signed integer.
    I16 as I16,
    /// A 32-bit signed integer.
    I32 as I32,
    /// A 32-bit unsigned integer.
    U32 as U32,
    /// A 64-bit signed integer.
    I64 as I64,
    /// A 64-bit unsigned integer.
    U64 as U64,
    /// An 8-bit float with 4 exponent bits and no infinity. It saturates at 448.
    F8E4M3 as F8E4M3,
    /// An 8-bit float with 5 exponent bits. It saturates at 57344.
    F8E5M2 as F8E5M2,
    /// An IEEE 754 16-bit float.
    F16 as F16,
    /// A 16-bit float with the range of an `f32`.
    BF16 as BF16,
    /// An IEEE 754 32-bit float.
    F32 as F32,
    /// An IEEE 754 64-bit float.
    F64 as F64,
    /// A 16-bit unsigned integer.
    U16 as U16,
    /// A power of two from 2^-127 to 2^127, or NaN: the scale of the OCP microscaling formats. It has no sign and no zero.
    F8E8M0 as F8E8M0,
    /// A [pair](DType#pairs) of 4-bit floats: 0, 0.5, 1, 1.5, 2, 3, 4 or 6, with a sign. It saturates, and a NaN becomes zero.
    F4E2M1X2 as F4E2M1X2,
    /// A [pair](DType#pairs) of 4-bit signed integers.
    I4X2 as I4X2,
    /// A [pair](DType#pairs) of 4-bit unsigned integers.
    U4X2 as U4X2,
}

impl DType {
    /// The size of one element, or of one [pair](Self#pairs).
    pub const fn bytes(self) -> usize {
        self.ir().bytes() as usize
    }

    /// The least and greatest value of an integer dtype.
    pub(crate) fn integer_range(self) -> Option<(i64, u64)> {
        let (least, greatest) = self.ir().limits();
        self.ir().widened().is_integer().then_some((least as i64, greatest as u64))
    }
}

/// The name in lower case, such as `bf16`.
impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ir().fmt(f)
    }
}

/// Text that names no [`DType`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not one of the dtypes {all}", all = Ir::ALL.map(|dtype| dtype.to_string()).join(", "))]
pub struct ParseDTypeError(String);

/// Reads what `Display` writes.
impl FromStr for DType {
    type Err = ParseDTypeError;

    fn from_str(text: &str) -> Result<DType, ParseDTypeError> {
        let found = DType::ALL.iter().find(|dtype| dtype.to_string() == text);
        found.copied().ok_or_else(|| ParseDTypeError(text.to_owned()))
    }
}
