//! What the driver refuses, and handles that drop in any order.

use warpfold::{Device, DeviceError, Error, I64, Options, Tensor, U8, internals};
use warpfold_runtime::backend::{BackendError, Entry};

use super::process::{alone_on_gpu, child, is_child, output};
use super::{LONG, cold_kernel, filled, run_once};

#[test]
fn with_no_gpu_in_sight_there_is_an_error_or_the_simulator() {
    if !is_child() {
        return drop(output(child().env("CUDA_VISIBLE_DEVICES", "")));
    }
    assert!(matches!(Device::cuda(0), Err(Error::Device(DeviceError::Unavailable(_)))));
    assert!(Device::gpu_or_simulator().is_simulator());
}

#[test]
#[ignore = "needs a GPU"]
fn a_bad_ordinal_is_named() {
    alone_on_gpu(|device| {
        for ordinal in [1000, 1 << 32, usize::MAX] {
            let error = Device::cuda(ordinal).unwrap_err();
            assert!(error.to_string().starts_with(&format!("there is no GPU {ordinal}")), "{error}");
        }
        assert_eq!(Device::cuda(0).unwrap(), device);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn running_out_of_memory_leaves_the_device_usable() {
    alone_on_gpu(|device| {
        let error = Tensor::uninitialized(&device, U8, &[1 << 42]).unwrap_err();
        assert!(
            matches!(error, Error::Device(DeviceError::OutOfMemory { bytes, .. }) if bytes == 1 << 42),
            "{error}"
        );

        let tall = filled(&device, [1, 4], 1).expand(&[1 << 36, 4]).unwrap();
        let error = cold_kernel(&device).call().input("x", &tall).scalar("scale", 1).run().unwrap_err();
        assert!(matches!(error, Error::Device(DeviceError::OutOfMemory { .. })), "{error}");
        run_once(&device, "afterwards", &Options::new());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn refused_ptx_comes_with_the_drivers_log() {
    alone_on_gpu(|device| {
        let load = |version: &str, body: &str| {
            let ptx = format!(
                ".version {version}\n.target sm_75\n.address_size 64\n.visible .entry k() {{ {body} }}\n"
            );
            let entry = Entry {
                name: "k".into(),
                threads: 32,
                cluster: 1,
                max_shared_bytes: 0,
                overlaps_previous: false,
            };
            internals::backend(&device).load(ptx.as_bytes(), &entry).err()
        };
        let from_the_future = load("99.0", "ret;");
        assert!(
            matches!(&from_the_future, Some(BackendError::Unavailable(it)) if it.contains("too old for PTX 99.0") && it.contains(".version")),
            "{from_the_future:?}"
        );
        let malformed = load("6.3", "nonsense;");
        assert!(
            matches!(&malformed, Some(BackendError::Refused(it)) if it.contains("nonsense")),
            "{malformed:?}"
        );
        assert!(load("6.3", "ret;").is_none());
    });
}

#[test]
#[ignore = "needs a GPU"]
fn queued_work_outlives_every_handle_but_its_result() {
    alone_on_gpu(|device| {
        let (kernel, stream) = (cold_kernel(&device), device.stream().unwrap());
        let (x, y) = (filled(&device, [1, LONG], 1), Tensor::zeros(&device, I64, &[1]).unwrap());
        for scale in 1..=200 {
            kernel
                .call()
                .input("x", &x)
                .output("y", &y)
                .scalar("scale", scale)
                .stream(&stream)
                .run()
                .unwrap();
        }
        drop((device, stream, kernel, x));
        y.device().synchronize().unwrap();
        assert_eq!(y.to_vec::<i64>().unwrap(), [200 * LONG as i64]);

        // The context goes with the last handle, and opens again.
        drop(y);
        run_once(&Device::cuda(0).unwrap(), "afterwards", &Options::new());
    });
}
