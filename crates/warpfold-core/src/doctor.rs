//! A report on what warpfold finds on this machine.

use crate::Options;

/// Reports on LLVM, the driver, the GPUs and the disk cache, and says how to mend what is missing. The text
/// is for people, and its form may change.
pub fn doctor() -> String {
    let mut lines = vec![
        format!("warpfold  {}", env!("CARGO_PKG_VERSION")),
        format!("LLVM      {}", warpfold_llvm::version()),
    ];
    lines.extend(gpus());
    lines.push(format!("cache     {}", cache()));
    lines.join("\n") + "\n"
}

#[cfg(not(feature = "gpu"))]
fn gpus() -> Vec<String> {
    let mend = "to use one, install NVIDIA's driver and turn on the `cuda-dynamic` or the `cuda` feature";
    vec![format!("GPU       not looked for, so kernels run on the simulator; {mend}")]
}

#[cfg(feature = "gpu")]
fn gpus() -> Vec<String> {
    let found = warpfold_cuda::device_count().and_then(|count| Ok((count, warpfold_cuda::driver_version()?)));
    let (count, (major, minor)) = match found {
        Ok(found) => found,
        Err(error) => {
            let mend = "install NVIDIA's driver, and check that `nvidia-smi` lists a GPU which CUDA_VISIBLE_DEVICES does not hide";
            return vec![format!("driver    {error}"), format!("GPU       none; {mend}")];
        }
    };
    let describe = |ordinal| match crate::Device::cuda(ordinal) {
        Ok(device) => {
            let target = device.target().0;
            let (sms, shared_kib, cluster) =
                (target.sm_count, target.max_shared_bytes / 1024, target.max_cluster);
            format!(
                "GPU {ordinal:<6}{device}: {}, {sms} SMs, {shared_kib} KiB of shared memory a block, clusters of {cluster}",
                device.target()
            )
        }
        Err(error) => format!("GPU {ordinal:<6}{error}"),
    };
    [format!("driver    CUDA {major}.{minor}")].into_iter().chain((0..count).map(describe)).collect()
}

fn cache() -> String {
    let mend = "set WARPFOLD_CACHE to a folder that can be written";
    let Some(cache) = Options::new().cache(true) else { return format!("off; to turn it on, {mend}") };
    let folder = cache.folder.display();
    match cache.inspect() {
        Ok((entries, bytes)) => {
            format!(
                "{folder}: {entries} entries, {:.1} of {} MiB",
                bytes as f64 / f64::from(1 << 20),
                cache.capacity >> 20
            )
        }
        Err(error) => {
            format!("{folder} cannot be written ({error}), so every process compiles again; {mend}")
        }
    }
}
