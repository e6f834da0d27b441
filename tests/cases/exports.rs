//! Programs that were compiled ahead of time.

use warpfold::{Device, Error, Export, ExportError, F32, Program, Scenario, Target, Tensor, ops};

use crate::harness::device;

/// Format version 1, of [`softmax`] for an H100. Every release must open it.
const SAMPLE: &[u8] = include_bytes!("../samples/softmax-1.warpfold");

fn softmax() -> Program {
    Program::build("softmax", |k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns").exactly(4));
        k.output("y", F32, [rows, columns], ops::softmax(k.input("x", F32, [rows, columns]), columns));
    })
    .unwrap()
}

fn refusal(outcome: Result<impl std::fmt::Debug, Error>) -> ExportError {
    match outcome {
        Err(Error::Export(error)) => error,
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_sample_of_version_1_opens() {
    let export = Export::from_bytes(SAMPLE).unwrap();
    assert_eq!((export.name(), Vec::from_iter(export.targets())), ("softmax", vec![Target::default()]));
}

#[test]
#[ignore = "needs a GPU"]
fn the_sample_of_version_1_runs() {
    let device = device();
    let x = Tensor::from_slice(&device, &[4, 2], &[0.0f32, 7.0, 0.0, 7.0, 0.0, 7.0, 0.0, 7.0]).unwrap();
    match device.load(&Export::from_bytes(SAMPLE).unwrap()) {
        Ok(kernel) => {
            let outputs = kernel.call().input("x", &x.transpose(0, 1).unwrap()).run().unwrap();
            assert_eq!(outputs["y"].to_vec::<f32>().unwrap(), [0.25; 8]);
        }
        Err(error) => assert_ne!(device.target(), Target::default(), "{error}"),
    }
}

#[test]
fn a_cut_or_changed_file_is_refused() {
    let bytes = softmax().export(&[Scenario::new().length("rows", 1..=1)]).unwrap();
    assert!(matches!(
        refusal(Export::from_bytes(b"#!/bin/sh\necho something else\n")),
        ExportError::NotAnExport
    ));
    for at in (0..bytes.len()).step_by(37) {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        refusal(Export::from_bytes(&changed));
        refusal(Export::from_bytes(&bytes[..at]));
    }
    assert!(matches!(refusal(Export::from_bytes(&bytes[..bytes.len() - 1])), ExportError::Damaged));
}

#[test]
fn another_device_is_refused() {
    let outcome = Device::simulator().load(&Export::from_bytes(SAMPLE).unwrap());
    assert!(matches!(refusal(outcome), ExportError::OtherGpu { .. }));
}
