//! Indices and lengths as values, splits, shifted reads and gathers.

use warpfold::{BF16, F8E4M3, F16, F32, I32, I64, Program, ops};

use crate::harness::{Case, Data, Layout, check, check_all};

#[test]
fn causal_rows_that_end_where_a_tensor_says() {
    let case = Case::dynamic([2, 9, 70], |k, [heads, queries, keys]| {
        let visible = keys.index().le(queries.index() + keys.length() - queries.length())
            & keys.index().lt(k.input("lengths", I32, [heads]));
        let scores = k.input("x", F16, [heads, queries, keys]).tanh();
        k.output(
            "y",
            F32,
            [heads, queries, keys],
            ops::softmax(visible.select(scores, f32::NEG_INFINITY), keys),
        );
    });
    check(case.data("lengths", [65.0, 1.0]).launches(1).sample(20));
}

#[test]
fn slices_shifts_and_reversals() {
    check_all([true, false].map(|exactly| {
        let case = Case::declared([4, 48, 16], exactly, |k, [rows, n, part]| {
            let x = k.input("x", BF16, [rows, n]);
            let smooth = x.gather(n, n.index() - 1, 0.0) + x + x.gather(n, n.index() + 3, 7.0);
            k.output("y", F32, [rows, n], smooth - x.at(n, n.length() - 1 - n.index()) * smooth.sum(n));
            k.output("slice", F32, [rows], x.at(n, part.index() + 8).sum(part) + x.at(n, 0));
            k.output("evens", F32, [rows, part], x.at(n, part.index() * 2));
        });
        case.sample(30)
    }));
}

#[test]
fn rows_of_a_table() {
    let case = Case::dynamic([7, 5, 64], |k, [tokens, entries, n]| {
        let row = k.input("table", BF16, [entries, n]).gather(entries, k.input("ids", I64, [tokens]), 1.0);
        k.output("y", F32, [tokens, n], row - row.sum(n));
    });
    check(case.data("ids", [4.0, -1.0, 0.0, 5.0, 2.0, 4294967297.0, f64::MIN]).launches(1));
}

#[test]
fn a_gather_for_each_element() {
    let case = Case::exact([3, 40], |k, [rows, n]| {
        let x = k.input("x", F32, [rows, n]);
        let picked = x.gather(n, k.input("ids", I32, [rows, n]), -9.0);
        k.output("y", F32, [rows, n], picked + picked.max(n));
    });
    check(case.data("ids", Data::Between(-5.0, 45.0)).layout("x", Layout::dense().step(1, -1)).sample(20));
}

#[test]
fn a_gather_at_a_reduced_index() {
    let case = Case::dynamic([5, 60], |k, [rows, n]| {
        let (x, payload) = (k.input("x", F32, [rows, n]), k.input("payload", F32, [rows, n]));
        k.output("y", F32, [rows, n], payload - payload.at(n, x.argmax(n)));
        k.output("before", F32, [rows], x.sum(n).gather(rows, rows.index() - 1, 0.0));
    });
    check(case.sample(25));
}

#[test]
fn norm_and_rotation_of_heads_in_a_packed_buffer() {
    let case = Case::exact([3, 2, 32, 6, 16], |k, [tokens, heads, d, positions, pairs]| {
        let (q, position) = (k.inout("q", BF16, [tokens, heads, d]), k.input("position", I64, [tokens]));
        let table =
            |name| k.input(name, F32, [positions, pairs]).at(positions, position).at(pairs, d.index() % 16);
        let y = ops::rms_norm(q.read(), k.input("w", BF16, [d]), d, 1e-6);
        let partner = y.at(d, (d.index() + 16) % 32);
        q.write(y * table("cos") + d.index().lt(16).select(-partner, partner) * table("sin"));
    });
    check(case.data("position", [5.0, 0.0, 3.0]).layout("q", Layout::dense().pad(1, 4)).launches(1));
}

#[test]
fn groups_of_a_split_axis() {
    check_all([true, false].map(|exactly| {
        let case = Case::declared([3, 96], exactly, |k, [tokens, hidden]| {
            let (x, block) = (k.input("x", BF16, [tokens, hidden]), k.axis("block").exactly(32));
            let blocks = hidden.split_by(block);
            let (values, scales) = ops::quantize(x, block, F8E4M3);
            k.output("values", F8E4M3, [tokens, hidden], values);
            k.output("scales", F32, [blocks, tokens], scales);
        });
        case.data("x", Data::Between(-9.0, 9.0)).launches(1).sample(15)
    }));
}

#[test]
fn a_concatenation() {
    let case = Case::dynamic([4, 21, 10], |k, [rows, past, new]| {
        let all = k.axis("all").exactly(past.length() + new.length());
        let fresh = k.input("new", F32, [rows, new]).at(new, all.index() - past.length());
        let joined = k.input("past", F32, [rows, past]).gather(past, all.index(), fresh);
        k.output("y", F32, [rows, all], joined - joined.sum(all));
    });
    check(case.sample(20));
}

#[test]
fn an_index_divided_by_a_length_is_exact_up_to_the_largest_narrow_one() {
    let program = Program::build("divide", |k| {
        let (n, divisor) = (k.axis("n").exactly(600), k.axis("divisor").at_most(i32::MAX as usize));
        let dividend = n.index() + (i32::MAX - 599);
        k.output("quotient", I64, [n], dividend / divisor.length());
        k.output("remainder", I64, [n], dividend % divisor.length());
    });
    let program = program.unwrap();
    let divisors = [1, 2, 3, 7, 641, 65537, (1 << 30) + 1, i32::MAX as usize - 300, i32::MAX as usize];
    check_all(divisors.map(|divisor| Case::of(program.clone(), &[("divisor", divisor)]).sample(0)));
}

#[test]
fn rows_that_are_staged_backwards_reach_the_end_of_their_tensor() {
    let program = Program::build("flipped", |k| {
        let (rows, n) = (k.axis("rows").exactly(257), k.axis("n"));
        let x = k.input("x", F32, [rows, n]).at(rows, 256 - rows.index());
        k.output("y", F32, [rows, n], x - x.sum(n));
    });
    let program = program.unwrap();
    check_all(
        [1, 3].map(|n| {
            Case::of(program.clone(), &[("n", n)]).under("a1=2x1x1:loop a0=128x1x4:grid stage=loads")
        }),
    );
}
