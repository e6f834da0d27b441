//! A case with its data made and its answers known, ready to run under any schedules.

use std::fmt::Display;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use warpfold::internals::{self, Schedule, VariantKey};
use warpfold::{Call, Device, Export, Kernel, Scenario, Tensor};
use warpfold_ir::graph::{Graph, Role};
use warpfold_ir::scalar::{Scalar, Type};
use warpfold_reference::{Expected, Reference};

use super::buffer::{Buffer, NAN_BYTE};
use super::{Case, Data, Layout, on_gpu};

/// Around each tensor on a GPU. The simulator needs none: it sees any access past an allocation.
const MARGIN_BYTES: usize = 256;
/// How far, relatively, a device may stray from an answer that a case states.
const STATED_TOLERANCE: f64 = 1e-3;

pub struct Trial<'a> {
    pub(super) case: &'a Case,
    lengths: Vec<i64>,
    scalars: Vec<Scalar>,
    pub(super) buffers: Vec<Buffer>,
    /// For each buffer. An input has none.
    pub expected: Vec<Vec<Expected>>,
}

pub(super) fn text(error: impl Display) -> String {
    error.to_string()
}

/// Turns a panic into an error, so that the other cases still run.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    warpfold_runtime::work::guarded(work)?
}

impl<'a> Trial<'a> {
    pub fn new(case: &'a Case) -> Result<Trial<'a>, String> {
        let graph = &**internals::graph(&case.program);
        let mut spoken_of = case.layouts.keys().chain(case.data.keys()).chain(case.answers.keys());
        if let Some(name) = spoken_of.find(|&name| graph.tensors.values().all(|tensor| tensor.name != *name))
        {
            return Err(format!("the program has no tensor `{name}`"));
        }
        let lengths = case.length_values()?;
        let scalars = graph.scalars.values().map(|scalar| {
            let value = case.scalars.get(&scalar.name).copied().unwrap_or(2.0);
            Scalar::decode(scalar.dtype, Scalar::float(scalar.dtype.widened(), value).encode(scalar.dtype))
        });
        let (rng, dense) = (&mut SmallRng::seed_from_u64(0), Layout::dense());
        let buffers = graph.tensors.values().map(|tensor| {
            let shape: Vec<usize> = (0..tensor.dims.len())
                .map(|dim| tensor.extent(dim).evaluate(&lengths).unwrap() as usize)
                .collect();
            let layout = case.layouts.get(&tensor.name).unwrap_or(&dense);
            let data = case.data.get(&tensor.name).unwrap_or(&Data::Whole);
            Buffer::new(
                tensor,
                &shape,
                (layout, data),
                if on_gpu() && case.target.is_none() && !case.bare { MARGIN_BYTES } else { 0 },
                rng,
            )
        });
        let (buffers, scalars) = (buffers.collect(), scalars.collect());
        let mut trial = Trial { case, lengths, scalars, buffers, expected: Vec::new() };
        trial.expected = guarded(|| trial.reference(graph))?;
        Ok(trial)
    }

    /// Fails if the bounds would pass anything in some element.
    pub fn require_constrained(&self) -> Result<(), String> {
        let open = self.expected.iter().flatten().filter(|expected| expected.is_unconstrained()).count();
        if open == 0 { Ok(()) } else { Err(format!("the bounds leave {open} elements unconstrained")) }
    }

    pub fn expected_of(&self, tensor: &str) -> &[Expected] {
        &self.expected[self.buffers.iter().position(|buffer| buffer.name == tensor).expect("a tensor's name")]
    }

    /// The kernel and the variant that a device would use.
    pub fn variant(&self, device: &Device) -> Result<(Kernel, VariantKey), String> {
        guarded(|| {
            let kernel = device.compile_with(&self.case.program, &self.case.options).map_err(text)?;
            let values = internals::values(&self.call(&kernel, &self.upload(device)?)).map_err(text)?;
            let (compiler, graph) = (internals::compiler(&kernel), internals::graph(&self.case.program));
            let key = compiler.classify(&values);
            match compiler.variant(&key).guards.iter().find(|guard| !guard.holds(&values)) {
                Some(guard) => {
                    Err(format!("the call breaks its variant's guard {}", graph.show_condition(guard)))
                }
                None => Ok((kernel, key)),
            }
        })
    }

    /// Holds one run to the reference, and gives what it wrote to each buffer.
    pub fn run(&self, device: &Device, choices: &[Option<Schedule>]) -> Result<Vec<Vec<Scalar>>, String> {
        let written = guarded(|| self.launch(device, choices))?;
        self.check(&written).map(|()| written)
    }

    /// As [`Self::run`], from an export for the case's lengths and dense tensors.
    pub fn run_exported(&self, device: &Device) -> Result<Vec<Vec<Scalar>>, String> {
        let written = guarded(|| {
            let scenario = Scenario::new().target(device.target()).options(&self.case.options);
            let graph = internals::graph(&self.case.program);
            let open = self.case.lengths.iter().filter(|(axis, _)| graph.lengths.contains(axis));
            let scenario = open.fold(scenario, |it, (axis, length)| it.length(axis, *length..=*length));
            let bytes = internals::export_for(device, &self.case.program, &[scenario]).map_err(text)?;
            let kernel = Export::from_bytes(&bytes).and_then(|export| device.load(&export)).map_err(text)?;
            let tensors = self.upload(device)?;
            self.call(&kernel, &tensors).run().map_err(text)?;
            self.written(&tensors)
        })?;
        self.check(&written).map(|()| written)
    }

    pub(super) fn check(&self, written: &[Vec<Scalar>]) -> Result<(), String> {
        for ((buffer, expected), found) in self.buffers.iter().zip(&self.expected).zip(written) {
            self.check_stated(&buffer.name, found)?;
            let mut wrong = (0..found.len()).filter(|&at| !expected[at].admits(found[at]));
            if let Some(at) = wrong.next() {
                let (name, shape, others) = (&buffer.name, &buffer.placement.shape, wrong.count());
                let (found, expected) = (found[at], expected[at]);
                return Err(format!(
                    "element {at} of `{name}`{shape:?} is {found}, not {expected}; {others} others are wrong"
                ));
            }
        }
        Ok(())
    }

    fn launch(&self, device: &Device, choices: &[Option<Schedule>]) -> Result<Vec<Vec<Scalar>>, String> {
        let kernel = device.compile_with(&self.case.program, &self.case.options).map_err(text)?;
        let kernel = internals::with_schedules(&kernel, choices).map_err(text)?;
        let tensors = self.upload(device)?;
        let call = || self.call(&kernel, &tensors);
        // The simulator reports a read of scratch that was not written. A GPU must be given poison.
        let bytes =
            if device.is_simulator() || self.case.bare { 0 } else { call().scratch_bytes().map_err(text)? };
        let scratch = Tensor::from_slice(device, &[bytes], &vec![NAN_BYTE; bytes]).map_err(text)?;
        let call = if bytes > 0 { call().scratch(&scratch) } else { call() };
        let launches = call.run().map_err(text)?.launches();
        if let Some(most) = self.case.launches.filter(|&most| choices.is_empty() && launches > most) {
            return Err(format!("it takes {launches} launches, not {most}"));
        }
        self.written(&tensors)
    }

    pub(super) fn written(&self, tensors: &[(Tensor, Tensor)]) -> Result<Vec<Vec<Scalar>>, String> {
        let buffers = self.buffers.iter().zip(tensors);
        buffers.map(|(buffer, (whole, _))| buffer.written(whole.to_bytes().map_err(text)?)).collect()
    }

    pub(super) fn upload(&self, device: &Device) -> Result<Vec<(Tensor, Tensor)>, String> {
        self.buffers.iter().map(|buffer| buffer.upload(device).map_err(text)).collect()
    }

    fn call<'k>(&self, kernel: &'k Kernel, tensors: &'k [(Tensor, Tensor)]) -> Call<'k> {
        self.call_without(kernel, tensors, None)
    }

    /// The call, but for the length of one axis.
    pub(super) fn call_without<'k>(
        &self,
        kernel: &'k Kernel,
        tensors: &'k [(Tensor, Tensor)],
        axis: Option<&str>,
    ) -> Call<'k> {
        let (graph, mut call) = (internals::graph(&self.case.program), kernel.call());
        for (buffer, (_, tensor)) in self.buffers.iter().zip(tensors) {
            call = match buffer.role {
                Role::Input => call.input(&buffer.name, tensor),
                Role::InOut => call.inout(&buffer.name, tensor),
                _ => call.output(&buffer.name, tensor),
            };
        }
        for (scalar, value) in graph.scalars.values().zip(&self.scalars) {
            call = match value.ty() {
                Type::Bool => call.scalar(&scalar.name, value.bits() != 0),
                Type::F32 | Type::F64 => call.scalar(&scalar.name, value.as_float()),
                _ => call.scalar(&scalar.name, value.as_int() as i64),
            };
        }
        graph
            .lengths
            .iter()
            .zip(&self.lengths)
            .filter(|(name, _)| Some(name.as_str()) != axis)
            .fold(call, |call, (name, &it)| call.length(name, it as usize))
    }

    fn reference(&self, graph: &Graph) -> Result<Vec<Vec<Expected>>, String> {
        let call = warpfold_reference::Call {
            lengths: self.lengths.clone(),
            tensors: self.buffers.iter().map(|buffer| Some(buffer.view())).collect(),
            scalars: self.scalars.clone(),
            precise: self.case.precise,
            sharp: self.case.sharp,
        };
        let mut reference = Reference::new(graph, call).map_err(text)?;
        let tensors = graph.tensors.iter();
        Ok(tensors
            .map(|(id, it)| if it.role == Role::Input { Vec::new() } else { reference.evaluate(id) })
            .collect())
    }

    /// Holds a tensor to the case's own answer, if it states one.
    fn check_stated(&self, name: &str, found: &[Scalar]) -> Result<(), String> {
        let stated = self.case.answers.get(name).into_iter().flatten().cycle();
        for (at, (found, &stated)) in found.iter().map(|it| it.as_float()).zip(stated).enumerate() {
            let tolerance =
                self.case.tolerances.get(name).copied().unwrap_or(stated.abs() * STATED_TOLERANCE);
            let is_near = stated.is_finite() && (found - stated).abs() <= tolerance;
            if !(is_near || found == stated || (found.is_nan() && stated.is_nan())) {
                return Err(format!("element {at} of `{name}` is {found}, and the case says {stated}"));
            }
        }
        Ok(())
    }
}
