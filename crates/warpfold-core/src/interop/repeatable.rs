//! Calls that are checked once, for a library whose tensors come in the same few layouts again and again.

use std::ffi::c_void;

use warpfold_ir::graph::Graph;
use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::{Bindings, Executable, Turn};

use crate::call::Checked;
use crate::{Call, Error, Kernel};

/// A checked call without its addresses. It takes no lists and no communicator.
pub struct Repeatable {
    kernel: Kernel,
    executable: Executable,
    checked: Checked,
}

impl Repeatable {
    /// Addresses that differ by a multiple of this are alike.
    pub const ALIGNMENT: u64 = Graph::PHASE_BYTES as u64;

    /// An output that `call` leaves out is taken to be dense and aligned.
    pub fn new(call: &Call<'_>) -> Result<Repeatable, Error> {
        let checked = call.checked()?;
        call.check_has_peers(&checked.values)?;
        let executable = call.kernel.executable(&checked.values)?.clone();
        Ok(Repeatable { kernel: call.kernel.clone(), executable, checked })
    }

    /// Queues it on a `CUstream`, with an address for each tensor in the order of their declarations.
    ///
    /// # Safety
    /// Each address must be alike to the call's, and be fit for [`View::from_raw_parts`](crate::View::from_raw_parts) with the
    /// call's layout. What is written must overlap nothing else. The stream must be fit for [`Stream::from_raw`](crate::Stream::from_raw).
    #[inline]
    pub unsafe fn run(&self, stream: *mut c_void, tensors: &[u64]) -> Result<(), Error> {
        let (backend, stream) = (&**self.kernel.device.backend(), StreamHandle(stream.expose_provenance()));
        let Checked { values, scalars } = &self.checked;
        let _turn = Turn::take(backend, stream);
        backend.keep_for_capture(stream, &|| vec![self.kernel.owner()])?;
        self.executable.run(
            backend,
            stream,
            Bindings { values, tensors, scalars, collective: None },
            None,
        )?;
        Ok(())
    }
}
