//! One kernel on many streams and threads at once.

use std::ops::Range;
use std::thread;

use warpfold::internals::{compiled_count, free_bytes, pool_usage};
use warpfold::{F32, I64, Program, Tensor, ops};

use super::process::alone_on_gpu;
use super::{LONG, cold_kernel, filled};

#[test]
#[ignore = "needs a GPU"]
fn a_split_softmax_alternates_on_two_streams() {
    const COLUMNS: usize = 1 << 22;
    alone_on_gpu(|device| {
        let program = Program::build("softmax", |k| {
            let n = k.axis("n");
            k.output("y", F32, [n], ops::softmax(k.input("x", F32, [n]), n));
        });
        let kernel = device.compile(&program.unwrap()).unwrap();
        // With the other stream's partial results, a row would be off by a factor of e^20.
        let lanes = [0.0f32, 20.0].map(|level| {
            (
                device.stream().unwrap(),
                Tensor::from_slice(&device, &[COLUMNS], &vec![level; COLUMNS]).unwrap(),
            )
        });
        let rows = Tensor::zeros(&device, F32, &[32, COLUMNS]).unwrap();
        for (row, (stream, x)) in (0..32).zip(lanes.iter().cycle()) {
            let y = rows.select(0, row).unwrap();
            assert!(kernel.call().input("x", x).output("y", &y).stream(stream).run().unwrap().launches() > 1);
        }
        device.synchronize().unwrap();
        let sums = rows.sum(1).unwrap().to_f64().unwrap();
        assert!(sums.iter().all(|sum| (sum - 1.0).abs() < 1e-4), "{sums:?}");
    });
}

#[test]
#[ignore = "needs a GPU"]
fn an_allocated_output_is_not_reused_while_another_stream_reads_it() {
    alone_on_gpu(|device| {
        let copy = Program::build("copy", |k| {
            let (rows, columns) = (k.axis("rows"), k.axis("columns"));
            k.output("y", warpfold::I32, [rows, columns], k.input("x", warpfold::I32, [rows, columns]));
        });
        let (copy, sum) = (device.compile(&copy.unwrap()).unwrap(), cold_kernel(&device));
        let (writer, reader) = (device.stream().unwrap(), device.stream().unwrap());
        let (inputs, ballast) =
            ([1, 2].map(|value| filled(&device, [1, LONG], value)), filled(&device, [16, LONG], 0));
        let totals = Tensor::zeros(&device, I64, &[20]).unwrap();
        for (round, x) in (0..20).zip(inputs.iter().cycle()) {
            let copied = copy.call().input("x", x).stream(&writer).run().unwrap();
            writer.synchronize().unwrap();
            // The reader is still busy with this when the copy is dropped and the next one is made.
            sum.call().input("x", &ballast).scalar("scale", 1).stream(&reader).run().unwrap();
            let total = totals.slice(0, round..round + 1).unwrap();
            sum.call()
                .input("x", &copied["y"])
                .output("y", &total)
                .scalar("scale", 1)
                .stream(&reader)
                .run()
                .unwrap();
        }
        reader.synchronize().unwrap();
        assert_eq!(totals.to_vec::<i64>().unwrap(), [LONG as i64, 2 * LONG as i64].repeat(10));
    });
}

#[test]
#[ignore = "needs a GPU"]
fn sixteen_threads_make_100_000_calls_in_flat_memory() {
    const THREADS: usize = 16;
    const CALLS: usize = 100_000 / THREADS;
    const WARM_UP: usize = 250;
    // Sizes vary, and one call in ten needs scratch memory.
    let columns_of = |call: usize| if call.is_multiple_of(10) { LONG } else { 1 + call % 50 * 8 };
    let scale_of = |thread: usize, call: usize| (1 + thread * CALLS + call) as i64;

    alone_on_gpu(|device| {
        let (kernel, x) = (cold_kernel(&device), filled(&device, [1, LONG], 1));
        let results = Tensor::zeros(&device, I64, &[THREADS, CALLS]).unwrap();
        let streams = [(); THREADS].map(|()| device.stream().unwrap());
        let work = |thread: usize, calls: Range<usize>| {
            let own = results.select(0, thread).unwrap();
            for call in calls {
                let (x, y) = (x.slice(1, ..columns_of(call)).unwrap(), own.slice(0, call..=call).unwrap());
                let queued =
                    kernel.call().input("x", &x).output("y", &y).scalar("scale", scale_of(thread, call));
                queued.stream(&streams[thread]).run().unwrap();
            }
            streams[thread].synchronize().unwrap();
        };
        let held_after = |calls: Range<usize>| {
            thread::scope(|scope| {
                for thread in 0..THREADS {
                    let (work, calls) = (&work, calls.clone());
                    scope.spawn(move || work(thread, calls));
                }
            });
            // Other processes move this figure, so it is only shown.
            println!("{:?} bytes are free after {calls:?}", free_bytes(&device).unwrap());
            (pool_usage(&device).unwrap().unwrap(), compiled_count(&kernel))
        };

        let warm = held_after(0..WARM_UP);
        assert!(warm.0.reserved > 0 && warm.0.in_use == 0, "{warm:?}");
        assert_eq!(held_after(WARM_UP..CALLS), warm);
        for (position, found) in results.to_vec::<i64>().unwrap().into_iter().enumerate() {
            let (thread, call) = (position / CALLS, position % CALLS);
            assert_eq!(
                found,
                scale_of(thread, call) * columns_of(call) as i64,
                "call {call} of thread {thread}"
            );
        }
    });
}
