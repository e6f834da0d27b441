//! Running cases on a device: their data, their answers, their timing, and the process that they run in.

pub mod answer;
pub mod buffers;
pub mod data;
pub mod selection;
pub mod supervisor;
pub mod timing;

use anyhow::Result;
use warpfold::Device;

/// The first GPU. There is no falling back to the simulator, whose times would mean nothing.
#[cfg(feature = "cuda")]
pub fn gpu() -> Result<Device> {
    Ok(Device::cuda(0)?)
}

#[cfg(not(feature = "cuda"))]
pub fn gpu() -> Result<Device> {
    anyhow::bail!("this build cannot use a GPU: turn on its `cuda` feature")
}

/// The most bytes that one case may move.
pub fn capacity(device: &Device) -> Result<usize> {
    /// The simulator takes minutes over this much.
    const SIMULATOR_BYTES: usize = 64 << 20;
    #[cfg(feature = "cuda")]
    if let Some(free) = warpfold::internals::free_bytes(device)? {
        return Ok(free as usize);
    }
    debug_assert!(device.is_simulator());
    Ok(SIMULATOR_BYTES)
}

/// The middle one, or the greater of the middle two.
pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
