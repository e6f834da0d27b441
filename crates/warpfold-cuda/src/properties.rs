//! What the driver and a GPU can do.

use std::ffi::{CStr, c_int};
use std::ptr;
use std::sync::Arc;

use warpfold_ir::target::Target;
use warpfold_runtime::backend::{BackendError, Entry};

use crate::context::Context;
use crate::driver::{self, CUdevice, CUdevice_attribute, LaunchConfig, MaxClusterSize, Status};
use crate::function::{LoadedKernel, PORTABLE_CLUSTER};

const EMPTY_KERNEL: &str =
    ".version 7.8\n.target sm_90\n.address_size 64\n.visible .entry empty()\n{\nret;\n}\n";

/// Starts the driver, and counts its GPUs.
pub fn device_count() -> Result<usize, BackendError> {
    driver::open()?;
    // SAFETY: it may be called at any time, and any number of times.
    let status = unsafe { driver::cuInit(0) };
    if status == Status::STUB_LIBRARY {
        return Err(BackendError::Unavailable(
            "no NVIDIA driver is installed: libcuda is only a stub".into(),
        ));
    }
    status
        .check("starting the NVIDIA driver")
        .map_err(|error| BackendError::Unavailable(error.to_string()))?;
    // SAFETY: the result goes to a local.
    Ok(ask(|count| unsafe { driver::cuDeviceGetCount(count) })? as usize)
}

/// The newest CUDA version that the driver supports, as major and minor.
pub fn driver_version() -> Result<(i32, i32), BackendError> {
    driver::open()?;
    // SAFETY: the result goes to a local.
    let version = ask(|version| unsafe { driver::cuDriverGetVersion(version) })?;
    Ok((version / 1000, version % 1000 / 10))
}

pub(crate) fn find_device(ordinal: usize) -> Result<CUdevice, BackendError> {
    let count = device_count()?;
    if ordinal >= count {
        return Err(BackendError::Unavailable(format!("there is no GPU {ordinal}: the driver sees {count}")));
    }
    let (found, oldest) = (driver_version()?, driver::OLDEST_VERSION);
    if found < oldest {
        return Err(BackendError::Unavailable(format!(
            "the NVIDIA driver is for CUDA {}.{}, and warpfold needs {}.{} or later; update it",
            found.0, found.1, oldest.0, oldest.1
        )));
    }
    // SAFETY: the result goes to a local.
    ask(|device| unsafe { driver::cuDeviceGet(device, ordinal as c_int) })
}

pub(crate) fn attribute(device: CUdevice, attribute: CUdevice_attribute) -> Result<u32, BackendError> {
    // SAFETY: the result goes to a local.
    Ok(ask(|value| unsafe { driver::cuDeviceGetAttribute(value, attribute, device) })? as u32)
}

pub(crate) fn name_of(device: CUdevice) -> Result<String, BackendError> {
    let mut name = [0u8; 256];
    // SAFETY: the driver writes no more than it is told there is room for, which leaves a NUL.
    ask(|_| unsafe { driver::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device) })?;
    Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned())
}

/// The nearest generation, with this GPU's own counts.
pub(crate) fn target_of(device: CUdevice, context: &Arc<Context>) -> Result<Target, BackendError> {
    let major = attribute(device, driver::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let arch = 10 * major + attribute(device, driver::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let oldest = Target::ALL[0].arch;
    let too_old = || {
        BackendError::Unavailable(format!("the GPU is sm_{arch}, and warpfold needs sm_{oldest} or later"))
    };
    let mut target = Target {
        sm_count: attribute(device, driver::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_sm: attribute(device, driver::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        max_shared_bytes: attribute(device, driver::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        ..Target::nearest(arch).ok_or_else(too_old)?.under_driver(driver_version()?)
    };
    if target.max_cluster > 1 {
        // Only the portable size is promised where the driver will not say.
        let largest = largest_cluster(context, &target).unwrap_or(PORTABLE_CLUSTER);
        target.max_cluster = 1 << largest.clamp(1, target.max_cluster).ilog2();
    }
    Ok(target)
}

fn ask(query: impl FnOnce(&mut c_int) -> Status) -> Result<c_int, BackendError> {
    let mut answer = 0;
    let asked = query(&mut answer).check("asking the NVIDIA driver about its GPUs");
    asked.map(|()| answer).map_err(|error| BackendError::Unavailable(error.to_string()))
}

/// The most blocks, each taking a whole SM, that fit one cluster. A partitioned or cut-down GPU holds fewer
/// than its generation allows.
fn largest_cluster(context: &Arc<Context>, target: &Target) -> Result<u32, BackendError> {
    // SAFETY: `MaxClusterSize` is its type.
    let query: MaxClusterSize = unsafe { driver::look_up(c"cuOccupancyMaxPotentialClusterSize") }?;
    let entry = Entry {
        name: "empty".into(),
        threads: Target::MAX_THREADS,
        cluster: target.max_cluster,
        max_shared_bytes: target.max_shared_bytes,
        overlaps_previous: false,
    };
    let kernel = LoadedKernel::new(context, EMPTY_KERNEL.as_bytes(), &entry, None)?;
    let config = LaunchConfig {
        grid: [entry.cluster, 1, 1],
        block: [entry.threads, 1, 1],
        shared_bytes: entry.max_shared_bytes,
        stream: ptr::null_mut(),
        attributes: ptr::null_mut(),
        attribute_count: 0,
    };
    let _entered = context.enter_relaxed()?;
    let mut blocks = 0;
    // SAFETY: the kernel is loaded, and the result goes to a local.
    unsafe { query(&mut blocks, kernel.handle(), &config) }.check("asking for the largest cluster")?;
    Ok(blocks as u32)
}
