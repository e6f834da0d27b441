//! A tuning file that release a062cc8 wrote for the whole suite, with its own default schedules.

use warpfold::{Device, Options, TuningFile, internals};
use warpfold_bench::{Declared, suite};

#[test]
fn version_1_lines_steer_every_case_to_a_sound_schedule() {
    let (device, file) = (Device::simulator(), TuningFile::load("tests/suite-version-1.tuning").unwrap());
    for (case, _) in suite::standard() {
        let tensors = case.blank(&device).unwrap();
        for declared in Declared::ALL {
            let [(plain, _), (steered, text)] =
                [Options::new(), Options::new().tuning(&file)].map(|options| {
                    let kernel = device.compile_with(&case.program(declared), &options).unwrap();
                    let call = tensors.call(&kernel);
                    let (compiler, decisions) =
                        (internals::compiler(&kernel), internals::decisions(&call).unwrap());
                    let choices: Vec<_> = decisions.iter().map(|it| Some(it.schedule)).collect();
                    let demands =
                        compiler.demands(&internals::values(&call).unwrap()).unwrap()(&choices).unwrap();
                    (
                        demands.iter().map(|it| it.estimate(compiler.rates()).microseconds).sum::<f64>(),
                        call.explain().unwrap(),
                    )
                });
            // The model is least sure of calls that take a few microseconds.
            assert!(
                text.contains("it was tuned") && steered < 1.25 * plain + 3.0,
                "{case} {declared}: {steered} us for {plain}\n{text}"
            );
        }
    }
}
