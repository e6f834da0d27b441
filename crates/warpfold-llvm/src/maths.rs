//! The device maths: the IR of `kernels-nvptx`, of which a kernel links only what it calls.

use std::ptr;
use std::sync::LazyLock;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use warpfold_ir::scalar::{Form, Function};

use crate::EmitError;

const IR: &str = include_str!("maths.ll");

/// Replaces the library's own prefix. No kernel's name starts with an underscore, so none can clash.
const PREFIX: &str = "_maths_";

/// The instruction behind each primitive that the library declares.
const PRIMITIVES: [(&str, &str); 15] = [
    ("ex2_approx", "llvm.nvvm.ex2.approx.ftz.f32"),
    ("lg2_approx", "llvm.nvvm.lg2.approx.ftz.f"),
    ("rcp_approx", "llvm.nvvm.rcp.approx.ftz.f"),
    ("rsqrt_approx", "llvm.nvvm.rsqrt.approx.ftz.f"),
    ("sqrt_approx", "llvm.nvvm.sqrt.approx.f"),
    ("fma_f32", "llvm.fma.f32"),
    ("fma_f64", "llvm.fma.f64"),
    ("sqrt_f32", "llvm.nvvm.sqrt.rn.f"),
    ("sqrt_f64", "llvm.nvvm.sqrt.rn.d"),
    ("low_half", "llvm.nvvm.d2i.lo"),
    ("high_half", "llvm.nvvm.d2i.hi"),
    ("of_halves", "llvm.nvvm.lohi.i2d"),
    ("saturate", "llvm.nvvm.saturate.f"),
    ("rint_f32", "llvm.roundeven.f32"),
    ("rint_f64", "llvm.roundeven.f64"),
];

/// A module cannot pass between contexts, but its bitcode can, and can be read a function at a time.
static BITCODE: LazyLock<Result<Vec<u8>, EmitError>> = LazyLock::new(prepare);

pub fn hash() -> u64 {
    xxhash_rust::xxh3::xxh3_64(IR.as_bytes())
}

/// The symbol of what `kernels-nvptx` exports as `warpfold_NAME`.
pub fn symbol(name: &str) -> String {
    format!("{PREFIX}{name}")
}

pub fn function_symbol(function: Function, form: Form) -> String {
    function.symbol(form).replacen("warpfold_", PREFIX, 1)
}

/// Defines the library functions that `module` declares.
pub fn link_into<'ctx>(module: &Module<'ctx>, context: &'ctx Context) -> Result<(), EmitError> {
    if !module.get_functions().any(|function| function.get_name().to_bytes().starts_with(PREFIX.as_bytes())) {
        return Ok(());
    }
    let bitcode: &'static [u8] = BITCODE.as_ref().map_err(Clone::clone)?;
    let buffer = MemoryBuffer::create_from_memory_range(bitcode, "maths");
    let mut library = ptr::null_mut();
    // SAFETY: the context and the buffer are live, and the buffer's bytes are never freed.
    let failed = unsafe { LLVMGetBitcodeModuleInContext2(context.raw(), buffer.as_mut_ptr(), &mut library) };
    if failed != 0 {
        return Err(EmitError::llvm("the device maths cannot be read back"));
    }
    // The module reads from the buffer on demand, and now owns it.
    std::mem::forget(buffer);
    // SAFETY: LLVM has just made this module in `context`, and nothing else owns it.
    module.link_in_module(unsafe { Module::new(library) }).map_err(EmitError::llvm)
}

fn prepare() -> Result<Vec<u8>, EmitError> {
    let context = Context::create();
    let text = MemoryBuffer::create_from_memory_range_copy(IR.as_bytes(), "maths");
    let library = context.create_module_from_ir(text).map_err(EmitError::llvm)?;
    let always_inline = context.create_enum_attribute(Attribute::get_named_enum_kind_id("alwaysinline"), 0);

    for function in library.get_functions().collect::<Vec<_>>() {
        let name = function.get_name().to_string_lossy().into_owned();
        if let Some(primitive) = name.strip_prefix("warpfold_primitive_") {
            let known = PRIMITIVES.iter().find(|(known, _)| *known == primitive);
            let (_, intrinsic) =
                known.ok_or_else(|| EmitError::llvm(format!("{name} has no instruction")))?;
            let declare = || library.add_function(intrinsic, function.get_type(), None);
            function.replace_all_uses_with(library.get_function(intrinsic).unwrap_or_else(declare));
        } else if function.count_basic_blocks() > 0 {
            function.as_global_value().set_name(&symbol(name.trim_start_matches("warpfold_")));
            // With this linkage a function is linked only where it is called, and dropped once inlined.
            function.set_linkage(Linkage::LinkOnceODR);
            function.add_attribute(AttributeLoc::Function, always_inline);
            function.remove_string_attribute(AttributeLoc::Function, "target-cpu");
        }
    }
    Ok(library.write_bitcode_to_memory().as_slice().to_vec())
}
