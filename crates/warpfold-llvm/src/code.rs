//! A module under construction, with short ways to append the few kinds of instruction that are used.

use std::cell::Cell;

use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, InstructionOpcode};
use warpfold_ir::scalar::{Scalar, Type};
use warpfold_ir::target::Target;

use crate::EmitError;
use crate::machine::PtxVersion;

/// An LLVM value: a register or a constant.
pub type Operand<'ctx> = BasicValueEnum<'ctx>;

pub type Built<T = ()> = Result<T, BuilderError>;

pub struct Code<'ctx> {
    pub context: &'ctx Context,
    pub module: Module<'ctx>,
    pub builder: Builder<'ctx>,
    pub target: Target,
    ptx_version: Cell<PtxVersion>,
}

impl<'ctx> Code<'ctx> {
    pub fn new(context: &'ctx Context, target: Target) -> Result<Self, EmitError> {
        let ptx_version = Cell::new(PtxVersion::first_with(&target)?);
        let (module, builder) = (context.create_module("warpfold"), context.create_builder());
        Ok(Code { context, module, builder, target, ptx_version })
    }

    /// The module, and the lowest PTX version that has all of its instructions.
    pub fn finish(self) -> (Module<'ctx>, PtxVersion) {
        (self.module, self.ptx_version.get())
    }

    pub fn require(&self, version: PtxVersion) {
        self.ptx_version.set(self.ptx_version.get().max(version));
    }

    pub fn ty(&self, ty: Type) -> BasicTypeEnum<'ctx> {
        match ty {
            Type::Bool => self.context.bool_type().into(),
            Type::I32 | Type::U32 => self.context.i32_type().into(),
            Type::I64 | Type::U64 => self.context.i64_type().into(),
            Type::F32 => self.context.f32_type().into(),
            Type::F64 => self.context.f64_type().into(),
        }
    }

    pub fn constant(&self, value: Scalar) -> Built<Operand<'ctx>> {
        // By way of its bits, so that a NaN keeps its payload.
        let bits = match value.ty().bits() {
            1 => self.context.bool_type(),
            32 => self.context.i32_type(),
            _ => self.context.i64_type(),
        };
        self.bitcast(bits.const_int(value.bits(), false).into(), value.ty())
    }

    pub fn word(&self, value: u32) -> Operand<'ctx> {
        self.context.i32_type().const_int(value.into(), false).into()
    }

    pub fn binary(
        &self,
        opcode: InstructionOpcode,
        a: Operand<'ctx>,
        b: Operand<'ctx>,
    ) -> Built<Operand<'ctx>> {
        self.builder.build_binop(opcode, a, b, "")
    }

    pub fn convert(&self, opcode: InstructionOpcode, a: Operand<'ctx>, to: Type) -> Built<Operand<'ctx>> {
        self.builder.build_cast(opcode, a, self.ty(to), "")
    }

    pub fn bitcast(&self, a: Operand<'ctx>, to: Type) -> Built<Operand<'ctx>> {
        self.builder.build_bit_cast(a, self.ty(to), "")
    }

    pub fn compare(
        &self,
        predicate: IntPredicate,
        a: Operand<'ctx>,
        b: Operand<'ctx>,
    ) -> Built<Operand<'ctx>> {
        Ok(self.builder.build_int_compare(predicate, a.into_int_value(), b.into_int_value(), "")?.into())
    }

    pub fn select(
        &self,
        condition: Operand<'ctx>,
        a: Operand<'ctx>,
        b: Operand<'ctx>,
    ) -> Built<Operand<'ctx>> {
        self.builder.build_select(condition.into_int_value(), a, b, "")
    }

    /// Calls an intrinsic, by its full name, or a function of the device maths.
    pub fn call(&self, name: &str, result: Type, operands: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        let declare =
            || self.module.add_function(name, self.signature(Some(self.ty(result)), operands), None);
        let function = self.module.get_function(name).unwrap_or_else(declare);
        Ok(self.builder.build_call(function, &arguments(operands), "")?.try_as_basic_value().unwrap_basic())
    }

    /// PTX whose result, `$0`, depends on its operands alone, so that LLVM may share it or drop it.
    pub fn pure_ptx(
        &self,
        text: String,
        result: BasicTypeEnum<'ctx>,
        operands: &[Operand<'ctx>],
    ) -> Built<Operand<'ctx>> {
        // A `memory` attribute of 0 is `memory(none)`.
        let call =
            self.inline_ptx(text, &[result], operands, false, &["memory", "nounwind", "willreturn"])?;
        Ok(call.try_as_basic_value().unwrap_basic())
    }

    /// PTX that stays where it is among its kind, and that no new condition is put on. `$0` and up are
    /// the `U32` words that it defines, and then its operands.
    pub fn ordered_ptx(
        &self,
        text: String,
        words: u32,
        operands: &[Operand<'ctx>],
    ) -> Built<Vec<Operand<'ctx>>> {
        let results = vec![self.ty(Type::U32); words as usize];
        let call = self.inline_ptx(text, &results, operands, true, &["convergent", "nounwind"])?;
        match call.try_as_basic_value().basic() {
            Some(Operand::StructValue(all)) => {
                (0..words).map(|index| self.builder.build_extract_value(all, index, "")).collect()
            }
            one_or_none => Ok(one_or_none.into_iter().collect()),
        }
    }

    /// As [`Self::ordered_ptx`], with one result of any type.
    pub fn ordered_value(&self, text: String, ty: Type, operands: &[Operand<'ctx>]) -> Built<Operand<'ctx>> {
        let call = self.inline_ptx(text, &[self.ty(ty)], operands, true, &["convergent", "nounwind"])?;
        Ok(call.try_as_basic_value().unwrap_basic())
    }

    fn inline_ptx(
        &self,
        text: String,
        results: &[BasicTypeEnum<'ctx>],
        operands: &[Operand<'ctx>],
        has_effects: bool,
        attributes: &[&str],
    ) -> Built<CallSiteValue<'ctx>> {
        let outputs = results.iter().map(|&ty| format!("=&{}", register_class(ty)));
        let inputs = operands.iter().map(|operand| register_class(operand.get_type()).to_owned());
        let constraints = outputs.chain(inputs).collect::<Vec<_>>().join(",");
        let result = match results {
            [] | [_] => results.first().copied(),
            _ => Some(self.context.struct_type(results, false).into()),
        };
        let signature = self.signature(result, operands);
        let ptx =
            self.context.create_inline_asm(signature, text, constraints, has_effects, false, None, false);
        let call = self.builder.build_indirect_call(signature, ptx, &arguments(operands), "")?;
        for name in attributes {
            let attribute = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
            call.add_attribute(AttributeLoc::Function, attribute);
        }
        Ok(call)
    }

    fn signature(
        &self,
        result: Option<BasicTypeEnum<'ctx>>,
        operands: &[Operand<'ctx>],
    ) -> FunctionType<'ctx> {
        let types: Vec<BasicMetadataTypeEnum> =
            operands.iter().map(|operand| operand.get_type().into()).collect();
        match result {
            Some(result) => result.fn_type(&types, false),
            None => self.context.void_type().fn_type(&types, false),
        }
    }
}

fn arguments<'ctx>(operands: &[Operand<'ctx>]) -> Vec<BasicMetadataValueEnum<'ctx>> {
    operands.iter().map(|&operand| operand.into()).collect()
}

/// NVPTX's inline assembly constraint for a register of this type.
fn register_class(ty: BasicTypeEnum<'_>) -> &'static str {
    match ty {
        BasicTypeEnum::IntType(int) if int.get_bit_width() == 1 => "b",
        BasicTypeEnum::IntType(int) if int.get_bit_width() == 16 => "h",
        BasicTypeEnum::IntType(int) if int.get_bit_width() == 32 => "r",
        BasicTypeEnum::IntType(int) if int.get_bit_width() == 64 => "l",
        BasicTypeEnum::FloatType(float) if float == float.get_context().f32_type() => "f",
        _ => unreachable!("no inline PTX takes a {ty}"),
    }
}
