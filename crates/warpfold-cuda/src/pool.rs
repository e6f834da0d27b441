//! Stream-ordered memory, from a pool of our own so that its settings touch no one else.

use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use warpfold_runtime::backend::{BackendError, StreamHandle};

use crate::context::{Context, Shared, raw_stream};
use crate::driver::{self, CUmemoryPool};

pub(crate) struct Pool {
    context: Arc<Context>,
    handle: Shared<CUmemoryPool>,
}

/// The bytes of scratch memory and outputs that a GPU's pool holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolUsage {
    /// Taken from the driver.
    pub reserved: u64,
    /// Handed out, and not yet given back.
    pub in_use: u64,
}

impl Pool {
    pub(crate) fn new(context: &Arc<Context>, ordinal: usize) -> Result<Pool, BackendError> {
        let _entered = context.enter_relaxed()?;
        let properties = driver::CUmemPoolProps {
            allocation_type: driver::CU_MEM_ALLOCATION_TYPE_PINNED,
            handle_types: 0,
            location_type: driver::CU_MEM_LOCATION_TYPE_DEVICE,
            location: ordinal as c_int,
            security_attributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let mut handle = ptr::null_mut();
        // SAFETY: the result goes to a local.
        unsafe { driver::cuMemPoolCreate(&mut handle, &properties) }
            .check("making a pool for scratch memory")?;
        let pool = Pool { context: context.clone(), handle: Shared(handle) };

        // By default a pool gives its memory back at every synchronisation, and the next call pays to map it again.
        let (threshold, mut never) = (driver::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX);
        // SAFETY: the threshold is a 64-bit attribute.
        unsafe { driver::cuMemPoolSetAttribute(handle, threshold, ptr::from_mut(&mut never).cast()) }
            .check("setting up a pool")?;
        Ok(pool)
    }

    pub(crate) fn allocate(&self, stream: StreamHandle, bytes: u64) -> Result<u64, BackendError> {
        let _entered = self.context.enter_relaxed()?;
        let mut address = 0;
        // SAFETY: the result goes to a local. In a capture the graph owns the memory, so replays are safe.
        unsafe {
            driver::cuMemAllocFromPoolAsync(&mut address, bytes as usize, self.handle.0, raw_stream(stream))
        }
        .check_allocation(bytes)?;
        Ok(address)
    }

    pub(crate) fn free(&self, stream: StreamHandle, address: u64) -> Result<(), BackendError> {
        let _entered = self.context.enter_relaxed()?;
        // SAFETY: `allocate` gave the address for this stream.
        unsafe { driver::cuMemFreeAsync(address, raw_stream(stream)) }.check("freeing scratch memory")
    }

    pub(crate) fn usage(&self) -> Result<PoolUsage, BackendError> {
        let _entered = self.context.enter_relaxed()?;
        let read = |attribute| {
            let mut bytes = 0u64;
            // SAFETY: both are 64-bit attributes.
            unsafe {
                driver::cuMemPoolGetAttribute(self.handle.0, attribute, ptr::from_mut(&mut bytes).cast())
            }
            .check("reading a pool's size")
            .map(|()| bytes)
        };
        Ok(PoolUsage {
            reserved: read(driver::CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)?,
            in_use: read(driver::CU_MEMPOOL_ATTR_USED_MEM_CURRENT)?,
        })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the pool is ours, and the driver keeps it until its last queued free has run.
        self.context.release(|| unsafe { driver::cuMemPoolDestroy(self.handle.0) });
    }
}
