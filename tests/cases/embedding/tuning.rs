//! The tuner on a real clock.

use std::time::Duration;

use warpfold::internals::{compiled_count, decisions};
use warpfold::{BF16, Kernel, Options, Program, Tensor, Tuner, ops};

use super::process::alone_on_gpu;
use super::{LONG, cold_kernel, filled};

fn brief() -> Tuner<'static> {
    Tuner::new().budget(Duration::from_secs(1))
}

#[test]
#[ignore = "needs a GPU"]
fn an_in_place_kernel_tunes_once_and_leaves_its_buffer_alone() {
    const SHAPE: [usize; 2] = [512, 4096];
    alone_on_gpu(|device| {
        let program = Program::build("rms_norm", |k| {
            let (rows, columns) = (k.axis("rows").exactly(SHAPE[0]), k.axis("columns").exactly(SHAPE[1]));
            let x = k.inout("x", BF16, [rows, columns]);
            x.write(ops::rms_norm(x.read(), 3.0, columns, 1e-6));
        })
        .unwrap();
        let values: Vec<f64> = (0..SHAPE[0] * SHAPE[1]).map(|index| (index % 251) as f64 - 100.0).collect();
        let x = Tensor::from_f64(&device, BF16, &SHAPE, &values).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let compile =
            |options: Options| device.compile_with(&program, &options.cache_folder(folder.path())).unwrap();
        let tune = |kernel: &Kernel| kernel.call().inout("x", &x).tune(&brief()).unwrap();

        let first = compile(Options::new());
        let report = tune(&first);
        println!("{report}");
        assert!(report.trials.iter().all(|trial| trial.outcome.is_ok()));
        assert!(report.best_time.unwrap() <= report.heuristic_time.unwrap());
        assert_eq!(x.to_f64().unwrap(), values);

        let second = compile(Options::new());
        let recalled = tune(&second);
        assert_eq!(
            (recalled.cached, &recalled.schedules, compiled_count(&second)),
            (true, &report.schedules, 0)
        );

        let from_file = compile(Options::new().tuning(&first.tuning().to_string().parse().unwrap()));
        let call = from_file.call().inout("x", &x);
        assert_eq!(decisions(&call).unwrap()[0].schedule.to_string(), report.schedules[0]);
        let reference = call.reference().unwrap();
        call.run().unwrap();
        reference.check_sample("x", &x, 20_000).unwrap();
        assert_eq!(reference.unconstrained("x").unwrap(), 0);
        assert_eq!(compiled_count(&from_file), 0);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_plan_of_two_launches_tunes() {
    alone_on_gpu(|device| {
        let (kernel, x) = (cold_kernel(&device), filled(&device, [2, LONG], 3));
        let call = kernel.call().input("x", &x).scalar("scale", 5);
        let report = call.tune(&brief()).unwrap();
        println!("{report}");
        assert!(report.trials.iter().all(|trial| trial.outcome.is_ok()));
        assert_eq!(call.run().unwrap()["y"].to_vec::<i64>().unwrap(), [15 * LONG as i64; 2]);
    });
}
