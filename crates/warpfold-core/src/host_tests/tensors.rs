//! Host data, views, printing and the everyday ops.

use warpfold_runtime::backend::StreamHandle;

use super::counting;
use super::rigged::rigged;
use crate::tensor::Loan;
use crate::{BF16, Device, Error, F8E4M3, F32, I8, Tensor, U8, View, bf16};

#[test]
fn host_data_round_trips() {
    let device = Device::simulator();
    let halves = [bf16::from_f32(1.5), bf16::NEG_INFINITY];
    assert_eq!(Tensor::from_slice(&device, &[2], &halves).unwrap().to_vec::<bf16>().unwrap(), halves);
    assert_eq!(Tensor::from_slice(&device, &[2], &[true, false]).unwrap().to_bytes().unwrap(), [1, 0]);
    let fp8 = Tensor::from_f64(&device, F8E4M3, &[2], &[1.0, 1e4]).unwrap();
    assert_eq!(fp8.to_f64().unwrap(), [1.0, 448.0]);
    assert_eq!(fp8.reinterpret(U8).unwrap().to_vec::<u8>().unwrap(), [0x38, 0x7e]);
    let bytes = Tensor::from_f64(&device, U8, &[4], &[-1.0, 2.9, 300.0, f64::NAN]).unwrap();
    assert_eq!(bytes.to_vec::<u8>().unwrap(), [0, 2, 255, 0]);
    assert!(Tensor::zeros(&device, F32, &[0, 5]).unwrap().to_vec::<f32>().unwrap().is_empty());
}

#[test]
fn bad_host_data_is_refused() {
    let device = Device::simulator();
    let short = Tensor::from_slice(&device, &[2, 3], &[0; 5]).unwrap_err();
    assert_eq!(short.to_string(), "the shape [2, 3] has 6 elements, but 5 were given");
    let x = counting(&device, &[2, 3]);
    assert!(x.to_vec::<i32>().is_err() && x.step(1, 2).unwrap().reinterpret(BF16).is_err());
    assert!(x.transpose(0, 1).unwrap().write(&[0f32; 6]).is_err());
    assert!(matches!(x.expand(&[1 << 45, 2, 3]).unwrap().to_bytes(), Err(Error::Limit(_))));
}

#[test]
fn a_view_stays_inside_its_buffer() {
    let x = counting(&Device::simulator(), &[6]);
    assert_eq!(x.as_strided(&[2, 2], &[-3, 2], 3).unwrap().to_vec::<f32>().unwrap(), [3.0, 5.0, 0.0, 2.0]);
    for (strides, offset) in [([-3, 2], 2), ([3, 2], 1), ([0, 0], 6), ([0, 0], usize::MAX)] {
        assert!(
            x.as_strided(&[2, 2], &strides, offset).unwrap_err().to_string().contains("runs past its buffer")
        );
    }
}

#[test]
fn a_sparse_view_is_fetched_in_pieces() {
    let corners = counting(&Device::simulator(), &[3, 100_000]).step(1, 99_999).unwrap().reverse(0).unwrap();
    assert_eq!(corners.to_f64().unwrap(), [200_000.0, 299_999.0, 100_000.0, 199_999.0, 0.0, 99_999.0]);
}

#[test]
fn a_large_tensor_prints_its_corners() {
    let x = counting(&Device::simulator(), &[2, 500]);
    let expected =
        "f32[2, 500]\n[[  0,   1,   2, ..., 497, 498, 499],\n [500, 501, 502, ..., 997, 998, 999]]";
    assert_eq!(format!("{x:.0}"), expected);
    assert_eq!(x.select(0, 1).unwrap().select(0, 2).unwrap().to_string(), "f32[]\n502.0");
}

#[test]
fn the_everyday_ops_match_plain_arithmetic() {
    let device = Device::simulator();
    let x = Tensor::from_slice(&device, &[2, 2], &[3.0f32, 4.0, 1.0, -1.0]).unwrap();
    let (weight, labels) = (x.select(0, 0).unwrap(), Tensor::from_slice(&device, &[2], &[0i64, 1]).unwrap());
    let normalisers = [(3f64.exp() + 4f64.exp()).ln(), (1f64.exp() + (-1f64).exp()).ln()];
    let logs = [3.0 - normalisers[0], 4.0 - normalisers[0], 1.0 - normalisers[1], -1.0 - normalisers[1]];
    let (values, scale) = x.quantize(F8E4M3).unwrap();
    let cases = [
        (x.sum(0), vec![4.0, 3.0]),
        (x.mean(1), vec![3.5, 0.0]),
        (x.max(1), vec![4.0, 1.0]),
        (x.min(0), vec![1.0, -1.0]),
        (x.argmax(1), vec![1.0, 0.0]),
        (x.argmin(1), vec![0.0, 1.0]),
        (x.logsumexp(1), normalisers.into()),
        (x.softmax(1), logs.map(f64::exp).into()),
        (x.log_softmax(1), logs.into()),
        (x.rms_norm(&weight, 0.0), vec![9.0 / 12.5f64.sqrt(), 16.0 / 12.5f64.sqrt(), 3.0, -4.0]),
        (x.layer_norm(&weight, &weight, 0.0), vec![0.0, 8.0, 6.0, 0.0]),
        (x.cross_entropy(&labels), vec![-logs[0], -logs[3]]),
        (values.slice(0, 1..), vec![448.0, -448.0]),
        (Ok(scale), vec![4.0 / 448.0, 1.0 / 448.0]),
        (labels.mean(0), vec![0.5]),
    ];
    for (found, expected) in cases {
        approx::assert_abs_diff_eq!(found.unwrap().to_f64().unwrap()[..], expected[..], epsilon = 1e-5);
    }
    assert!(x.sum(2).is_err());
}

#[test]
fn extremes_keep_a_narrow_dtype() {
    let device = Device::simulator();
    let flags = Tensor::from_slice(&device, &[3, 2], &[true, true, true, false, false, false]).unwrap();
    assert_eq!(flags.max(1).unwrap().to_vec::<bool>().unwrap(), [true, true, false]);
    assert_eq!(flags.min(1).unwrap().to_vec::<bool>().unwrap(), [true, false, false]);
    let empty = Tensor::zeros(&device, I8, &[0]).unwrap();
    assert_eq!(empty.max(0).unwrap().to_vec::<i8>().unwrap(), [i8::MIN]);
    assert_eq!(empty.min(0).unwrap().to_vec::<i8>().unwrap(), [i8::MAX]);
}

#[test]
fn an_everyday_op_on_a_borrowed_stream_is_ordered_with_the_default_one() {
    let (device, rig) = rigged(&[]);
    let (x, stream) = (counting(&device, &[3]), Some(StreamHandle(8)));
    let _kept = x.sum(0).unwrap();
    assert_eq!(*rig.waits.lock().unwrap(), []);

    let loan = Loan { device: &device, writable: false, stream, _guard: None };
    assert_eq!(View::of_whole_loan(x.region().clone(), loan).sum(0).unwrap().to_f64().unwrap(), [3.0]);
    assert_eq!(*rig.waits.lock().unwrap(), [Some(StreamHandle::DEFAULT), stream]);
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_of_any_layout_round_trip() {
    let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    let tensor = Tensor::from_ndarray(&Device::simulator(), &array.t()).unwrap();
    assert_eq!(tensor.transpose(0, 1).unwrap().to_ndarray::<i32>().unwrap(), array.into_dyn());
}
