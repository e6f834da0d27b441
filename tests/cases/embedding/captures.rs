//! What a capture keeps alive, which calls join it, and what other threads may do meanwhile.

use std::sync::Arc;
use std::thread;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaStream};
use cust::stream::StreamFlags;
use warpfold::{Device, DeviceError, Error, I64, Kernel, Stream, Tensor, View};

use super::process::alone_on_gpu;
use super::{LONG, cold_kernel, filled};

fn untracked_stream() -> Arc<CudaStream> {
    let context = CudaContext::new(0).unwrap();
    // SAFETY: the tests wait for their streams themselves.
    unsafe { context.disable_event_tracking() };
    context.new_stream().unwrap()
}

/// Queues a call whose every handle is gone when this returns.
fn call_and_forget(device: &Device, x: &View<'_>, stream: Option<&Stream>) -> Result<(), Error> {
    let (kernel, y) = (cold_kernel(device), Tensor::zeros(device, I64, &[1])?);
    let call = kernel.call().input("x", x).output("y", &y).scalar("scale", 1);
    stream.into_iter().fold(call, |call, stream| call.stream(stream)).run().map(drop)
}

/// Fails if `replay` writes to memory that has been freed and allocated again.
fn assert_spares_new_tensors(device: &Device, replay: impl FnOnce()) {
    let newcomers: Vec<Tensor> =
        (0..8).map(|_| Tensor::from_slice(device, &[1], &[-7i64]).unwrap()).collect();
    replay();
    device.synchronize().unwrap();
    newcomers.iter().for_each(|tensor| assert_eq!(tensor.to_vec::<i64>().unwrap(), [-7]));
}

fn total(kernel: &Kernel, x: &Tensor, y: &Tensor, scale: i64) -> Result<(), Error> {
    kernel.call().input("x", x).output("y", y).scalar("scale", scale).run().map(drop)
}

#[test]
#[ignore = "needs a GPU"]
fn a_graph_keeps_its_tensors_however_the_call_reached_its_stream() {
    alone_on_gpu(|device| {
        let (theirs, x) = (untracked_stream(), filled(&device, [1, 100], 1));
        let slice = theirs.clone_htod(&[1i32; 100]).unwrap();
        let wrap = || Stream::from_cudarc(&Device::cuda(0).unwrap(), &theirs).unwrap();
        let routes: [&dyn Fn() -> Result<(), Error>; 4] = [
            &|| call_and_forget(&device, &View::from_cudarc(&device, &theirs, &slice, &[1, 100])?, None),
            &|| call_and_forget(&device, &x, Some(&wrap())),
            &|| call_and_forget(&device, &x, None),
            &|| {
                let fork = theirs.fork().unwrap();
                call_and_forget(&device, &x, Some(&Stream::from_cudarc(&device, &fork)?))?;
                theirs.join(&fork).unwrap();
                Ok(())
            },
        ];
        for route in routes {
            let stream = wrap();
            let graph = stream.capture(route).unwrap();
            assert_spares_new_tensors(&device, || graph.replay(&stream).unwrap());
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn another_librarys_graph_keeps_its_tensors_for_as_long_as_it_lives() {
    alone_on_gpu(|device| {
        let theirs = untracked_stream();
        let stream = Stream::from_cudarc(&device, &theirs).unwrap();
        let x = filled(&device, [1, LONG], 1);
        let is_allocated = {
            let address = x.address();
            let device = device.clone();
            move || warpfold::internals::owns_address(&device, address)
        };
        theirs.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        call_and_forget(&device, &x, Some(&stream)).unwrap();
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = theirs.end_capture(flags).unwrap().unwrap();
        drop(x);
        assert_spares_new_tensors(&device, || graph.launch().unwrap());
        assert!(is_allocated());

        // The driver lets go in its own time, and the next allocation or free acts on that.
        drop(graph);
        let is_freed = (0..200).any(|_| {
            thread::sleep(std::time::Duration::from_millis(10));
            device.synchronize().unwrap();
            drop(Tensor::zeros(&device, I64, &[1]).unwrap());
            !is_allocated()
        });
        assert!(is_freed);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_call_that_names_no_stream_joins_the_capture() {
    alone_on_gpu(|device| {
        let (kernel, stream) = (cold_kernel(&device), device.stream().unwrap());
        let (x, y) = (filled(&device, [1, 100], 1), Tensor::zeros(&device, I64, &[1]).unwrap());
        let mut one_call = None;
        let graph = stream.capture(|| {
            one_call = Some(x.sum(1)?);
            total(&kernel, &x, &y, 2)
        });
        assert_eq!(y.to_vec::<i64>().unwrap(), [0]);

        x.write(&[3; 100]).unwrap();
        graph.unwrap().replay(&stream).unwrap();
        stream.synchronize().unwrap();
        assert_eq!([&y, &one_call.unwrap()].map(|it| it.to_vec::<i64>().unwrap()), [[600], [300]]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_hosts_copies_spare_another_threads_capture_of_a_blocking_stream() {
    alone_on_gpu(|device| {
        let _context = cust::quick_init().unwrap();
        let blocking = Arc::new(cust::stream::Stream::new(StreamFlags::DEFAULT, None).unwrap());
        let (kernel, stream) = (cold_kernel(&device), Stream::from_cust(&device, &blocking).unwrap());
        let (x, [y, earlier]) =
            (filled(&device, [1, LONG], 1), [(); 2].map(|()| Tensor::zeros(&device, I64, &[1]).unwrap()));
        (1..=200).for_each(|scale| total(&kernel, &x, &earlier, scale).unwrap());

        let copies = || {
            assert_eq!(earlier.to_vec::<i64>().unwrap(), [200 * LONG as i64]);
            let fresh = Tensor::zeros(&device, I64, &[2]).unwrap();
            fresh.slice(0, 1..).unwrap().write(&[5i64]).unwrap();
            assert_eq!(fresh.to_vec::<i64>().unwrap(), [0, 5]);
            assert_eq!(filled(&device, [1, 2], 9).to_vec::<i32>().unwrap(), [9, 9]);
        };
        let graph = stream.capture(|| {
            thread::scope(|scope| drop(scope.spawn(copies)));
            total(&kernel, &x, &y, 3)
        });
        graph.unwrap().replay(&stream).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(y.to_vec::<i64>().unwrap(), [3 * LONG as i64]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_copy_that_cannot_keep_its_order_is_refused() {
    use cudarc::driver::result::{graph, stream};
    alone_on_gpu(|device| {
        let _context = cust::quick_init().unwrap();
        let blocking = cust::stream::Stream::new(StreamFlags::DEFAULT, None).unwrap();
        let (x, y) = (filled(&device, [1, 100], 1), Tensor::zeros(&device, I64, &[1]).unwrap());
        let kernel = cold_kernel(&device);
        total(&kernel, &x, &y, 1).unwrap();

        let (raw, mode) = (blocking.as_inner().cast(), CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL);
        // SAFETY: the stream is live, and the graph is not used after it is destroyed.
        let refusal = unsafe {
            stream::begin_capture(raw, mode).unwrap();
            let refusal = y.to_vec::<i64>();
            graph::destroy(stream::end_capture(raw).unwrap()).unwrap();
            refusal
        };
        assert!(matches!(refusal, Err(Error::Device(DeviceError::Refused(_)))), "{refusal:?}");
        assert_eq!(y.to_vec::<i64>().unwrap(), [100]);
    });
}
