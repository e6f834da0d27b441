//! What LLVM says while it works.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::OnceLock;

use inkwell::context::Context;
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity,
};
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;

use crate::EmitError;

/// Keeps a context's first error. LLVM's own handler would end the process, and the one that inkwell leaves after
/// linking would write to a stack frame that is gone.
pub struct Diagnostics<'ctx> {
    context: &'ctx Context,
    first_error: Box<OnceLock<String>>,
}

impl<'ctx> Diagnostics<'ctx> {
    pub fn install(context: &'ctx Context) -> Diagnostics<'ctx> {
        let first_error = Box::new(OnceLock::new());
        // SAFETY: the box stays where it is until `drop` has removed the handler.
        unsafe {
            LLVMContextSetDiagnosticHandler(
                context.raw(),
                Some(record),
                ptr::from_ref(&*first_error).cast_mut().cast(),
            );
        }
        Diagnostics { context, first_error }
    }

    pub fn check(&self) -> Result<(), EmitError> {
        self.first_error.get().map_or(Ok(()), |message| Err(EmitError::llvm(message)))
    }
}

impl Drop for Diagnostics<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is live.
        unsafe { LLVMContextSetDiagnosticHandler(self.context.raw(), None, ptr::null_mut()) };
    }
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, first_error: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic and the pointer from `install`. The description is ours to free.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let text = LLVMGetDiagInfoDescription(diagnostic);
            let _ =
                (*first_error.cast::<OnceLock<String>>()).set(CStr::from_ptr(text).to_string_lossy().into());
            LLVMDisposeMessage(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use inkwell::memory_buffer::MemoryBuffer;
    use inkwell::targets::FileType;
    use warpfold_ir::target::Target;

    use super::*;
    use crate::machine::{self, PtxVersion};

    #[test]
    fn an_error_after_linking_is_reported() {
        let (context, target) = (Context::create(), Target::H100);
        let text =
            b"define void @f(i32 %x) {\n call void asm sideeffect \"\", \"n\"(i32 %x)\n ret void\n}\n\0";
        let buffer = MemoryBuffer::create_from_memory_range_copy(text, "bad");
        let module = context.create_module_from_ir(buffer).unwrap();
        module.link_in_module(context.create_module("other")).unwrap();

        let diagnostics = Diagnostics::install(&context);
        let machine = machine::create(&target, PtxVersion::first_with(&target).unwrap()).unwrap();
        let _ = machine.write_to_memory_buffer(&module, FileType::Assembly);
        assert!(diagnostics.check().unwrap_err().to_string().contains("constraint"));
    }
}
