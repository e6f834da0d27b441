//! Internal to warpfold: kernel IR to PTX, through LLVM. Use the `warpfold` crate.
//!
//! The emitter decides nothing. Each op has one pattern, or one for each side of a line in the target
//! table. LLVM aborts the process on what it cannot select, so a kernel is verified first, and the tests
//! send every legal instruction through it for every target.
//!
//! Each call has an LLVM context of its own, so threads may emit at once.

mod arithmetic;
mod body;
mod code;
mod diagnostics;
mod entry;
mod errata;
mod machine;
mod mailbox;
mod maths;
mod memory;
mod packing;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};
use warpfold_ir::VerifyError;
use warpfold_ir::kernel::Kernel;
use warpfold_ir::target::Target;

use crate::diagnostics::Diagnostics;

/// The driver optimises PTX again, so more passes only cost time. These put the maths in place, and share
/// what its calls have in common, such as a divisor's reciprocal.
const PASSES: &str = "always-inline,function(early-cse)";

/// Why there is no PTX. Each is a bug in warpfold.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EmitError {
    /// The kernel breaks a rule of the IR, or needs what the target lacks.
    #[error(transparent)]
    Malformed(#[from] VerifyError),
    /// The target's architecture is not one of [`Target::ALL`].
    #[error("sm_{0} is not in the target table")]
    UnknownTarget(u32),
    /// LLVM refused what it was given.
    #[error("LLVM failed: {0}")]
    Llvm(String),
}

impl EmitError {
    fn llvm(message: impl ToString) -> EmitError {
        EmitError::Llvm(message.to_string())
    }
}

/// The PTX of a module whose one entry is called `kernel.name`, in the lowest PTX version that serves.
pub fn emit(kernel: &Kernel, target: &Target) -> Result<String, EmitError> {
    let context = Context::create();
    let (module, machine, diagnostics) = optimised_module(&context, kernel, target)?;
    let ptx = machine.write_to_memory_buffer(&module, FileType::Assembly).map_err(EmitError::llvm)?;
    diagnostics.check()?;
    Ok(errata::avoid(&String::from_utf8_lossy(ptx.as_slice())))
}

/// The LLVM IR from which [`emit`] selects instructions.
pub fn emit_llvm_ir(kernel: &Kernel, target: &Target) -> Result<String, EmitError> {
    let context = Context::create();
    let (module, ..) = optimised_module(&context, kernel, target)?;
    Ok(module.print_to_string().to_string())
}

/// LLVM's version and a hash of the device maths: what shapes PTX besides warpfold's own code.
pub fn version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch} (device maths {:016x})", maths::hash())
}

fn optimised_module<'ctx>(
    context: &'ctx Context,
    kernel: &Kernel,
    target: &Target,
) -> Result<(Module<'ctx>, TargetMachine, Diagnostics<'ctx>), EmitError> {
    kernel.verify(target)?;
    let code = code::Code::new(context, *target)?;
    entry::define(&code, kernel).map_err(EmitError::llvm)?;
    let (module, ptx_version) = code.finish();

    let machine = machine::create(target, ptx_version)?;
    maths::link_into(&module, context)?;
    let diagnostics = Diagnostics::install(context);
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    module.verify().map_err(EmitError::llvm)?;
    module.run_passes(PASSES, &machine, PassBuilderOptions::create()).map_err(EmitError::llvm)?;
    diagnostics.check()?;
    Ok((module, machine, diagnostics))
}
