use std::fmt;

use serde::{Deserialize, Serialize};

/// How an element is stored in memory. A `Bool` is one byte: zero is false, and true is written as one.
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
    pub const ALL: [DType; 14] = {
        use DType::*;
        [Bool, I8, U8, I16, I32, U32, I64, U64, F8E4M3, F8E5M2, F16, BF16, F32, F64]
    };

    /// The size of one element.
    pub const fn bytes(self) -> u32 {
        use DType::*;
        match self {
            Bool | I8 | U8 | F8E4M3 | F8E5M2 => 1,
            I16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    /// The type that an element widens to when it is loaded.
    pub const fn widened(self) -> Type {
        use DType::*;
        match self {
            Bool => Type::Bool,
            I8 | U8 | I16 | I32 => Type::I32,
            U32 => Type::U32,
            I64 => Type::I64,
            U64 => Type::U64,
            F8E4M3 | F8E5M2 | F16 | BF16 | F32 => Type::F32,
            F64 => Type::F64,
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
