//! Each mistake in a call is named, and nothing is written.

use super::{counting, in_place, weighted_sum};
use crate::{BF16, Call, Device, Error, F32, I64, Program, Tensor, View};

#[test]
fn each_mistake_is_named_and_writes_nothing() {
    let (device, other) = (Device::simulator(), Device::simulator());
    let kernel = device.compile(&weighted_sum()).unwrap();
    let (x, w, y) = (counting(&device, &[2, 3]), counting(&device, &[3]), counting(&device, &[2]));
    let (half, long) = (Tensor::zeros(&device, BF16, &[3]).unwrap(), counting(&device, &[4]));
    let (foreign, stream) = (counting(&other, &[3]), other.stream().unwrap());
    let (wide, wide_w) =
        (x.as_strided(&[2, 5000], &[0, 0], 0).unwrap(), w.as_strided(&[5000], &[0], 0).unwrap());
    let (column, repeated) = (x.select(1, 1).unwrap(), y.slice(0, ..1).unwrap().expand(&[2]).unwrap());

    let no_w = || kernel.call().input("x", &x).output("y", &y).scalar("scale", 1.0);
    let no_y = || kernel.call().input("x", &x).input("w", &w).scalar("scale", 1.0);
    let whole = || no_w().input("w", &w);
    let cases: [(Call<'_>, &str); 17] = [
        (no_w(), "the input `w` was not given"),
        (kernel.call().input("x", &x).input("w", &w), "the scalar `scale` was not given"),
        (no_w().input("w", &half), "`w` must be f32, but is bf16"),
        (no_w().input("w", &x), "`w` must have the dimensions [columns], but has shape [2, 3]"),
        (no_w().input("w", &long), "`w` has length 4 along `columns`, but `x` makes it 3"),
        (no_y().output("y", &long), "`y` has length 4 along `rows`, but `x` makes it 2"),
        (whole().length("rows", 7), "`x` has length 2 along `rows`, but the length given by name makes it 7"),
        (no_w().input("w", &foreign), "`w` belongs to another device"),
        (whole().stream(&stream), "`stream` belongs to another device"),
        (whole().input("w", &w), "`w` was given twice"),
        (no_w().inout("w", &w), "the program has no inout `w`; pass it with `.input(..)`"),
        (whole().scalar("eps", 1.0), "the program has no scalar `eps`; it has input `x`, input `w`"),
        (no_y().scalar("scale", true), "the scalar `scale` is f32, which cannot hold true"),
        (no_y().output("y", &column), "`y` is written and overlaps `x`"),
        (no_y().output("y", &repeated), "`y` is written and overlaps itself"),
        (whole().scratch(&x), "`scratch` is written and overlaps `x`"),
        (
            kernel.call().input("x", &wide).input("w", &wide_w).output("y", &y).scalar("scale", 1.0),
            "axis `columns` is declared at most 4096, but `columns` is 5000",
        ),
    ];
    for (call, expected) in cases {
        let error = call.run().unwrap_err();
        assert!(matches!(error, Error::Argument(_)) && error.to_string().starts_with(expected), "{error}");
        assert_eq!(y.to_vec::<f32>().unwrap(), [0.0, 1.0]);
    }
    assert_eq!(kernel.runtime().unwrap().compiled_count(), 0);
}

#[test]
fn interleaved_slices_of_one_buffer_are_accepted() {
    let device = Device::simulator();
    let (packed, ones) =
        (counting(&device, &[2, 4]), Tensor::from_slice(&device, &[3], &[1.0f32; 3]).unwrap());
    let (x, y) = (packed.slice(1, ..3).unwrap(), packed.select(1, 3).unwrap());
    let kernel = device.compile(&weighted_sum()).unwrap();
    kernel.call().input("x", &x).input("w", &ones).output("y", &y).scalar("scale", 2).run().unwrap();
    assert_eq!(packed.to_vec::<f32>().unwrap(), [0.0, 1.0, 2.0, 6.0, 4.0, 5.0, 6.0, 30.0]);
}

#[test]
fn a_length_that_no_tensor_gives_goes_by_name() {
    let program = Program::build("count", |k| {
        let n = k.axis("n");
        k.output("y", I64, [n], n.index());
    });
    let kernel = Device::simulator().compile(&program.unwrap()).unwrap();
    assert_eq!(kernel.call().run().unwrap_err().to_string(), "the length `n` was not given");
    assert_eq!(kernel.call().length("n", 3).run().unwrap()["y"].to_vec::<i64>().unwrap(), [0, 1, 2]);
    assert!(matches!(kernel.call().length("n", usize::MAX).run(), Err(Error::Limit(_))));
}

#[test]
fn naming_a_fixed_length_says_that_it_is_fixed() {
    let kernel = Device::simulator().compile(&in_place(1.0)).unwrap();
    let error = kernel.prepare(&[("columns", 128..=128)]).unwrap_err();
    assert!(
        error.to_string().ends_with("the program decides that axis's length, so leave it out"),
        "{error}"
    );
}

#[test]
fn a_value_with_too_many_elements_is_a_limit() {
    let program = Program::build("pairs", |k| {
        let (i, j) = (k.axis("i"), k.axis("j"));
        k.output("y", F32, [], (k.input("a", F32, [i]) * k.input("b", F32, [j])).sum([i, j]));
    });
    let device = Device::simulator();
    let (kernel, long) =
        (device.compile(&program.unwrap()).unwrap(), counting(&device, &[1]).expand(&[1 << 40]).unwrap());
    assert!(matches!(kernel.call().input("a", &long).input("b", &long).run(), Err(Error::Limit(_))));
}

#[test]
#[allow(unsafe_code)]
fn raw_views_are_written_only_when_borrowed_for_that() {
    let device = Device::simulator();
    let kernel = device.compile(&weighted_sum()).unwrap();
    let (x, w, y) = (counting(&device, &[2, 3]), counting(&device, &[3]), counting(&device, &[2]));
    // SAFETY: `y` outlives the views, and the null one is refused.
    let (shared, backwards, null) = unsafe {
        (
            View::from_raw_parts(&device, y.address(), F32, &[2], &[1]).unwrap(),
            View::from_raw_parts_mut(&device, y.address() + 4, F32, &[2], &[-1]).unwrap(),
            View::from_raw_parts(&device, 0, F32, &[2], &[1]),
        )
    };
    assert!(null.is_err() && shared.as_strided(&[3], &[1], 0).is_err());
    let call = kernel.call().input("x", &x).input("w", &w).scalar("scale", 1.0);
    let refused = call.clone().output("y", &shared).run().unwrap_err();
    assert_eq!(refused.to_string(), "`y` would be written, but was borrowed only for reading");
    call.output("y", &backwards).run().unwrap();
    assert_eq!(y.to_vec::<f32>().unwrap(), [14.0, 5.0]);
}
