//! Counts and offsets past 32 bits, and more rows than a grid dimension holds.
//!
//! A GPU runs these whole. The simulator runs the last block of each grid, in memory that it never fills.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use rayon::prelude::*;
use warpfold::{
    Axis, Builder, Device, F16, F32, I32, I64, Options, Program, Tensor, U8, f16, internals, ops,
};
use warpfold_ir::plan::Argument;
use warpfold_ir::target::Target;

use crate::harness::{Case, Layout, check_all, device, last_block_only, on_gpu, schedules};

fn compile(device: &Device, program: Result<Program, warpfold::ProgramError>) -> warpfold::Kernel {
    device.compile_with(&program.unwrap(), &Options::new().no_cache()).unwrap()
}

fn whole_or_last_block() -> Device {
    if on_gpu() { device() } else { last_block_only() }
}

#[test]
fn the_last_row_is_as_right_as_the_first() {
    const ROWS: usize = 4_194_305;
    // More than a block can take.
    const WRITTEN: usize = 1024;
    let device = whole_or_last_block();
    let program = Program::build("softmax", |k| {
        let (rows, n) = (k.axis("rows"), k.axis("n"));
        let x = k.inout("x", F16, [rows, n]);
        x.write(ops::softmax(x.read(), n));
    });
    let kernel = compile(&device, program);
    let values: Vec<f16> = (0..WRITTEN * 1024).map(|at| f16::from_f32((at % 1031 % 7) as f32)).collect();
    let (small, x) =
        (&values[values.len() - 1024..], Tensor::uninitialized(&device, F16, &[ROWS, 1024]).unwrap());
    let small = Tensor::from_slice(&device, &[1, 1024], small).unwrap();
    let reference = kernel.call().inout("x", &small).reference().unwrap();
    kernel.call().inout("x", &small).run().unwrap();
    reference.check("x", &small).unwrap();
    assert_eq!(reference.unconstrained("x").unwrap(), 0);

    x.slice(0, ROWS - WRITTEN..).unwrap().write(&values).unwrap();
    kernel.call().inout("x", &x).run().unwrap();
    reference.check("x", &x.slice(0, ROWS - 1..).unwrap()).unwrap();
}

#[test]
fn offsets_past_32_bits_under_every_kind() {
    // More than a block can take.
    const WRITTEN: usize = 2048;
    let shapes = [
        ([(1 << 30) - 1, 5], false),
        ([21_801_865, 197], true),
        ([(1 << 25) + 1, 64], true),
        ([(1 << 32) + 1, 8], false),
    ];
    shapes.into_par_iter().for_each(|([rows, width], exactly)| {
        let case = Case::declared([rows, width], exactly, |k, [rows, n]| {
            let x = k.input("x", U8, [rows, n]);
            k.output("y", U8, [rows, n], x + x.sum(n) + rows.index() % 251);
        });
        let device = last_block_only();
        let [x, y] = [(); 2].map(|()| Tensor::uninitialized(&device, U8, &[rows, width]).unwrap());
        let values: Vec<u8> = (0..WRITTEN * width).map(|at| (at % 13) as u8).collect();
        x.slice(0, rows - WRITTEN..).unwrap().write(&values).unwrap();
        let (last, last_y) = (&values[values.len() - width..], y.slice(0, rows - 1..).unwrap());
        let shift = last.iter().map(|&x| usize::from(x)).sum::<usize>() + (rows - 1) % 251;
        let answer: Vec<u8> = last.iter().map(|&x| x.wrapping_add(shift as u8)).collect();

        let kernel = compile(&device, Ok(case.program));
        let (compiler, call) = (internals::compiler(&kernel), kernel.call().input("x", &x).output("y", &y));
        let (key, values) = (internals::variant(&call).unwrap(), internals::values(&call).unwrap());
        let mut ran = 0;
        let draw = |seed| schedules::every_kind(compiler, &key, &mut SmallRng::seed_from_u64(seed)).unwrap();
        for choices in (0..3).flat_map(draw) {
            // The last block must be the one that takes the last row, and it must take little else.
            let (schedule, plan) = (
                compiler.decisions(&key, &choices).unwrap()[0].schedule,
                compiler.plan(&key, &choices).unwrap(),
            );
            let blocks = plan.launches[0].dispatch.blocks.evaluate(&values).unwrap();
            if plan.launches.len() == 1
                && schedules::is(&schedule, "!resident !relay !backwards")
                && (rows.div_ceil(WRITTEN) as i64..Target::MAX_BLOCKS - 16).contains(&blocks)
            {
                last_y.write(&vec![0u8; width]).unwrap();
                let forced = internals::with_schedules(&kernel, &choices).unwrap();
                let found =
                    forced.call().input("x", &x).output("y", &y).run().and_then(|_| last_y.to_vec::<u8>());
                assert_eq!(
                    found.map_err(|error| error.to_string()),
                    Ok(answer.clone()),
                    "{rows} by {width}, {schedule}"
                );
                ran += 1;
            }
        }
        assert!(ran >= 5, "{ran} kinds ran at {rows} by {width}");
    });
}

#[test]
fn every_direction_through_a_dense_matrix() {
    let (device, [rows, columns]) = (device(), if on_gpu() { [65_537, 65_552] } else { [67, 80] });
    let element = |row: usize, column: usize| ((row + 3 * column) % 251) as i64;
    let run = |exactly: bool, define: &dyn Fn(&Builder, [Axis; 2]), x: Option<&Tensor>| {
        let kernel = compile(&device, Ok(Case::declared([rows, columns], exactly, define).program));
        let call = match x {
            Some(x) => kernel.call().input("x", x),
            None if exactly => kernel.call(),
            None => kernel.call().length("a", rows).length("b", columns),
        };
        call.run().unwrap()["y"].clone()
    };
    for exactly in [true, false] {
        let x = run(exactly, &|k, [a, b]| k.output("y", U8, [a, b], (a.index() + 3 * b.index()) % 251), None);
        let sums = |axis: usize| {
            let define = |k: &Builder, all: [Axis; 2]| {
                k.output("y", I64, [all[1 - axis]], k.input("x", U8, all).sum(all[axis]))
            };
            run(exactly, &define, Some(&x)).to_vec::<i64>().unwrap()
        };
        let (by_column, by_row) = (sums(0), sums(1));
        assert_eq!(by_column[columns - 1], (0..rows).map(|row| element(row, columns - 1)).sum::<i64>());
        assert_eq!(by_row[rows - 1], (0..columns).map(|column| element(rows - 1, column)).sum::<i64>());

        let total = run(exactly, &|k, all| k.output("y", I64, [], k.input("x", U8, all).sum(all)), Some(&x));
        assert_eq!(
            [by_column, by_row].map(|sums| sums.iter().sum::<i64>()),
            [total.to_vec::<i64>().unwrap()[0]; 2]
        );

        let turned = run(exactly, &|k, [a, b]| k.output("y", U8, [b, a], k.input("x", U8, [a, b])), Some(&x));
        let last: Vec<u8> = (0..rows).map(|row| element(row, columns - 1) as u8).collect();
        assert!(turned.select(0, columns - 1).unwrap().to_vec::<u8>().unwrap() == last, "exactly: {exactly}");
    }
}

#[test]
fn billions_of_rows_of_one_element() {
    let device = whole_or_last_block();
    for count in [2_200_000_000, (1 << 32) + 5] {
        let program = Program::build("rows", |k| {
            let (rows, n) = (k.axis("rows"), k.axis("n"));
            k.output("y", U8, [rows], (k.input("x", I32, [rows, n]).sum(n) + rows.index()) % 251);
        });
        let x = Tensor::from_slice(&device, &[1, 1], &[7]).unwrap().expand(&[count, 1]).unwrap();
        // The last block must be the one that takes the last rows.
        let in_order = (!on_gpu()).then(|| "a0=128x1x4:grid".parse().unwrap());
        let kernel = internals::with_schedules(&compile(&device, program), &[in_order]).unwrap();
        let y = kernel.call().input("x", &x).run().unwrap()["y"].clone();
        let last: Vec<u8> = (count - 3..count).map(|row| ((row + 7) % 251) as u8).collect();
        assert_eq!(y.slice(0, count - 3..).unwrap().to_vec::<u8>().unwrap(), last, "{count} rows");
    }
}

#[test]
fn a_row_of_more_than_2_to_the_32_elements() {
    const LENGTH: usize = 5_000_000_011;
    let program = Program::build("long", |k| {
        let n = k.axis("n");
        let x = k.input("x", U8, [n]);
        k.output("sum", I64, [], x.sum(n));
        k.output("where", I64, [], n.index().ge(LENGTH as i64 - 2).select(x, 0).argmax(n));
    });
    let device = device();
    let x = Tensor::from_slice(&device, &[1], &[3u8]).unwrap().expand(&[LENGTH]).unwrap();
    let kernel = compile(&device, program);
    let call = kernel.call().input("x", &x);

    // No size of the call may be cut to 32 bits on its way to a kernel.
    let (plan, values) = (internals::plan(&call).unwrap(), internals::values(&call).unwrap());
    for launch in &plan.launches {
        assert!((1..1 << 31).contains(&launch.dispatch.blocks.evaluate(&values).unwrap()));
        for (argument, ty) in launch.dispatch.arguments.iter().zip(&launch.kernel.parameters) {
            if let Argument::Size(size) = argument {
                assert!(
                    ty.bits() == 64 || i32::try_from(size.evaluate(&values).unwrap()).is_ok(),
                    "{size:?}"
                );
            }
        }
    }
    if on_gpu() {
        let outputs = call.run().unwrap();
        let found = ["sum", "where"].map(|name| outputs[name].to_vec::<i64>().unwrap()[0]);
        assert_eq!(found, [3 * LENGTH as i64, LENGTH as i64 - 2]);
    }
}

#[test]
fn strides_that_reach_past_32_bits() {
    const STRIDE: usize = (1 << 31) + 16;
    let device = device();
    let memory = Tensor::uninitialized(&device, U8, &[2 * STRIDE + 40]).unwrap();
    for row in 0..3 {
        let values: Vec<u8> = (0..40).map(|column| (row * 40 + column) as u8).collect();
        memory.slice(0, row * STRIDE..row * STRIDE + 40).unwrap().write(&values).unwrap();
    }
    let x = memory.as_strided(&[3, 40], &[STRIDE as isize, 1], 0).unwrap();
    for exactly in [true, false] {
        let case = Case::declared([3, 40], exactly, |k, [rows, n]| {
            let x = k.input("x", U8, [rows, n]);
            k.output("by_row", I64, [rows], x.sum(n));
            k.output("by_column", I64, [n], x.gather(rows, n.index() % 3, 0) + x.sum(rows));
        });
        let kernel = compile(&device, Ok(case.program));
        for x in [x.clone(), x.reverse(0).unwrap()] {
            let call = kernel.call().input("x", &x);
            let (reference, outputs) = (call.reference().unwrap(), call.run().unwrap());
            reference.check_outputs(&outputs).unwrap();
            assert!(outputs.iter().all(|(name, _)| reference.unconstrained(name).unwrap() == 0));
        }
    }
}

#[test]
fn a_kept_axis_longer_than_a_grids_second_dimension() {
    check_all([[0, 1, 2], [1, 0, 2]].map(|order| {
        let case = Case::exact([131072, 2, 1], |k, [long, short, n]| {
            let sum = k.input("x", U8, [long, short, n]) + k.input("t", U8, [short, long, n]);
            k.output("y", F32, [long, short], sum.sum(n));
        });
        case.layout("y", Layout::ordered(&order[..2])).sample(0)
    }));
}
