use warpfold_ir::graph::Node;
use warpfold_ir::scalar::Op;

use super::{build, check, check_vector, counting};
use crate::*;

#[test]
fn shifts_and_reversals() {
    let x = [1.0, 2.0, 4.0];
    check_vector(F32, &x, |x, n| x.at(n, 2), &[4.0]);
    check_vector(F32, &x, |x, n| x.at(n, n.length() - 1 - n.index()), &[4.0, 2.0, 1.0]);
    check_vector(F32, &x, |x, n| (x + 1).gather(n, n.index() - 1, -1), &[-1.0, 2.0, 3.0]);
}

#[test]
fn a_gather_fills_what_lies_outside() {
    check(&[3, 4], &[&[5.0, 6.0, 7.0], &[2.0, -1.0, 3.0, 0.0]], &[&[7.0, 9.0, 9.0, 5.0]], |k| {
        let (rows, picks) = (k.axis("rows"), k.axis("picks"));
        let (table, ids) = (k.input("table", F32, [rows]), k.input("ids", I8, [picks]));
        k.output("y", F32, [picks], table.gather(rows, ids, 9));
    });
}

#[test]
fn a_reduction_over_the_indexed_axis_is_left_alone() {
    let rotated = |x: Val, n: Axis| (x - x.sum(n)).at(n, (n.index() + 1) % n.length());
    check_vector(F32, &[1.0, 2.0, 4.0], rotated, &[-5.0, -3.0, -6.0]);
}

#[test]
fn an_index_is_not_captured_by_a_reduction() {
    check(&[2], &[&counting(4)], &[&[1.0, 5.0], &[5.0, 17.0], &[10.0, 16.0]], |k| {
        let i = k.axis("i");
        let j = k.axis("j").exactly(i.length());
        let x = k.input("x", F32, [i, j]);
        let row_sums = x.sum(j).at(i, j.index());
        k.output("row_sums", F32, [j], row_sums);
        k.output("nested", F32, [j], (x * row_sums).sum(j).at(i, j.index()));
        k.output("swapped", F32, [i], (x * x.sum(j)).sum(i).at(j, i.index()));
    });
}

#[test]
fn a_split_axis_is_indexed_whole_or_by_part() {
    let expected: [&[f64]; 2] = [&[17.0, 16.0, 15.0, 5.0, 4.0, 3.0], &[2.0, 1.0, 0.0, 5.0, 4.0, 3.0]];
    check(&[6], &[&counting(6)], &expected, |k| {
        let (n, run) = (k.axis("n"), k.axis("run").exactly(3));
        let x = k.input("x", F32, [n]);
        n.split_by(run);
        k.output("whole", F32, [n], (x + x.sum(run)).at(n, 5 - n.index()));
        k.output("part", F32, [n], x.at(run, 2 - run.index()));
    });
}

#[test]
fn a_read_along_a_whole_split_axis_needs_no_division() {
    let program = build(|k| {
        let n = k.axis("n");
        let x = k.input("x", F32, [n]);
        n.split_by(k.axis("run"));
        k.output("y", F32, [], x.at(n, k.input("index", I64, [])));
    });
    let graph = program.graph();
    assert!(!graph.live_nodes().into_iter().any(|node| matches!(graph.node(node), Node::Apply(Op::Div, _))));
}

#[test]
fn a_deep_chain_of_reductions_is_indexed_in_linear_size() {
    let program = build(|k| {
        let (rows, columns) = (k.axis("rows"), k.axis("columns"));
        let x = k.input("x", F32, [rows, columns]);
        let chain = (0..300).fold(x.sum(columns), |total, _| (x * total).sum(columns) + total);
        k.output("y", F32, [columns], chain.at(rows, columns.index()));
    });
    assert!(program.graph().node_count() < 1000);
}
