//! A program's variants and their code, with no GPU and no tensors.

use anyhow::{Result, ensure};
use warpfold::internals::{self, Compiler, VariantKey};
use warpfold::{Device, Kernel, Options, Program, Target};
use warpfold_bench::{Case, Shape};
use warpfold_ir::plan::Launch;
use warpfold_runtime::{Signature, Values};

pub struct Preview {
    kernel: Kernel,
    signature: Signature,
}

impl Preview {
    pub fn new(program: &Program, target: Target, options: &Options) -> Result<Preview> {
        let kernel = Device::simulator_of(target).compile_with(program, options)?;
        Ok(Preview { kernel, signature: Signature::new(internals::graph(program).clone()) })
    }

    pub fn compiler(&self) -> &Compiler {
        internals::compiler(&self.kernel)
    }

    /// The variant that a call of a suite op takes, on dense and aligned tensors of this shape.
    pub fn variant_at(&self, shape: &Shape) -> Result<VariantKey> {
        let (signature, graph) = (&self.signature, self.signature.graph());
        ensure!(shape.len() == graph.axes.len(), "{shape} does not have {} lengths", graph.axes.len());
        let (mut given, mut lengths) = (Vec::new(), vec![0; graph.lengths.len()]);
        for (axis, &length) in graph.axes.values().zip(shape.iter()) {
            let (name, length) = (&axis.name, i64::try_from(length)?);
            if let Ok(position) = signature.find_length(name) {
                given.push((position, length));
                lengths[position] = length;
            }
            ensure!(
                axis.length.evaluate(&lengths) == Some(length),
                "`{name}` is declared with another length"
            );
        }
        signature.check_lengths(&lengths).map_err(warpfold::Error::from)?;
        let regions = (0..graph.tensors.len()).map(|position| signature.dense_region(position, &lengths));
        let regions = regions.collect::<Result<Vec<_>, _>>()?;
        let mut values = Values::new();
        signature.bind(&regions.iter().map(Some).collect::<Vec<_>>(), &given, &mut values)?;
        Ok(self.compiler().classify(&values))
    }

    /// The values of a case's symbols.
    pub fn values(&self, case: &Case) -> Result<Vec<i64>> {
        Ok(internals::values(&case.blank(self.kernel.device())?.call(&self.kernel))?)
    }

    pub fn variant_of(&self, case: &Case) -> Result<VariantKey> {
        Ok(self.compiler().classify(&self.values(case)?))
    }

    pub fn ptx(&self, launch: &Launch) -> Result<String> {
        Ok(warpfold_llvm::emit(&launch.kernel, &internals::backend(self.kernel.device()).target())?)
    }
}
