//! What a call costs, and what it keeps alive.

use std::sync::atomic::Ordering::SeqCst;

use super::rigged::{Fate, rigged};
use super::{counting, in_place, weighted_sum};
use crate::{
    ArgumentError, CapturedGraph, Device, Error, F32, Kernel, Program, Stream, Tensor, U8, Val, View,
};

#[test]
fn many_threads_compile_a_cold_variant_once() {
    let (device, rig) = rigged(&[]);
    let kernel = device.compile(&weighted_sum()).unwrap();
    let (x, w) = (counting(&device, &[2, 3]), counting(&device, &[3]));
    let start = std::sync::Barrier::new(16);
    std::thread::scope(|scope| {
        for scale in 0..16i16 {
            let (kernel, x, w, start) = (kernel.clone(), &x, &w, &start);
            scope.spawn(move || {
                start.wait();
                let outputs = kernel.call().input("x", x).input("w", w).scalar("scale", scale).run().unwrap();
                assert_eq!(
                    outputs["y"].to_vec::<f32>().unwrap(),
                    [5.0, 14.0].map(|sum| sum * f32::from(scale))
                );
            });
        }
    });
    assert_eq!(rig.assembled.load(SeqCst), 1);
}

#[test]
#[allow(unsafe_code)]
fn a_warm_call_allocates_nothing_even_to_borrow_a_view() {
    let (device, rig) = rigged(&[]);
    rig.idle.store(true, SeqCst);
    let (kernel, stream) = (device.compile(&weighted_sum()).unwrap(), device.stream().unwrap());
    let (x, w, y) = (counting(&device, &[64, 8]), counting(&device, &[64]), counting(&device, &[8]));
    let call = || {
        // SAFETY: `x` outlives the view.
        let x = unsafe { View::from_raw_parts(&device, x.address(), F32, &[8, 64], &[1, 8]) }.unwrap();
        let call = kernel.call().input("x", &x).input("w", &w).output("y", &y).scalar("scale", 0.5);
        assert_eq!(call.stream(&stream).run().unwrap().launches(), 1);
    };
    call();
    assert_eq!(allocation_counter::measure(call).count_total, 0);
}

#[test]
fn no_call_waits_for_the_compile_of_another_variant() {
    let (device, rig) = rigged(&[Fate::Works, Fate::Stalls]);
    let kernel = device.compile(&weighted_sum()).unwrap();
    let sum_of_squares = |columns: usize| {
        let (x, w) = (counting(&device, &[1, columns]), counting(&device, &[columns]));
        kernel.call().input("x", &x).input("w", &w).scalar("scale", 1).run().unwrap()["y"].to_f64().unwrap()
            [0]
    };
    sum_of_squares(3);
    std::thread::scope(|scope| {
        let stalled = scope.spawn(|| sum_of_squares(100));
        rig.gate.0.wait();
        let meanwhile = [sum_of_squares(3), sum_of_squares(20)];
        rig.gate.0.wait();
        assert_eq!((meanwhile, stalled.join().unwrap()), ([5.0, 2470.0], 328_350.0));
    });
}

#[test]
fn a_call_may_have_more_arguments_than_are_kept_inline() {
    let names: Vec<[String; 2]> = (0..20).map(|term| [format!("x{term}"), format!("s{term}")]).collect();
    let program = Program::build("many", |k| {
        let n = k.axis("n");
        let terms = names.iter().map(|[x, s]| k.input(x, F32, [n]) * k.scalar(s, F32));
        k.output("y", F32, [], terms.reduce(|sum: Val, term| sum + term).unwrap().sum(n));
    });
    let device = Device::simulator();
    let (kernel, x) = (device.compile(&program.unwrap()).unwrap(), counting(&device, &[3]));
    let call = names
        .iter()
        .zip(1..)
        .fold(kernel.call(), |call, ([name, s], scale)| call.input(name, &x).scalar(s, scale));
    assert_eq!(call.run().unwrap()["y"].to_f64().unwrap(), [630.0]);
}

#[test]
fn handles_cross_threads_and_drop_in_any_order() {
    fn shared<T: Send + Sync + 'static>(handle: T) -> Box<dyn Send + Sync> {
        Box::new(handle)
    }
    let _ = (shared::<Error>, shared::<Program>);
    for order in 0..120 {
        let (device, rig) = rigged(&[]);
        rig.idle.store(true, SeqCst);
        let (kernel, stream, x) =
            (device.compile(&in_place(1.0)).unwrap(), device.stream().unwrap(), counting(&device, &[4, 128]));
        let graph = stream.capture(|| kernel.call().inout("x", &x).stream(&stream).run().map(drop)).unwrap();
        // The device keeps this op's kernel, which must not keep the device.
        x.sum(0).unwrap();
        let mut handles = vec![
            shared::<Device>(device),
            shared::<Kernel>(kernel),
            shared::<Stream>(stream),
            shared::<Tensor>(x),
            shared::<CapturedGraph>(graph),
        ];
        let mut digits = order;
        for left in (1..=handles.len()).rev() {
            drop(handles.remove(digits % left));
            digits /= left;
        }
        assert_eq!((rig.allocations.load(SeqCst), std::sync::Arc::strong_count(&rig)), (0, 1));
    }
}

#[test]
fn a_failed_compile_is_tried_again_by_the_next_call() {
    let (device, _) = rigged(&[Fate::FailsToLoad]);
    let (kernel, x, w) =
        (device.compile(&weighted_sum()).unwrap(), counting(&device, &[2, 3]), counting(&device, &[3]));
    let call = kernel.call().input("x", &x).input("w", &w).scalar("scale", 1);
    assert!(matches!(call.run(), Err(Error::Device(_))));
    assert_eq!(call.run().unwrap()["y"].to_vec::<f32>().unwrap(), [5.0, 14.0]);
}

#[test]
fn no_call_in_a_prepared_range_compiles() {
    let (device, rig) = rigged(&[]);
    rig.idle.store(true, SeqCst);
    let kernel = device.compile(&weighted_sum()).unwrap();
    kernel.prepare(&[("rows", 1..=3000), ("columns", 64..=64)]).unwrap();
    let (prepared, x, w) =
        (rig.assembled.load(SeqCst), counting(&device, &[3000, 64]), counting(&device, &[64]));
    for rows in 1..=3000 {
        kernel
            .call()
            .input("x", &x.slice(0, ..rows).unwrap())
            .input("w", &w)
            .scalar("scale", 1)
            .run()
            .unwrap();
    }
    assert_eq!(rig.assembled.load(SeqCst), prepared);
    assert!(matches!(kernel.prepare(&[("row", 1..=2)]), Err(Error::Argument(ArgumentError::Unknown { .. }))));
}

#[test]
fn scratch_is_the_callers_or_is_given_back() {
    let program = Program::build("total", |k| {
        let n = k.axis("n");
        k.output("y", F32, [], k.input("x", F32, [n]).sum(n));
    });
    let (device, rig) = rigged(&[]);
    rig.idle.store(true, SeqCst);
    let kernel = device.compile(&program.unwrap()).unwrap();
    let (x, y) = (Tensor::uninitialized(&device, F32, &[1 << 23]).unwrap(), counting(&device, &[]));
    let call = kernel.call().input("x", &x).output("y", &y);
    assert_eq!(call.run().unwrap().launches(), 2);
    assert_eq!(rig.allocations.load(SeqCst), 2);

    let needed = call.scratch_bytes().unwrap();
    let memory = Tensor::uninitialized(&device, U8, &[needed + 16]).unwrap();
    for unfit in [memory.slice(0, ..needed - 1), memory.slice(0, 1..), memory.reverse(0)] {
        let unfit = unfit.unwrap();
        let error = call.clone().scratch(&unfit).run().unwrap_err();
        assert!(matches!(error, Error::Argument(ArgumentError::Scratch { .. })), "{error}");
    }
    let call = call.scratch(&memory);
    assert_eq!(allocation_counter::measure(|| drop(call.run().unwrap())).count_total, 0);
}

#[test]
fn a_graph_keeps_its_tensors() {
    let (device, rig) = rigged(&[]);
    let (kernel, stream) = (device.compile(&weighted_sum()).unwrap(), device.stream().unwrap());
    let (x, w) = (counting(&device, &[2, 3]), counting(&device, &[3]));
    let call =
        || kernel.call().input("x", &x).input("w", &w).scalar("scale", 1).stream(&stream).run().map(drop);
    assert!(stream.capture(|| call().and(Err(Error::Limit("given up".into())))).is_err());
    assert_eq!(rig.allocations.load(SeqCst), 2);

    let graph = stream.capture(call).unwrap();
    drop((device, kernel, x, w));
    graph.replay(&stream).unwrap();
    assert_eq!(rig.allocations.load(SeqCst), 3);
    drop(graph);
    assert_eq!(rig.allocations.load(SeqCst), 0);
}

#[test]
fn a_call_that_names_no_stream_goes_to_its_threads_capture() {
    use warpfold_runtime::backend::StreamHandle;
    let (device, rig) = rigged(&[]);
    let (stream, x) = (crate::Stream::wrap(&device, StreamHandle(7), None), counting(&device, &[4]));
    let elsewhere = || std::thread::scope(|scope| scope.spawn(|| x.sum(0).map(drop)).join().unwrap());
    stream.capture(|| x.sum(0).and_then(|_| elsewhere())).unwrap();
    x.sum(0).unwrap();
    assert_eq!(*rig.launched_on.lock().unwrap(), [7, 0, 0].map(StreamHandle));
}

#[test]
fn a_tensor_is_freed_only_after_the_streams_that_used_it() {
    use warpfold_runtime::backend::StreamHandle;
    let (device, rig) = rigged(&[]);
    let (kernel, x) = (device.compile(&in_place(1.0)).unwrap(), counting(&device, &[4, 128]));
    let streams = [7, 8].map(|handle| crate::Stream::wrap(&device, StreamHandle(handle), None));
    for stream in streams.iter().cycle().take(4) {
        kernel.call().inout("x", &x).stream(stream).run().unwrap();
    }
    assert_eq!(*rig.waits.lock().unwrap(), []);
    drop(x);
    assert_eq!(*rig.waits.lock().unwrap(), [7, 8].map(|handle| Some(StreamHandle(handle))));
}
