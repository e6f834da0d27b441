//! The launch that goes before one that needs zeros in scratch memory, since a caller's may hold anything.

use warpfold_ir::kernel::{Expr, Inst, Kernel};
use warpfold_ir::plan::{Argument, Dispatch, Launch};
use warpfold_ir::scalar::Type;
use warpfold_size::Size;

use super::kernel_name;
use super::sizes::Code;
use crate::tile::Program;

const THREADS: i64 = 256;
const MOST_BLOCKS: i64 = 4096;
/// What a thread clears at a time.
pub(super) const VECTOR_BYTES: i64 = 16;

/// Each of `cleared` is a scratch tensor's number, and the bytes at its start, which are whole vectors.
pub(super) fn launch(program: &Program, step: usize, cleared: &[(usize, Size)]) -> Launch {
    let (problem, mut code) = (program.problem, Code::new(&program.problem.analysis.indexing));
    if problem.setting().target.has_launch_overlap() {
        code.push(Inst::AwaitPrevious);
        code.push(Inst::AdmitNext);
    }
    let counts: Vec<Size> =
        cleared.iter().map(|(_, bytes)| code.facts.simplify(&bytes.floor_div(VECTOR_BYTES))).collect();
    let most = counts.iter().fold(Size::from(1), |most, count| most.maximum(count));
    let blocks = code.facts.simplify(&most.ceil_div(THREADS).minimum(MOST_BLOCKS));
    let [thread, block] = [Expr::Thread, Expr::Block].map(|register| code.define(register));
    let first = code.counter(block, &blocks) * THREADS + code.counter(thread, &THREADS.into());
    for (&(scratch, _), vectors) in cleared.iter().zip(&counts) {
        let range = [&first, vectors, &(&blocks * THREADS)].map(|size| code.size(size, Type::I64));
        let open = code.open_loop(range, Vec::new());
        let (vector, zero) = (code.counter(open.index, vectors), code.int(Type::U32, 0));
        let pointer = code.parameter(Argument::Scratch(scratch), Type::U64);
        let to = code.global(pointer, &vector, VECTOR_BYTES as u32);
        code.store(to, VECTOR_BYTES as u32, &[zero; 4], None);
        code.close_loop(open, &[]);
    }

    let mut code = code.builder;
    let kernel = Kernel {
        name: kernel_name(&problem.graph().name, step) + "_clear",
        body: code.finish(),
        parameters: code.parameters,
        types: code.types,
        threads: THREADS as u32,
        cluster: 1,
        resident_blocks: None,
        precise: false,
    };
    let blocks = if problem.cleared().next().is_some() {
        blocks
    } else {
        blocks * program.geometry.all_blocks().minimum(1)
    };
    let dispatch =
        Dispatch { blocks, shared_bytes: 0.into(), max_shared_bytes: 0, arguments: code.arguments };
    Launch { kernel, dispatch, step }
}
