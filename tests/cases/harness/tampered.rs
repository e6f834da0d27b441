//! Simulators that change each kernel on its way in.

use std::sync::Arc;

use warpfold::Device;
use warpfold_ir::kernel::{Expr, Inst, Kernel};
use warpfold_ir::scalar::{Op, Type};
use warpfold_ir::target::Target;
use warpfold_runtime::backend::{Backend, BackendError, Entry, Function, Grid, StreamHandle};
use warpfold_sim::Simulator;

struct Tampered {
    simulator: Simulator,
    change: Box<dyn Fn(&mut Kernel) + Send + Sync>,
    /// Runs only the last cluster, and passes the count of the blocks before it as one more argument.
    is_shortened: bool,
}

struct Shortened {
    function: Box<dyn Function>,
    blocks: u32,
}

pub fn tampered(change: impl Fn(&mut Kernel) + Send + Sync + 'static) -> Device {
    device(Box::new(change), false)
}

/// Runs only the last block or cluster of each grid, which is where the indices are largest.
pub fn last_block_only() -> Device {
    let renumber = |kernel: &mut Kernel| {
        let Some(at) = kernel.body.iter().position(|inst| matches!(inst, Inst::Let(_, Expr::Block))) else {
            return kernel.parameters.push(Type::I32);
        };
        let (block, own, skipped) =
            (kernel.body[at].results()[0], kernel.types.push(Type::I32), kernel.types.push(Type::I32));
        let sum = Expr::Apply(Op::Add, [own, skipped].into_iter().collect());
        let parameter = Expr::Parameter(kernel.parameters.len());
        kernel.body.splice(
            at..=at,
            [Inst::Let(own, Expr::Block), Inst::Let(skipped, parameter), Inst::Let(block, sum)],
        );
        kernel.parameters.push(Type::I32);
    };
    device(Box::new(renumber), true)
}

/// Visits each instruction, a loop before its body, and removes those for which `keep` is false.
pub fn walk(body: &mut Vec<Inst>, keep: &mut impl FnMut(&mut Inst) -> bool) {
    body.retain_mut(|inst| {
        let is_kept = keep(inst);
        if let Inst::Nested(nested) = inst {
            walk(&mut nested.body, keep);
        }
        is_kept
    });
}

fn device(change: Box<dyn Fn(&mut Kernel) + Send + Sync>, is_shortened: bool) -> Device {
    warpfold::internals::device(Arc::new(Tampered {
        simulator: Simulator::new(Target::H100),
        change,
        is_shortened,
    }))
}

impl Function for Shortened {
    fn launch(&self, stream: StreamHandle, grid: Grid<'_>) -> Result<(), BackendError> {
        let blocks = self.blocks;
        let arguments = [grid.arguments, &[(grid.blocks - blocks).into()]].concat();
        self.function.launch(stream, Grid { blocks, arguments: &arguments, ..grid })
    }
}

impl Backend for Tampered {
    fn assemble(&self, kernel: &Kernel) -> Result<Vec<u8>, BackendError> {
        let mut kernel = kernel.clone();
        (self.change)(&mut kernel);
        self.simulator.assemble(&kernel)
    }

    fn load(&self, image: &[u8], entry: &Entry) -> Result<Box<dyn Function>, BackendError> {
        let function = self.simulator.load(image, entry)?;
        Ok(if self.is_shortened { Box::new(Shortened { function, blocks: entry.cluster }) } else { function })
    }

    fn name(&self) -> String {
        "tampered simulator".into()
    }

    fn target(&self) -> Target {
        self.simulator.target()
    }

    fn toolchain(&self) -> String {
        self.name()
    }

    fn allocate(&self, bytes: u64) -> Result<u64, BackendError> {
        self.simulator.allocate(bytes)
    }

    fn free(&self, address: u64) {
        self.simulator.free(address);
    }

    fn upload(&self, stream: StreamHandle, address: u64, bytes: &[u8]) -> Result<(), BackendError> {
        self.simulator.upload(stream, address, bytes)
    }

    fn download(&self, stream: StreamHandle, address: u64, bytes: &mut [u8]) -> Result<(), BackendError> {
        self.simulator.download(stream, address, bytes)
    }

    fn fill(&self, stream: StreamHandle, address: u64, bytes: u64, value: u8) -> Result<(), BackendError> {
        self.simulator.fill(stream, address, bytes, value)
    }
}
