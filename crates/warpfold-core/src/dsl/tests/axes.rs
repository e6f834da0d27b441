use super::{build, check, counting, run};
use crate::*;

#[test]
fn a_length_given_by_an_expression_is_not_asked_for() {
    let program = build(|k| {
        let (past, new, total) = (k.axis("past"), k.axis("new"), k.axis("total"));
        k.output("y", I64, [total], total.index() + total.length());
        total.exactly((past.length() + new.length()).minimum(512));
        past.exactly(2);
        k.axis("unused").at_most(3);
    });
    assert_eq!(program.graph().lengths, ["new"]);
    assert_eq!(run(&program, &[1], &[]).unwrap(), [[3.0, 4.0, 5.0]]);
}

#[test]
fn exact_lengths_become_constants_and_need_no_checks() {
    let program = build(|k| {
        let channels = k.axis("channels").at_most(512);
        let members = channels.split_into(k.axis("groups").exactly(32));
        let x = k.input("x", F32, [channels.exactly(320)]);
        k.output("y", F32, [channels], x.mean(members));
    });
    let graph = program.graph();
    let lengths: Vec<_> = graph.axes.values().map(|axis| axis.length.as_constant()).collect();
    assert_eq!(lengths, [Some(32), Some(10)]);
    assert!(graph.lengths.is_empty() && graph.requirements.is_empty());
}

#[test]
fn a_call_is_held_to_the_declarations() {
    let program = build(|k| {
        let n = k.axis("n").at_most(24).multiple_of(2);
        n.split_by(k.axis("run").exactly(3));
        k.output("y", F32, [n, k.axis("rest").exactly(n.length() - 7)], 0);
    });
    let refusal = |n| run(&program, &[n], &[]).unwrap_err().to_string();
    assert!(refusal(30).ends_with("axis `n` is declared at most 24"));
    assert!(refusal(9).ends_with("axis `n` is declared a multiple of 2"));
    assert!(refusal(8).ends_with("axis `n` is split by `run`, whose length must divide its own"));
    assert!(refusal(6).ends_with("axis `rest` has the length n - 7, which must be from 0 to 2^48"));
    assert!(run(&program, &[12], &[]).is_ok());
}

#[test]
fn a_split_reaches_values_and_outputs_made_before_it() {
    let expected: [&[f64]; 4] = [&[15.0], &[3.0, 12.0], &[0.0, 3.0, 1.0, 4.0, 2.0, 5.0], &[5.0]];
    check(&[6], &[&counting(6)], &expected, |k| {
        let (n, halves) = (k.axis("n"), k.axis("halves").exactly(2));
        let x = k.input("x", F32, [n]);
        let (index, best) = (n.index(), x.argmax(n));
        k.output("total", F32, [], x.sum(n));
        let within = n.split_into(halves);
        assert_eq!(n.split_into(halves), within);
        k.output("sums", F32, [halves], x.sum(within));
        k.output("transposed", I64, [within, halves], index);
        k.output("best", I64, [], best);
    });
}

#[test]
fn a_part_can_be_split_again() {
    check(&[12], &[&counting(12)], &[&[14.0, 22.0, 30.0], &[30.0, 36.0]], |k| {
        let (n, six, two) = (k.axis("n"), k.axis("six").exactly(6), k.axis("two").exactly(2));
        let x = k.input("x", F32, [n]);
        let (outer, middle) = (n.split_by(six), six.split_by(two));
        k.output("by_middle", F32, [middle], x.sum([outer, two]));
        k.output("by_parity", F32, [two], x.sum([outer, middle]));
    });
}

#[test]
fn a_part_can_be_another_tensors_axis() {
    check(&[4, 2], &[&counting(4), &[10.0, 100.0]], &[&[0.0, 10.0, 200.0, 300.0]], |k| {
        let (heads, shared) = (k.axis("heads"), k.axis("shared"));
        let (q, v) = (k.input("q", F32, [heads]), k.input("v", F32, [shared]));
        heads.split_into(shared);
        k.output("y", F32, [heads], q * v);
    });
}

#[test]
fn an_inout_is_read_as_it_was_before_the_call() {
    check(&[2], &[&[1.0, 2.0]], &[&[2.0, 4.0], &[3.0]], |k| {
        let n = k.axis("n");
        let x = k.inout("x", F32, [n]);
        x.write(x.read() * 2);
        k.output("total", F32, [], x.read().sum(n));
    });
}

#[test]
fn a_program_can_be_built_inside_another_even_if_it_panics() {
    check(&[], &[&[2.0]], &[&[3.0]], |k| {
        let x = k.input("x", F32, []);
        assert!(Program::build("inner", |inner| inner.output("y", F32, [], x)).is_err());
        assert!(std::panic::catch_unwind(|| Program::build("inner", |_| panic!("the user's own"))).is_err());
        k.output("y", F32, [], x + 1);
    });
}

#[test]
fn a_program_is_shared_between_threads() {
    let program = build(|k| k.output("y", F32, [], 1));
    std::thread::scope(|scope| scope.spawn(|| assert_eq!(program.name(), "test")).join().unwrap());
}
