//! Conversions between widened values and the 32-bit words that hold several narrow elements.

use inkwell::IntPredicate::NE;
use inkwell::values::InstructionOpcode::{AShr, Add, And, FPExt, FPTrunc, LShr, Or, Shl, Trunc, ZExt};
use warpfold_ir::scalar::{DType, Op, Type};

use crate::code::{Built, Code, Operand};
use crate::machine::PtxVersion;
use crate::maths;

/// The NaN that the hardware's conversion gives.
const BF16_NAN: u32 = 0x7fff;

impl<'ctx> Code<'ctx> {
    pub fn unpack(&self, dtype: DType, word: Operand<'ctx>, element: u32) -> Built<Operand<'ctx>> {
        let bits = dtype.bits();
        let lowered = || self.binary(LShr, word, self.word(element * bits));
        match dtype {
            DType::Bool => {
                self.compare(NE, self.binary(And, word, self.word(0xff << (element * 8)))?, self.word(0))
            }
            DType::U4X2 | DType::U8 | DType::U16 => self.binary(And, lowered()?, self.word((1 << bits) - 1)),
            DType::I4X2 | DType::I8 | DType::I16 => {
                let raised = self.binary(Shl, word, self.word(32 - bits - element * bits))?;
                self.binary(AShr, raised, self.word(32 - bits))
            }
            DType::BF16 if element == 0 => self.bitcast(self.binary(Shl, word, self.word(16))?, Type::F32),
            DType::BF16 => self.bitcast(self.binary(And, word, self.word(0xffff_0000))?, Type::F32),
            DType::F16 => {
                let pair = self.builder.build_bit_cast(word, self.context.f16_type().vec_type(2), "")?;
                let index = self.word(element).into_int_value();
                self.convert(
                    FPExt,
                    self.builder.build_extract_element(pair.into_vector_value(), index, "")?,
                    Type::F32,
                )
            }
            DType::F8E4M3 | DType::F8E5M2 if self.target.has_fp8 => {
                self.require(PtxVersion::first_with_fp8(&self.target));
                let codes = self.binary(LShr, word, self.word(element / 2 * 16))?;
                let codes = self.builder.build_cast(Trunc, codes, self.context.i16_type(), "")?;
                let widen = format!("cvt.rn.f16x2.{}x2 $0, $1;", format_name(dtype));
                self.unpack(DType::F16, self.pure_ptx(widen, self.ty(Type::U32), &[codes])?, element % 2)
            }
            DType::F4E2M1X2 | DType::F8E4M3 | DType::F8E5M2 | DType::F8E8M0 => {
                self.call(&maths::symbol(&format!("decode_{}", format_name(dtype))), Type::F32, &[lowered()?])
            }
            _ => unreachable!("{dtype} is not packed"),
        }
    }

    pub fn pack(&self, dtype: DType, elements: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        let converts_pairs = match dtype {
            // Conversion of a pair of f16 came with bf16.
            DType::F16 | DType::BF16 => self.target.has_bf16(),
            DType::F8E4M3 | DType::F8E5M2 => self.target.has_fp8,
            _ => false,
        };
        let group = if converts_pairs { 2 } else { 1 };
        let mut word = self.word(0);
        for (position, elements) in (0..).step_by(group).zip(elements.chunks(group)) {
            let bits = if converts_pairs {
                self.encode_pair(dtype, elements)
            } else {
                self.encode(dtype, elements[0])
            };
            word = self.binary(Or, word, self.binary(Shl, bits?, self.word(position * dtype.bits()))?)?;
        }
        Ok(word)
    }

    pub fn round_to(&self, dtype: DType, value: Operand<'ctx>) -> Built<Operand<'ctx>> {
        if dtype == DType::BF16 {
            // A word with a bf16 above a zero is already its f32.
            return self.bitcast(self.pack(dtype, &[self.ty(Type::F32).const_zero(), value])?, Type::F32);
        }
        self.unpack(dtype, self.pack(dtype, &[value])?, 0)
    }

    /// One or two floats, in the low bits of a word.
    fn encode_pair(&self, dtype: DType, elements: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        let high_first = [elements.get(1).copied().unwrap_or(self.ty(Type::F32).const_zero()), elements[0]];
        if dtype.bytes() == 2 {
            return self.pure_ptx(
                format!("cvt.rn.{dtype}x2.f32 $0, $1, $2;"),
                self.ty(Type::U32),
                &high_first,
            );
        }
        self.require(PtxVersion::first_with_fp8(&self.target));
        let narrow = format!("cvt.rn.satfinite.{}x2.f32 $0, $1, $2;", format_name(dtype));
        self.convert(ZExt, self.pure_ptx(narrow, self.context.i16_type().into(), &high_first)?, Type::U32)
    }

    /// One element, in the low bits of a word.
    fn encode(&self, dtype: DType, value: Operand<'ctx>) -> Built<Operand<'ctx>> {
        match dtype {
            DType::Bool => self.cast(value, Type::Bool, Type::U32),
            _ if dtype.widened().is_integer() => self.binary(And, value, self.word((1 << dtype.bits()) - 1)),
            DType::F16 => {
                let half = self.builder.build_cast(FPTrunc, value, self.context.f16_type(), "")?;
                self.convert(ZExt, self.builder.build_bit_cast(half, self.context.i16_type(), "")?, Type::U32)
            }
            DType::BF16 => {
                // Just under half a step, plus the last kept bit, rounds to nearest with ties to even.
                let bits = self.bitcast(value, Type::U32)?;
                let is_odd = self.binary(And, self.binary(LShr, bits, self.word(16))?, self.word(1))?;
                let nudged = self.binary(Add, self.binary(Add, bits, self.word(0x7fff))?, is_odd)?;
                let is_nan = self.apply(Op::Ne, Type::F32, &[value, value])?;
                self.select(is_nan, self.word(BF16_NAN), self.binary(LShr, nudged, self.word(16))?)
            }
            DType::F4E2M1X2 | DType::F8E4M3 | DType::F8E5M2 | DType::F8E8M0 => {
                self.call(&maths::symbol(&format!("encode_{}", format_name(dtype))), Type::U32, &[value])
            }
            _ => unreachable!("{dtype} is not packed"),
        }
    }
}

fn format_name(dtype: DType) -> &'static str {
    match dtype {
        DType::F4E2M1X2 => "e2m1",
        DType::F8E4M3 => "e4m3",
        DType::F8E5M2 => "e5m2",
        _ => "e8m0",
    }
}
