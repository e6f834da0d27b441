//! Capture and replay.

use std::time::Duration;

use warpfold::{I64, Tensor, Tuner, U8};

use super::process::alone_on_gpu;
use super::{LONG, cold_kernel, filled};

#[test]
#[ignore = "needs a GPU"]
fn a_replay_reads_new_data_after_other_calls_and_on_any_stream() {
    alone_on_gpu(|device| {
        let (kernel, streams) = (cold_kernel(&device), [(); 2].map(|()| device.stream().unwrap()));
        let (x, y) = (filled(&device, [1, LONG], 0), Tensor::zeros(&device, I64, &[1]).unwrap());
        let larger = filled(&device, [3, 2 * LONG], 7);
        let call = kernel.call().input("x", &x).output("y", &y).scalar("scale", 3).stream(&streams[0]);
        assert!(call.run().unwrap().launches() > 1);
        streams[0].synchronize().unwrap();

        let scratch = Tensor::uninitialized(&device, U8, &[call.scratch_bytes().unwrap()]).unwrap();
        for call in [call.clone(), call.scratch(&scratch)] {
            let graph = streams[0].capture(|| call.run().and_then(|_| call.run()).map(drop)).unwrap();
            for (value, stream) in (1..).zip(&streams) {
                x.write(&vec![value; LONG]).unwrap();
                let beside = kernel.call().input("x", &larger).scalar("scale", 1).run().unwrap();
                graph.replay(stream).unwrap();
                stream.synchronize().unwrap();
                assert_eq!(y.to_vec::<i64>().unwrap(), [3 * i64::from(value) * LONG as i64]);
                assert_eq!(beside["y"].to_vec::<i64>().unwrap(), [14 * LONG as i64; 3]);
            }
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_first_call_in_a_capture_compiles_and_runs_only_at_the_replay() {
    alone_on_gpu(|device| {
        let stream = device.stream().unwrap();
        let y = Tensor::zeros(&device, I64, &[1]).unwrap();
        let mut allocated = None;
        let graph = stream.capture(|| {
            // Only the graph keeps these.
            let (kernel, x) = (cold_kernel(&device), filled(&device, [1, LONG], 2));
            let call = kernel.call().input("x", &x).scalar("scale", 5).stream(&stream);
            allocated = Some(call.run()?);
            call.output("y", &y).run().map(drop)
        });
        assert_eq!(y.to_vec::<i64>().unwrap(), [0]);
        graph.unwrap().replay(&stream).unwrap();
        stream.synchronize().unwrap();
        for result in [&y, &allocated.unwrap()["y"]] {
            assert_eq!(result.to_vec::<i64>().unwrap(), [10 * LONG as i64]);
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn tuning_in_a_capture_leaves_it_whole() {
    alone_on_gpu(|device| {
        let (kernel, stream) = (cold_kernel(&device), device.stream().unwrap());
        let (x, y) = (filled(&device, [64, 1000], 1), Tensor::zeros(&device, I64, &[64]).unwrap());
        let call = kernel.call().input("x", &x).output("y", &y).scalar("scale", 2).stream(&stream);
        let tuner = Tuner::new().budget(Duration::from_millis(300));
        let graph =
            stream.capture(|| call.run().and_then(|_| call.tune(&tuner)).and_then(|_| call.run()).map(drop));
        graph.unwrap().replay(&stream).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(y.to_vec::<i64>().unwrap(), [2000; 64]);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_ruined_capture_is_an_error_and_frees_the_stream() {
    alone_on_gpu(|device| {
        let (kernel, stream, x) =
            (cold_kernel(&device), device.stream().unwrap(), filled(&device, [2, 50], 1));
        let error = stream.capture(|| stream.synchronize()).unwrap_err();
        assert!(error.to_string().contains("CAPTURE"), "{error}");

        let outputs = kernel.call().input("x", &x).scalar("scale", 1).stream(&stream).run().unwrap();
        stream.synchronize().unwrap();
        assert_eq!(outputs["y"].to_vec::<i64>().unwrap(), [50, 50]);
    });
}
