//! Pairs of 4-bit elements, their scales, and narrow bitcasts.

use warpfold::{
    BF16, DType, Error, F4E2M1X2, F8E4M3, F8E5M2, F8E8M0, F16, F32, I4X2, I8, I16, I32, Program, Tensor,
    U4X2, U8, U16, bf16, f16, ops,
};

use crate::harness::{Case, Data, Layout, check_all, device};

const E2M1: [f64; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];

/// The nearest code by a plain search of the table. A NaN has either zero's.
fn e2m1_code(x: f64) -> u8 {
    let distance = |code: &u8| (E2M1[usize::from(*code)] - x.abs().min(6.0)).abs();
    let nearest =
        (0..8).min_by(|a, b| distance(a).total_cmp(&distance(b)).then((a % 2).cmp(&(b % 2)))).unwrap();
    (if x.is_nan() { 0 } else { nearest }) | u8::from(x.is_sign_negative()) << 3
}

#[test]
fn every_16_bit_float_converts_to_e2m1_as_the_table_says() -> Result<(), Error> {
    let (device, all) = (device(), Vec::from_iter(0..=u16::MAX));
    for dtype in [BF16, F16] {
        let program = Program::build("convert", |k| {
            let n = k.axis("n");
            k.output("y", F4E2M1X2, [n], k.input("x", dtype, [n]));
        })?;
        let x = Tensor::from_slice(&device, &[all.len()], &all)?.reinterpret(dtype)?;
        let bytes = device.compile(&program)?.call().input("x", &x).run()?["y"].to_bytes()?;
        for (&bits, found) in all.iter().zip(bytes.iter().flat_map(|byte| [byte & 15, byte >> 4])) {
            let x = if dtype == F16 { f16::from_bits(bits).to_f64() } else { bf16::from_bits(bits).to_f64() };
            let known = if x.is_nan() { 7 } else { 15 };
            assert_eq!(found & known, e2m1_code(x) & known, "{x} as {dtype}");
        }
    }
    Ok(())
}

#[test]
fn codes_have_the_values_of_the_specification() -> Result<(), Error> {
    let device = device();
    let values =
        |dtype: DType, bytes: &[u8]| Tensor::from_bytes(&device, dtype, &[bytes.len()], bytes)?.to_f64();
    assert_eq!(values(F4E2M1X2, &[0x10, 0x32, 0x54, 0x76, 0xf9])?, [&E2M1[..], &[-0.5, -6.0]].concat());
    assert_eq!((values(I4X2, &[0x87])?, values(U4X2, &[0x87])?), (vec![7.0, -8.0], vec![7.0, 8.0]));
    assert_eq!(values(F8E8M0, &[0, 1, 127, 254])?, [-127, -126, 0, 127].map(|power| 2f64.powi(power)));
    assert!(values(F8E8M0, &[255])?[0].is_nan());
    let least = 2f64.powi(-127);
    let scales = Tensor::from_f64(
        &device,
        F8E8M0,
        &[8],
        &[0.0, least, 1.5 * least, 1.49, 1.5, -4.0, f64::INFINITY, f64::NAN],
    )?;
    assert_eq!(scales.to_bytes()?, [0, 0, 1, 127, 128, 129, 254, 255]);
    assert_eq!(Tensor::from_f64(&device, I4X2, &[1], &[-9.0, 3.0])?.to_string(), "i4x2[1]\n[-8 3]");
    Ok(())
}

#[test]
fn pairs_load_and_store_in_any_layout_and_in_place() {
    check_all([F4E2M1X2, I4X2, U4X2].into_iter().flat_map(|dtype| {
        [Layout::dense(), Layout::ordered(&[1, 0]).offset(3)].map(|layout| {
            let case = Case::declared([6, 72], layout == Layout::dense(), |k, [rows, n]| {
                let (x, z) = (k.input("x", dtype, [rows, n]), k.inout("z", dtype, [rows, n]));
                z.write((x.at(n, n.length() - 1 - n.index()) - z.read()).round_to(dtype));
                k.output("sums", F32, [rows], (x * n.index()).sum(n));
                k.output("columns", dtype, [n], x.max(rows));
            });
            case.data("x", Data::Bits).layout("x", layout.clone()).layout("z", layout).sample(3)
        })
    }));
}

#[test]
fn rows_of_pairs_are_written_at_an_index() {
    let case = Case::dynamic([5, 9, 32], |k, [tokens, slots, n]| {
        k.inout("cache", F4E2M1X2, [slots, n]).write_at(
            slots,
            k.input("slot", I32, [tokens]),
            k.input("x", BF16, [tokens, n]),
        );
    });
    check_all([case.sample(2)]);
    let by_element = Program::build("half", |k| {
        let n = k.axis("n");
        k.inout("z", I4X2, [n]).write_at(n, k.scalar("at", I32), 1);
    });
    assert!(by_element.unwrap_err().to_string().contains("an index cannot pick among those"));
}

#[test]
fn an_odd_length_is_refused() -> Result<(), Error> {
    let copy = |length: Option<usize>| {
        Program::build("copy", |k| {
            let n = length.map_or_else(|| k.axis("n"), |length| k.axis("n").exactly(length));
            k.output("y", I4X2, [n], k.input("x", I8, [n]));
        })
    };
    let reason = "`y` holds 4-bit elements in pairs, so the length of axis `n` must be even";
    assert!(copy(Some(7)).unwrap_err().to_string().contains(reason));
    let (kernel, x) = (device().compile(&copy(None)?)?, |device| Tensor::zeros(device, I8, &[7]));
    assert!(kernel.call().input("x", &x(kernel.device())?).run().unwrap_err().to_string().contains(reason));
    assert!(Program::build("alone", |k| k.output("y", I4X2, [], 1)).is_err());
    Ok(())
}

/// Quantises, and turns the results back into numbers.
fn quantised(format: &str, rows: usize) -> Case {
    let (block_length, dtype, scale_dtype) =
        [("mxfp4", (32, F4E2M1X2, F8E8M0)), ("nvfp4", (16, F4E2M1X2, F8E4M3)), ("int4", (64, I4X2, F32))]
            .into_iter()
            .find(|it| it.0 == format)
            .unwrap()
            .1;
    let case = Case::dynamic([rows, 128], |k, [rows, n]| {
        let (x, block) = (k.input("x", BF16, [rows, n]), k.axis("block").exactly(block_length));
        let (values, scale) = match format {
            "mxfp4" => ops::quantize_mxfp4(x, block_of(n, block)),
            "nvfp4" => ops::quantize_nvfp4(x, block_of(n, block), 256.0),
            _ => ops::quantize(x, block_of(n, block), I4X2),
        };
        k.output("values", dtype, [rows, n], values);
        k.output("scale", scale_dtype, [rows, n.split_by(block)], scale);
        let back = if format == "nvfp4" {
            ops::dequantize_nvfp4(values, scale, 256.0)
        } else {
            ops::dequantize(values, scale)
        };
        k.output("back", F32, [rows, n], back);
    });
    case.launches(1).sample(4)
}

fn block_of(n: warpfold::Axis, block: warpfold::Axis) -> warpfold::Axis {
    n.split_by(block);
    block
}

#[test]
fn each_format_takes_one_launch_and_shows_a_nan_in_its_scale() {
    let spread =
        ["mxfp4", "nvfp4", "int4"].map(|format| quantised(format, 9).data("x", Data::Between(-5.0, 5.0)));
    let spoiled = ["mxfp4", "nvfp4", "int4"]
        .map(|format| quantised(format, 1).data("x", [1.0, f64::NAN]).gives("scale", [f64::NAN]));
    let by_hand = [
        quantised("mxfp4", 1)
            .data("x", [31.0, -5.0, 0.9, 14.0])
            .gives("scale", [4.0])
            .gives("back", [24.0, -4.0, 0.0, 16.0]),
        quantised("mxfp4", 1).data("x", [0.0]).gives("scale", [2f64.powi(-127)]).gives("values", [0.0]),
        quantised("nvfp4", 1)
            .data("x", [3.0, -0.75])
            .gives("scale", [128.0])
            .gives("values", [6.0, -1.5])
            .gives("back", [3.0, -0.75]),
        quantised("int4", 1).data("x", [14.0, -5.0]).gives("scale", [2.0]).gives("values", [7.0, -2.0]),
    ];
    check_all(spread.into_iter().chain(spoiled).chain(by_hand));
}

#[test]
fn padding_does_not_set_a_blocks_scale() {
    let case = Case::exact([32, 16], |k, [wide, narrow]| {
        let (x, length) = (k.input("x", F32, [wide]), k.input("length", I32, []));
        let (values, scale) = ops::quantize_mxfp4(x, wide.up_to(length));
        k.output("mx", F32, [wide], ops::dequantize(values, scale));
        let (values, scale) = ops::quantize_nvfp4(x.at(wide, narrow.index()), narrow.up_to(length), 1.0);
        k.output("nv", F32, [narrow], ops::dequantize_nvfp4(values, scale, 1.0));
    });
    let case = case.data("x", Data::by(|at| [6.0, -1.5].get(at).copied().unwrap_or(1e9))).sample(2);
    check_all([0, 2].map(|length: usize| {
        let wanted = |count: usize| {
            Vec::from_iter((0..count).map(|at| [6.0, -1.5][..length].get(at).copied().unwrap_or(0.0)))
        };
        case.clone().data("length", [length as f64]).gives("mx", wanted(32)).gives("nv", wanted(16))
    }));
}

#[test]
fn nvfp4_keeps_a_tensor_of_zeros() {
    let case = Case::exact([16], |k, [n]| {
        let x = k.input("x", F32, [n]);
        let global = 448.0 * 6.0 / x.abs_max(n);
        let (values, scale) = ops::quantize_nvfp4(x, n, global);
        k.output("y", F32, [n], ops::dequantize_nvfp4(values, scale, global));
    });
    check_all([case.data("x", [0.0]).gives("y", [0.0; 16]).sample(1)]);
}

#[test]
fn narrow_bitcasts_give_the_stored_bits() {
    let case = Case::exact([4], |k, [n]| {
        let (x, bits) = (k.input("x", BF16, [n]), k.input("bits", U16, [n]));
        k.output("unsigned", U16, [n], x.bitcast(U16));
        k.output("signed", I32, [n], x.cast(F16).bitcast(I16));
        k.output("fp8", U8, [n], x.cast(F8E4M3).bitcast(U8));
        k.output("halves", F32, [n], (bits & 0x7fff).bitcast(F16));
    });
    let case =
        case.data("x", [1.0, -2.0]).data("bits", [15360.0, 49152.0]).gives("unsigned", [16256.0, 49152.0]);
    check_all([case
        .gives("signed", [15360.0, -16384.0])
        .gives("fp8", [56.0, 192.0])
        .gives("halves", [1.0, 2.0])
        .sample(1)]);
    let infinite = Case::exact([2], |k, [n]| {
        k.output("y", U8, [n], k.input("bits", U8, [n]).bitcast(F8E5M2).bitcast(U8))
    });
    check_all([infinite.data("bits", [124.0, 252.0]).gives("y", [124.0, 252.0]).sample(1)]);
    let computed =
        Program::build("computed", |k| k.output("y", U16, [], (k.scalar("x", BF16) + 1.0).bitcast(U16)));
    assert!(computed.unwrap_err().to_string().contains("`cast` the float"));
}

#[test]
fn a_view_changes_its_width() -> Result<(), Error> {
    let words = Tensor::from_slice(&device(), &[2, 3], &[0x0002_0001u32, 3, 4, 5, 6, 0x0008_0007])?;
    let halves = words.slice(1, ..2)?.reinterpret(U16)?;
    assert_eq!((halves.shape(), halves.to_vec::<u16>()?), (&[2, 4][..], vec![1, 2, 3, 0, 5, 0, 6, 0]));
    assert_eq!(halves.reinterpret(I32)?.to_vec::<i32>()?, [0x0002_0001, 3, 5, 6]);
    assert_eq!(words.reinterpret(U4X2)?.shape(), [2, 12]);
    for refused in [
        halves.slice(1, ..3)?,
        halves.slice(1, 1..3)?,
        halves.transpose(0, 1)?,
        halves.select(0, 0)?.select(0, 0)?,
    ] {
        assert!(refused.reinterpret(I32).is_err(), "{refused:?}");
    }
    Ok(())
}
