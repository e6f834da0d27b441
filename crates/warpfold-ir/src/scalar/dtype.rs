use std::fmt;

use serde::{Deserialize, Serialize};

/// How an element is stored in memory. A `Bool` is one byte: zero is false, and true is written as one.
///
/// A *pair* is two 4-bit elements in a byte, the first in its low half. Shapes and strides in memory count pairs, and a graph counts elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum DType {
    Bool,
    I8,
    U8,
    I16,
    I32,
    U32,
    I64,
    U64,
    F8E4M3,
    F8E5M2,
    F16,
    BF16,
    F32,
    F64,
    U16,
    F8E8M0,
    F4E2M1X2,
    I4X2,
    U4X2,
}

/// The type of a value while it is computed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl DType {
    /// Every dtype.
    pub const ALL: [DType; 19] = {
        use DType::*;
        [
            Bool, I8, U8, I16, I32, U32, I64, U64, F8E4M3, F8E5M2, F16, BF16, F32, F64, U16, F8E8M0,
            F4E2M1X2, I4X2, U4X2,
        ]
    };

    /// The size of one element, or of one pair.
    pub const fn bytes(self) -> u32 {
        use DType::*;
        match self {
            Bool | I8 | U8 | F8E4M3 | F8E5M2 | F8E8M0 | F4E2M1X2 | I4X2 | U4X2 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// The type that an element widens to when it is loaded.
    pub const fn widened(self) -> Type {
        use DType::*;
        match self {
            Bool => Type::Bool,
            I4X2 | U4X2 | I8 | U8 | I16 | U16 | I32 => Type::I32,
            U32 => Type::U32,
            I64 => Type::I64,
            U64 => Type::U64,
            F4E2M1X2 | F8E4M3 | F8E5M2 | F8E8M0 | F16 | BF16 | F32 => Type::F32,
            F64 => Type::F64,
        }
    }

    /// Whether two elements share a byte.
    pub const fn is_pair(self) -> bool {
        matches!(self, DType::F4E2M1X2 | DType::I4X2 | DType::U4X2)
    }

    /// The elements in [`Self::bytes`].
    pub const fn count(self) -> u32 {
        if self.is_pair() { 2 } else { 1 }
    }

    /// The width of one element.
    pub const fn bits(self) -> u32 {
        8 * self.bytes() / self.count()
    }

    /// Whether it is a float of so few values that a division on the way to it must be correctly rounded.
    pub const fn is_coarse(self) -> bool {
        matches!(self, DType::F4E2M1X2 | DType::F8E4M3 | DType::F8E5M2 | DType::F8E8M0)
    }

    /// The least and the greatest value of an integer or a `Bool`.
    pub const fn limits(self) -> (i128, i128) {
        let count = 1i128 << self.bits();
        match self {
            DType::Bool => (0, 1),
            DType::U4X2 | DType::U8 | DType::U16 | DType::U32 | DType::U64 => (0, count - 1),
            _ => (-count / 2, count / 2 - 1),
        }
    }

    /// Whether several elements share a 32-bit word.
    pub const fn is_packed(self) -> bool {
        self.bytes() < 4
    }
}

impl Type {
    /// Every type.
    pub const ALL: [Type; 7] = [Type::Bool, Type::I32, Type::U32, Type::I64, Type::U64, Type::F32, Type::F64];

    /// The dtype that stores this type exactly.
    pub const fn dtype(self) -> DType {
        match self {
            Type::Bool => DType::Bool,
            Type::I32 => DType::I32,
            Type::U32 => DType::U32,
            Type::I64 => DType::I64,
            Type::U64 => DType::U64,
            Type::F32 => DType::F32,
            Type::F64 => DType::F64,
        }
    }

    /// Whether it is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Whether it is an integer. `Bool` is not.
    pub const fn is_integer(self) -> bool {
        matches!(self, Type::I32 | Type::U32 | Type::I64 | Type::U64)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    /// Its width: 1, 32 or 64.
    pub const fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            _ => self.dtype().bytes() * 8,
        }
    }

    /// The 32-bit words that hold one.
    pub const fn words(self) -> u32 {
        self.bits().div_ceil(32)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dtype().fmt(f)
    }
}
