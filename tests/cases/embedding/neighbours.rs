//! cudarc's and cust's buffers, streams, captures and contexts.

use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, result};
use cust::memory::DeviceBuffer;
use cust::stream::StreamFlags;
use warpfold::{ArgumentError, Device, Error, I32, I64, Options, Stream, Tuner, View};

use super::process::alone_on_gpu;
use super::{LONG, cold_kernel, run_once};

#[test]
#[ignore = "needs a GPU"]
fn cudarc_orders_calls_against_its_other_streams() {
    alone_on_gpu(|device| {
        let (kernel, context) = (cold_kernel(&device), CudaContext::new(0).unwrap());
        let [copies, compute] = [(); 2].map(|()| context.new_stream().unwrap());
        let (mut x, mut y) =
            (copies.alloc_zeros::<i32>(LONG).unwrap(), copies.alloc_zeros::<i64>(1).unwrap());
        for value in 1..=4 {
            copies.memcpy_htod(&vec![value; LONG], &mut x).unwrap();
            let input = View::from_cudarc(&device, &compute, &x, &[1, LONG]).unwrap();
            let output = View::from_cudarc_mut(&device, &compute, &mut y, &[1]).unwrap();
            // Enough work that a copy which did not wait would come too early.
            for scale in 1..=100 {
                kernel.call().input("x", &input).output("y", &output).scalar("scale", scale).run().unwrap();
            }
            drop((input, output));
            assert_eq!(copies.clone_dtoh(&y).unwrap(), [100 * i64::from(value) * LONG as i64]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_cudarc_view_keeps_to_its_slice_stream_and_context() {
    alone_on_gpu(|device| {
        let (kernel, stream) = (cold_kernel(&device), CudaContext::new(0).unwrap().new_stream().unwrap());
        let (x, y) = (stream.alloc_zeros::<i32>(6).unwrap(), stream.alloc_zeros::<i64>(2).unwrap());
        let input = View::from_cudarc(&device, &stream, &x, &[2, 3]).unwrap();
        let read_only = View::from_cudarc(&device, &stream, &y, &[2]).unwrap();
        let (call, other) = (kernel.call().input("x", &input).scalar("scale", 1), device.stream().unwrap());
        let foreign = CudaContext::new_non_primary(0, 0).unwrap().new_stream().unwrap();
        let cases = [
            (View::from_cudarc(&device, &stream, &x, &[2, 4]).err(), "runs past its buffer"),
            (call.clone().output("y", &read_only).run().err(), "borrowed only for reading"),
            (call.stream(&other).run().err(), "borrowed for another stream"),
            (View::from_cudarc(&Device::simulator(), &stream, &x, &[6]).err(), "belongs to another device"),
            (Stream::from_cudarc(&device, &foreign).err(), "belongs to another device"),
        ];
        for (error, expected) in cases {
            assert!(
                matches!(&error, Some(Error::Argument(it)) if it.to_string().contains(expected)),
                "{error:?}"
            );
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn cudarc_captures_a_first_call_in_its_strictest_mode() {
    alone_on_gpu(|device| {
        let (kernel, context) = (cold_kernel(&device), CudaContext::new(0).unwrap());
        // SAFETY: one stream does everything. cudarc's events cannot be waited for inside a capture.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream().unwrap();
        let (mut x, mut y) =
            (stream.alloc_zeros::<i32>(LONG).unwrap(), stream.alloc_zeros::<i64>(1).unwrap());

        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        let input = View::from_cudarc(&device, &stream, &x, &[1, LONG]).unwrap();
        let output = View::from_cudarc_mut(&device, &stream, &mut y, &[1]).unwrap();
        kernel.call().input("x", &input).output("y", &output).scalar("scale", 2).run().unwrap();
        drop((input, output));
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = stream.end_capture(flags).unwrap().unwrap();

        for value in 1..=2 {
            stream.memcpy_htod(&vec![value; LONG], &mut x).unwrap();
            graph.launch().unwrap();
            assert_eq!(stream.clone_dtoh(&y).unwrap(), [2 * i64::from(value) * LONG as i64]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn cust_buffers_and_streams_serve() {
    alone_on_gpu(|device| {
        let _context = cust::quick_init().unwrap();
        let theirs = Arc::new(cust::stream::Stream::new(StreamFlags::DEFAULT, None).unwrap());
        let (kernel, stream) = (cold_kernel(&device), Stream::from_cust(&device, &theirs).unwrap());
        let x = DeviceBuffer::from_slice(&[1i32, 2, 3, 4, 5, 6]).unwrap();
        let mut y = DeviceBuffer::from_slice(&[0i64; 3]).unwrap();

        let input = View::from_cust(&device, &x, I32, &[2, 3]).unwrap().transpose(0, 1).unwrap();
        let output = View::from_cust_mut(&device, &mut y, I64, &[3]).unwrap();
        kernel
            .call()
            .input("x", &input)
            .output("y", &output)
            .scalar("scale", 1)
            .stream(&stream)
            .run()
            .unwrap();
        drop(output);
        theirs.synchronize().unwrap();
        assert_eq!(y.as_host_vec().unwrap(), [5, 7, 9]);

        assert!(matches!(
            View::from_cust(&device, &x, I64, &[4]),
            Err(Error::Argument(ArgumentError::Layout(_)))
        ));
        let elsewhere = View::from_cust(&Device::simulator(), &x, I32, &[6]).err();
        assert!(matches!(elsewhere, Some(Error::Argument(ArgumentError::OtherDevice { .. }))));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn the_threads_context_is_left_as_it_was_found() {
    let use_the_gpu = || {
        let before = result::ctx::get_current().unwrap();
        let kernel = run_once(&Device::cuda(0).unwrap(), "guest", &Options::new());
        kernel.tune(&[("rows", 2..=2), ("columns", 3..=3)], &Tuner::new().budget(Duration::ZERO)).unwrap();
        assert_eq!(result::ctx::get_current().unwrap(), before);
        drop(kernel);
        assert_eq!(result::ctx::get_current().unwrap(), before);
        before
    };
    alone_on_gpu(|_device| {
        assert_eq!(use_the_gpu(), None);
        let foreign = CudaContext::new_non_primary(0, 0).unwrap();
        foreign.bind_to_thread().unwrap();
        assert_eq!(use_the_gpu(), Some(foreign.cu_ctx()));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_stream_made_while_a_slice_is_borrowed_waits_for_the_calls() {
    alone_on_gpu(|device| {
        let (kernel, context) = (cold_kernel(&device), CudaContext::new(0).unwrap());
        let only = context.default_stream();
        let (x, mut y) = (only.clone_htod(&vec![1i32; LONG]).unwrap(), only.alloc_zeros::<i64>(1).unwrap());
        let input = View::from_cudarc(&device, &only, &x, &[1, LONG]).unwrap();
        let output = View::from_cudarc_mut(&device, &only, &mut y, &[1]).unwrap();
        let later = context.new_stream().unwrap();
        for scale in 1..=1000 {
            kernel.call().input("x", &input).output("y", &output).scalar("scale", scale).run().unwrap();
        }
        drop((input, output));
        assert_eq!(later.clone_dtoh(&y).unwrap(), [1000 * LONG as i64]);
    });
}
