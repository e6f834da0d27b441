//! Shows that the cases can fail: each breaks a kernel as a compiler's bug would, and must be caught.

use warpfold::{Axis, BF16, Device, F32, Val, internals, ops};
use warpfold_ir::kernel::{Expr, Inst, Kernel};
use warpfold_ir::scalar::{Op, Scalar, Type};
use warpfold_ir::target::Target;

use crate::harness::{Case, Data, Trial, tampered, walk};
use crate::rows::{softmax, sums};

/// What a mutation makes of an instruction that it applies to: another, or none.
type Mutation = fn(&Inst) -> Option<Option<Inst>>;

fn kernel_of(case: &Case, schedule: &str) -> Kernel {
    let (kernel, key) = Trial::new(case).unwrap().variant(&Device::simulator()).unwrap();
    let plan = internals::compiler(&kernel).plan(&key, &[Some(schedule.parse().unwrap())]).unwrap();
    plan.launches[0].kernel.clone()
}

/// Runs `mutant` in place of the case's one kernel.
fn run_with(trial: &Trial, schedule: &str, mutant: Kernel) -> Result<(), String> {
    let device = tampered(move |kernel| *kernel = mutant.clone());
    trial.run(&device, &[Some(schedule.parse().unwrap())]).map(drop)
}

/// Mutates each instruction that it can, one at a time. Every mutant must fail, with one of `symptoms`.
#[track_caller]
fn check_caught(case: Case, schedule: &str, mutate: Mutation, symptoms: &[&str]) {
    let case = case.simulating(Target::H100);
    let (trial, sound) = (Trial::new(&case).unwrap(), kernel_of(&case, schedule));
    run_with(&trial, schedule, sound.clone()).unwrap();
    for site in 0.. {
        let (mut mutant, mut seen, mut original) = (sound.clone(), 0.., None);
        walk(&mut mutant.body, &mut |inst| match mutate(inst).filter(|_| seen.next() == Some(site)) {
            Some(replacement) => {
                original = Some(inst.clone());
                replacement.map(|replacement| *inst = replacement).is_some()
            }
            None => true,
        });
        let Some(original) = original else {
            return assert!(site > 0, "`{schedule}` has nothing to mutate");
        };
        let report = run_with(&trial, schedule, mutant).err().unwrap_or("no failure".into());
        assert!(
            symptoms.iter().any(|it| report.contains(it)),
            "`{schedule}`, mutating {original:?}: {report}"
        );
    }
}

#[test]
fn a_dropped_barrier() {
    let barrier: Mutation = |inst| matches!(inst, Inst::Barrier | Inst::AwaitCopies(_)).then_some(None);
    let symptoms = ["a race", "an uninitialised read", "has not been awaited"];
    for schedule in [
        "a1=64x1x4:whole a0=2x1x1:grid steps",
        "a1=64x2x1:loop a0=1x1x1:grid stage=loads",
        "a1=32x1x7:whole a0=2x1x1:grid steps stage=both",
    ] {
        check_caught(softmax(F32, [5, 200], true), schedule, barrier, &symptoms);
    }
    let mail: Mutation = |inst| matches!(inst, Inst::Receive { .. }).then_some(None);
    check_caught(softmax(F32, [5, 200], true), "a1=32x4x1:whole/2 a0=1x1x1:grid steps", mail, &symptoms);
}

#[test]
fn a_dropped_mask() {
    let on_access: Mutation = |inst| {
        let mut inst = inst.clone();
        let (Inst::Load { mask, .. } | Inst::Store { mask, .. }) = &mut inst else { return None };
        mask.take().map(|_| Some(inst))
    };
    let symptoms = ["a stray access", "a race", "are wrong"];
    check_caught(softmax(BF16, [3, 200], true), "a1=32x8x1:whole a0=1x1x1:grid steps", on_access, &symptoms);
    check_caught(sums(F32, [3, 197], false), "a1=32x1x2:loop a0=2x1x1:grid", on_access, &symptoms);

    let on_element: Mutation = |inst| match inst {
        Inst::Let(value, Expr::Apply(Op::Select, operands)) => Some(Some(Inst::Let(
            *value,
            Expr::Apply(Op::Select, [operands[0], operands[1], operands[1]].into_iter().collect()),
        ))),
        _ => None,
    };
    let shifted = Case::exact([3, 200], |k, [rows, n]| {
        k.output("y", F32, [rows], (k.input("x", F32, [rows, n]) + 1.0).sum(n));
    });
    check_caught(shifted, "a1=32x4x2:whole a0=1x1x1:grid", on_element, &["are wrong"]);
}

#[test]
fn an_rblock_proof_that_is_off_by_one() {
    // What a compiler would emit for 257 elements if it believed that they fit 256.
    let believed = kernel_of(&sums(F32, [1, 256], true), "a1=32x1x8:whole");
    let report = run_with(&Trial::new(&sums(F32, [1, 257], true)).unwrap(), "a1=32x1x9:whole", believed);
    assert!(report.as_ref().is_err_and(|report| report.starts_with("element 0 of `y`")), "{report:?}");
}

#[test]
fn a_wrong_identity() {
    let finite: Mutation = |inst| match inst {
        Inst::Let(value, Expr::Constant(lowest)) if lowest.as_float() == f64::NEG_INFINITY => {
            Some(Some(Inst::Let(*value, Expr::Constant(Scalar::float(Type::F32, f32::MIN.into())))))
        }
        _ => None,
    };
    let peaks =
        Case::exact([3, 10], |k, [rows, n]| k.output("y", F32, [rows], k.input("x", F32, [rows, n]).max(n)));
    for schedule in ["a1=16x1x1:whole a0=2x1x1:grid", "a1=32x1x1:loop a0=1x1x1:grid"] {
        check_caught(peaks.clone().data("x", [f64::NEG_INFINITY]), schedule, finite, &["are wrong"]);
    }
}

#[test]
fn one_dropped_element_shows_through_the_bounds_of_inexact_maths() {
    let reductions: [fn(Val, Axis) -> Val; 5] =
        [Val::sum, Val::l2_norm, Val::logsumexp, |x, n| x.var(n, 0), |x, n| ops::softmax(x, n).max(n)];
    for (which, reduce) in reductions.into_iter().enumerate() {
        let case = |width| {
            let case =
                Case::exact([width], |k, [n]| k.output("y", F32, [], reduce(k.input("x", F32, [n]), n)));
            case.data("x", Data::by(|at| if at == 1000 { 2.5 } else { 1.0 + (at as f64).sin() }))
        };
        let (schedule, longer) = ("a0=32x1x1:loop", case(1001));
        let report = run_with(&Trial::new(&longer).unwrap(), schedule, kernel_of(&case(1000), schedule));
        assert!(report.as_ref().is_err_and(|it| it.starts_with("element 0 of `y`")), "{which}: {report:?}");
    }
}
