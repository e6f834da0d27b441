//! Nothing legal reaches LLVM's abort: every instruction, for every target, is selected and assembled.

use std::process::Command;

use warpfold_ir::kernel::{Action, Address, Atomic, Control, Expr, Inst, Kernel, Mma, Source, Space};
use warpfold_ir::scalar::{DType, Op, Type};
use warpfold_ir::target::Target;

use crate::sketch::{Sketch, legal_ops, packed_dtypes};

const PTXAS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools/bin/ptxas");

fn assemble(kernel: &Kernel, target: &Target) {
    let ptx = warpfold_llvm::emit(kernel, target).unwrap();
    assert!(!ptx.contains(".func"), "a call is left for sm_{}", target.arch);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kernel.ptx"), ptx).unwrap();
    let mut ptxas = Command::new(PTXAS);
    ptxas.current_dir(&folder).args(["-v", &format!("-arch=sm_{}", target.arch), "kernel.ptx"]);
    let output = ptxas.output().expect("ptxas is missing: run `cargo xtask setup`");
    let report = String::from_utf8_lossy(&output.stderr);
    let is_clean =
        report.contains(" 0 bytes stack frame, 0 bytes spill stores") && !report.contains("warning");
    assert!(output.status.success() && is_clean, "sm_{}: {report}", target.arch);
}

/// Also with each operand in turn a constant, for which LLVM has other patterns.
#[test]
fn every_op_at_every_type() {
    let mut sketch = Sketch::new();
    // Lets ptxas use every register. It otherwise spills a few of this kernel's to fit more blocks.
    sketch.kernel.resident_blocks = Some(1);
    for (op, types) in legal_ops().into_iter().filter(|(op, _)| !matches!(op, Op::Math(_))) {
        for constant in 0..=types.len() {
            let operand =
                |(index, &ty)| if index == constant { sketch.int(ty, 7) } else { sketch.unknown(ty) };
            let operands: Vec<_> = types.iter().enumerate().map(operand).collect();
            let result = sketch.apply(op, &operands);
            sketch.keep(result);
        }
    }
    Target::ALL.iter().for_each(|target| assemble(&sketch.kernel, target));
}

#[test]
fn every_function_in_every_form() {
    for (ty, precise) in [(Type::F32, false), (Type::F32, true), (Type::F64, false)] {
        let mut sketch = Sketch::new();
        sketch.kernel.precise = precise;
        for (op, types) in
            legal_ops().into_iter().filter(|(op, types)| matches!(op, Op::Math(_)) && types[0] == ty)
        {
            let operands: Vec<_> = types.iter().map(|&ty| sketch.unknown(ty)).collect();
            let result = sketch.apply(op, &operands);
            sketch.keep(result);
        }
        Target::ALL.iter().for_each(|target| assemble(&sketch.kernel, target));
    }
}

/// Each family has a kernel of its own, so that none hides behind the PTX version that another needs.
#[test]
fn every_instruction() {
    for target in &Target::ALL {
        for family in
            [parameters, packing, accesses, mailboxes, loops, atomics, synchronisation, relaxed_arrival]
        {
            let mut sketch = Sketch::new();
            family(&mut sketch, target);
            assemble(&sketch.kernel, target);
        }
    }
}

fn parameters(sketch: &mut Sketch, _: &Target) {
    sketch.kernel.resident_blocks = Some(2);
    sketch.kernel.parameters.extend(Type::ALL.into_iter().filter(|&ty| ty != Type::Bool));
    for expr in (0..sketch.kernel.parameters.len()).map(Expr::Parameter).chain([Expr::Thread, Expr::Block]) {
        let value = sketch.define(expr);
        sketch.keep(value);
    }
}

fn packing(sketch: &mut Sketch, target: &Target) {
    let [a, b, c] = [(); 3].map(|()| sketch.unknown(Type::U32));
    let mut exprs = vec![Expr::FunnelShift(a, b, c), Expr::AndXor(a, b, c)];
    for dtype in packed_dtypes() {
        for element in 0..4 / dtype.bytes() {
            exprs.push(Expr::Unpack(dtype, a, element));
            exprs.push(Expr::Pack(dtype, (0..=element).map(|_| sketch.unknown(dtype.widened())).collect()));
        }
    }
    if target.has_packed_extrema() {
        for op in [Op::Min, Op::Max] {
            exprs.extend([DType::F16, DType::BF16].map(|dtype| Expr::Paired(op, dtype, a, b)));
        }
    }
    for expr in exprs {
        let value = sketch.define(expr);
        sketch.keep(value);
    }
}

fn accesses(sketch: &mut Sketch, target: &Target) {
    let masks = [None, Some(sketch.unknown(Type::Bool)), Some(sketch.int(Type::Bool, 0))];
    for (base, offset) in [(sketch.unknown(Type::I32), -16), (sketch.int(Type::I32, 32), 16)] {
        let shared = Address { space: Space::Shared, base, offset, is_streamed: false };
        for (mask, bytes) in masks.into_iter().flat_map(|mask| [1, 2, 4, 8, 16].map(|bytes| (mask, bytes))) {
            let global = Address { offset, is_streamed: offset != 0, ..sketch.global() };
            for (from, to) in [(global, shared), (shared, global)] {
                let words = sketch.load(from, bytes, mask);
                sketch.push(Inst::Store { words, to, bytes, mask });
            }
            sketch.push(Inst::Prefetch { from: global, mask });
            if target.has_async_copy() && bytes >= 4 {
                sketch.kernel.body.extend([
                    Inst::Copy { from: global, to: shared, bytes, mask },
                    Inst::CommitCopies,
                    Inst::AwaitCopies(1),
                ]);
            }
        }
    }
}

fn mailboxes(sketch: &mut Sketch, target: &Target) {
    if target.max_cluster == 1 {
        return;
    }
    sketch.kernel.cluster = target.max_cluster;
    sketch.push(Inst::OpenMailboxes(vec![64; 3]));
    let word = sketch.unknown(Type::U32);
    let masks = [None, Some(sketch.unknown(Type::Bool)), Some(sketch.int(Type::Bool, 0))];
    for (base, offset) in [(sketch.unknown(Type::I32), -16), (sketch.int(Type::I32, 32), 16)] {
        let to = Address { space: Space::Shared, base, offset, is_streamed: false };
        sketch.kernel.body.extend(masks.map(|mask| Inst::Send { word, rank: base, to, mailbox: base, mask }));
        sketch.push(Inst::Receive { mailbox: base, parity: base, next: (offset > 0).then_some(64) });
    }
}

fn loops(sketch: &mut Sketch, _: &Target) {
    for ty in Type::ALL {
        let initial = sketch.int(ty, 1);
        let result = sketch.repeat(Type::I64, initial, |sketch, outer| {
            sketch.repeat(Type::I32, outer, |sketch, inner| {
                let other = sketch.unknown(ty);
                sketch.apply(if ty.is_float() { Op::Add } else { Op::Xor }, &[inner, other])
            })
        });
        let unchanged = sketch.repeat(Type::I32, result, |_, current| current);
        let condition = sketch.unknown(Type::Bool);
        let chosen = sketch.nest(unchanged, |sketch, current| {
            let waited = sketch
                .nest(current, |sketch, _| (Control::While(sketch.unknown(Type::Bool)), sketch.unknown(ty)));
            (Control::If(condition), waited)
        });
        sketch.keep(chosen);
    }
}

fn atomics(sketch: &mut Sketch, _: &Target) {
    let shared =
        Address { space: Space::Shared, base: sketch.unknown(Type::I32), offset: 8, is_streamed: false };
    let mask = Some(sketch.unknown(Type::Bool));
    for ty in Type::ALL.into_iter().filter(|ty| ty.is_integer()) {
        let (value, global) = (sketch.unknown(ty), sketch.global());
        let updates =
            [Op::Add, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor].map(|op| Action::Update(op, value));
        for action in updates.into_iter().chain([Action::Read, Action::Write(value)]) {
            let (can_acquire, can_release) = (action != Action::Write(value), action != Action::Read);
            for (at, acquires, releases, mask) in [
                (shared, false, false, mask),
                (global, can_acquire, false, None),
                (global, can_acquire, can_release, mask),
            ] {
                let result = sketch.kernel.types.push(ty);
                sketch.push(Inst::Atomic(Atomic { result, action, at, acquires, releases, mask }));
                sketch.keep(result);
            }
        }
    }
}

fn synchronisation(sketch: &mut Sketch, target: &Target) {
    if target.has_launch_overlap() {
        sketch.kernel.body.extend([Inst::AwaitPrevious, Inst::AdmitNext]);
    }
    let [word, lane, test] = [Type::U32, Type::I32, Type::Bool].map(|ty| sketch.unknown(ty));
    let results = [Type::U32; 4].map(|ty| sketch.kernel.types.push(ty));
    sketch.kernel.body.extend([
        Inst::Shuffle { result: results[0], word, source: Source::Xor(16) },
        Inst::Shuffle { result: results[1], word, source: Source::Lane(lane) },
        Inst::Vote { result: results[2], test },
        Inst::Match { result: results[3], word },
        Inst::Barrier,
    ]);
    for dtype in [DType::F16, DType::BF16].into_iter().filter(|_| target.has_close_mma()) {
        let (before, sums) =
            ([sketch.unknown(Type::F32); 4], [Type::F32; 4].map(|ty| sketch.kernel.types.push(ty)));
        sketch.kernel.body.push(Inst::Mma(Mma { sums, dtype, rows: [word; 4], column: [word; 2], before }));
        sums.into_iter().for_each(|sum| sketch.keep(sum));
    }
    cluster_barrier(sketch, target, true);
    results.into_iter().for_each(|result| sketch.keep(result));
}

fn relaxed_arrival(sketch: &mut Sketch, target: &Target) {
    cluster_barrier(sketch, target, false);
}

fn cluster_barrier(sketch: &mut Sketch, target: &Target, release: bool) {
    if target.max_cluster > 1 {
        sketch.kernel.cluster = 2;
        sketch.kernel.body.extend([Inst::ClusterArrive { release }, Inst::ClusterWait]);
    }
}
