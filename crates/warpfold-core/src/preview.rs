//! What a program compiles to, with no GPU: as text, and as an export.

use std::ops::RangeInclusive;

use warpfold_compile::{Compiler, VariantKey};
use warpfold_runtime::backend::BackendError;
use warpfold_runtime::{Assembler, Batch, Region, Signature, Values, refusal};

use crate::error::layout_error;
use crate::options::fitted_rates;
use crate::{Error, Options, Program, Target};

/// The calls that [`Program::explain`], [`Program::ptx`] and [`Program::export`] speak of. The default is calls of any size on
/// dense and aligned tensors, on an H100, with the default options.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Scenario {
    target: Target,
    options: Options,
    lengths: Vec<(String, RangeInclusive<usize>)>,
    layouts: Vec<(String, Vec<isize>, usize)>,
}

impl Scenario {
    /// The default.
    pub fn new() -> Scenario {
        Scenario::default()
    }

    /// On another kind of GPU.
    pub fn target(self, target: Target) -> Scenario {
        Scenario { target, ..self }
    }

    /// With other options. Their cache plays no part, and their tuning file only in an export.
    pub fn options(self, options: &Options) -> Scenario {
        Scenario { options: options.clone(), ..self }
    }

    /// Only calls with an axis's length in this range.
    pub fn length(mut self, axis: &str, range: RangeInclusive<usize>) -> Scenario {
        self.lengths.push((axis.into(), range));
        self
    }

    /// With a tensor at these strides, starting `offset` elements past an aligned address. Strides only
    /// have a meaning at known lengths, so each length must then be exact, in the program or here.
    pub fn layout(mut self, tensor: &str, strides: &[isize], offset: usize) -> Scenario {
        self.layouts.push((tensor.into(), strides.into(), offset));
        self
    }

    fn variants(&self, program: &Program) -> Result<(Compiler, Vec<VariantKey>), Error> {
        let compiler =
            Compiler::new(program.graph(), self.target.0, self.options.compiler)?.with_rates(fitted_rates()?);
        let signature = Signature::new(program.graph().clone());
        let ranges: Vec<_> =
            self.lengths.iter().map(|(axis, range)| (axis.as_str(), range.clone())).collect();
        let within = signature.conditions(&ranges)?;
        let keys = match self.layouts.is_empty() {
            true => compiler.dense_variants(&within)?,
            false => vec![compiler.classify(&self.only_call(&signature)?)],
        };
        Ok((compiler, keys))
    }

    fn only_call(&self, signature: &Signature) -> Result<Values, Error> {
        let mut given = Vec::new();
        for (position, name) in signature.graph().lengths.iter().enumerate() {
            let exact =
                self.lengths.iter().find(|(axis, range)| axis == name && range.start() == range.end());
            let exact = exact.map(|(_, range)| i64::try_from(*range.start()).unwrap_or(i64::MAX));
            let inexact =
                || layout_error(format!("a scenario with a layout needs the exact length of `{name}`"));
            match exact.or(signature.declared_length(position)) {
                Some(length) => given.push((position, length)),
                None if signature.has_default(position) => {}
                None => return Err(inexact()),
            }
        }
        let mut lengths = Values::new();
        signature.bind_lengths(&vec![None; signature.graph().tensors.len()], &given, &mut lengths)?;

        let dense =
            (0..signature.graph().tensors.len()).map(|position| signature.dense_region(position, &lengths));
        let mut regions = dense.collect::<Result<Vec<Region>, _>>()?;
        for (number, (name, strides, offset)) in self.layouts.iter().enumerate() {
            if self.layouts[..number].iter().any(|(earlier, ..)| earlier == name) {
                return Err(refusal::repeated(name).into());
            }
            let region = &mut regions[signature.find_tensor(name, None)?];
            *region = Region::nowhere(region.dtype(), *offset, region.shape(), strides)?;
        }
        let (regions, mut values) = (regions.iter().map(Some).collect::<Vec<_>>(), Values::new());
        signature.bind(&regions, &given, &mut values)?;
        Ok(values)
    }
}

impl Program {
    /// Says, for each variant that the scenario's calls reach, what was proved, and which schedule each launch
    /// gets and why. The most general variant comes last. The text is for people, and its form may change.
    ///
    /// ```
    /// use warpfold::{F32, Program, Scenario};
    ///
    /// let program = Program::build("sum", |k| {
    ///     let (rows, columns) = (k.axis("rows").exactly(65536), k.axis("columns").exactly(1024));
    ///     k.output("y", F32, [rows], k.input("x", F32, [rows, columns]).sum(columns));
    /// })?;
    /// println!("{}", program.explain(&Scenario::new())?);
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    pub fn explain(&self, scenario: &Scenario) -> Result<String, Error> {
        let (compiler, keys) = scenario.variants(self)?;
        Ok(compiler.explain(&keys, &[])?)
    }

    /// Compiles it into one file that [`Export`](crate::Export) opens, in this release and every later one. It needs no GPU, so a
    /// `build.rs` can call it.
    ///
    /// A call that a scenario speaks of runs the very code that it would be compiled to. Any other call on one of the scenarios'
    /// targets runs general code, which is right and may be slow. Narrow ranges make a small file.
    ///
    /// ```
    /// use warpfold::{Export, F32, Program, Scenario, ops};
    ///
    /// let program = Program::build("softmax", |k| {
    ///     let (rows, columns) = (k.axis("rows"), k.axis("columns").exactly(512));
    ///     k.output("y", F32, [rows, columns], ops::softmax(k.input("x", F32, [rows, columns]), columns));
    /// })?;
    /// let bytes = program.export(&[Scenario::new().length("rows", 1..=64)])?;
    /// assert_eq!(Export::from_bytes(&bytes)?.name(), "softmax");
    /// # Ok::<(), warpfold::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no scenario, or their options differ in more than tuning.
    pub fn export(&self, scenarios: &[Scenario]) -> Result<Vec<u8>, Error> {
        let ptx = |kernel: &_, target: &_| warpfold_llvm::emit(kernel, target).map(String::into_bytes);
        self.export_in(scenarios, "PTX", &|kernel, target| {
            ptx(kernel, target).map_err(|error| BackendError::Codegen(error.to_string()))
        })
    }

    pub(crate) fn export_in(
        &self,
        scenarios: &[Scenario],
        language: &str,
        assemble: Assembler<'_>,
    ) -> Result<Vec<u8>, Error> {
        if scenarios.is_empty()
            || scenarios.iter().any(|it| it.options.compiler != scenarios[0].options.compiler)
        {
            return Err(layout_error(
                "an export needs at least one scenario, and all must have the same options".into(),
            ));
        }
        let mut batches: Vec<Batch> = Vec::new();
        for scenario in scenarios {
            let ((compiler, keys), winners) = (scenario.variants(self)?, &scenario.options.tuning.0);
            match batches.iter_mut().find(|batch| batch.compiler.target() == scenario.target.0) {
                Some(batch) => {
                    batch.keys.extend(keys);
                    batch.winners.merge(winners);
                }
                None => batches.push(Batch { compiler, keys, winners: winners.clone() }),
            }
        }
        Ok(warpfold_runtime::export(self.graph(), &batches, language, assemble)?)
    }

    /// The PTX module of each launch of each variant, in the order of [`Self::explain`].
    pub fn ptx(&self, scenario: &Scenario) -> Result<Vec<String>, Error> {
        let (compiler, keys) = scenario.variants(self)?;
        let mut modules = Vec::new();
        for key in &keys {
            for launch in compiler.plan(key, &[])?.launches {
                let module = warpfold_llvm::emit(&launch.kernel, &scenario.target.0);
                modules.push(module.map_err(|error| Error::Internal(error.to_string()))?);
            }
        }
        Ok(modules)
    }
}
