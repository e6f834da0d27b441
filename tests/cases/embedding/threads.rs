//! Threads that share a stream.

use std::thread;

use warpfold::{I32, I64, Options, Tensor, U8, internals};

use super::scaled_sum;
use crate::harness::{device, on_gpu};

#[test]
fn threads_on_one_stream_can_share_scratch_memory() {
    const THREADS: usize = 4;
    const COLUMNS: usize = 512;
    let (device, calls) = (device(), if on_gpu() { 2000 } else { 100 });
    let kernel = device.compile_with(&scaled_sum("shared"), &Options::new().no_cache()).unwrap();
    let split = "a1=32x1x2:resident/1 a0=1x1x1:grid split".parse().unwrap();
    let kernel = internals::with_schedules(&kernel, &[Some(split)]).unwrap();
    let x = Tensor::from_f64(&device, I32, &[1, COLUMNS], &[1.0; COLUMNS]).unwrap();
    // Every other place is aligned, so all the calls take one variant.
    let results = Tensor::zeros(&device, I64, &[2 * THREADS * calls]).unwrap();
    let bytes = kernel.call().input("x", &x).scalar("scale", 1).scratch_bytes().unwrap();
    let (scratch, stream) = (Tensor::uninitialized(&device, U8, &[bytes]).unwrap(), device.stream().unwrap());

    let work = |first: usize| {
        for number in first..first + calls {
            let y = results.slice(0, 2 * number..=2 * number).unwrap();
            let call = kernel.call().input("x", &x).output("y", &y).scalar("scale", number as i64);
            assert_eq!(call.scratch(&scratch).stream(&stream).run().unwrap().launches(), 2);
        }
    };
    thread::scope(|scope| (0..THREADS).for_each(|thread| drop(scope.spawn(move || work(thread * calls)))));
    stream.synchronize().unwrap();

    let found = results.to_vec::<i64>().unwrap();
    assert_eq!(
        (0..)
            .zip(found.into_iter().step_by(2))
            .filter(|&(number, total)| total != number * COLUMNS as i64)
            .count(),
        0
    );
}
