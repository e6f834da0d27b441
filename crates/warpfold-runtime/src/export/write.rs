//! Compiles variants, with no device, into an export file.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use warpfold_compile::{Compiler, VariantKey};
use warpfold_ir::graph::{AxisId, Condition, Graph, Role, Storage, Tensor};
use warpfold_ir::kernel::Kernel;
use warpfold_ir::plan::{Argument, Launch};
use warpfold_ir::target::Target;
use warpfold_size::{Atom, Size};
use xxhash_rust::xxh3::xxh3_128;

use super::format::{self, Factor, File, MAGIC, Sum, Test, VERSION};
use crate::backend::{BackendError, Entry};
use crate::kernel::program_fingerprint;
use crate::tuning_file::Subject;
use crate::work::side_by_side;
use crate::{Error, Signature, Winners};

const DEFLATE_LEVEL: u8 = 6;

/// What to export for one kind of GPU.
pub struct Batch {
    /// For that GPU.
    pub compiler: Compiler,
    /// Those for all other calls are added.
    pub keys: Vec<VariantKey>,
    /// Schedules to use where they are legal.
    pub winners: Winners,
}

/// Turns a kernel into an image.
pub type Assembler<'a> = &'a (dyn Fn(&Kernel, &Target) -> Result<Vec<u8>, BackendError> + Sync);

/// The file's bytes. There is at least one batch, all have the same options, and `assemble` writes in `language`.
pub fn export(
    graph: &Arc<Graph>,
    batches: &[Batch],
    language: &str,
    assemble: Assembler<'_>,
) -> Result<Vec<u8>, Error> {
    let (mut file, mut numbers) = (interface(graph, &batches[0].compiler, language), FxHashMap::default());
    for Batch { compiler, keys, winners } in batches {
        let (target, mut all) = (compiler.target(), Vec::new());
        for key in
            keys.iter().cloned().chain([VariantKey::default(), VariantKey::of_any_call(compiler.graph())])
        {
            all.extend(Some(key).filter(|key| !all.contains(key)));
        }
        all.sort_by_key(VariantKey::precedence);
        let subject = Subject::new(graph, compiler.options(), target);
        let compile = |key: &VariantKey| {
            let plan = compiler.plan(key, &winners.choices(&subject, key, compiler))?;
            let deflated = |launch: &Launch| {
                Ok(miniz_oxide::deflate::compress_to_vec(&assemble(&launch.kernel, &target)?, DEFLATE_LEVEL))
            };
            let images = plan.launches.iter().map(deflated).collect::<Result<Vec<_>, BackendError>>()?;
            Ok::<_, Error>((compiler.reach(key), plan, images))
        };
        let mut variants = Vec::new();
        for compiled in side_by_side(&all, compile) {
            let (reach, plan, images) = compiled?;
            let mut number = |image: Vec<u8>| {
                *numbers.entry(image).or_insert_with_key(|image| {
                    file.images.push(image.clone());
                    file.images.len() as u32 - 1
                })
            };
            let exchanges = plan.exchanges.iter().map(|it| format::Exchange {
                before: it.before as u32,
                sent: it.sent as u32,
                received: it.received as u32,
                bytes: sum(&it.bytes),
            });
            variants.push(format::Variant {
                guards: reach.guards.iter().map(test).collect(),
                strides: reach.strides.iter().map(|strides| strides.iter().map(sum).collect()).collect(),
                launches: plan
                    .launches
                    .iter()
                    .zip(images)
                    .map(|(it, image)| launch(it, number(image)))
                    .collect(),
                scratch: plan.scratch.iter().map(sum).collect(),
                exchanges: exchanges.collect(),
            });
        }
        let Target { arch, sm_count, threads_per_sm, max_shared_bytes, max_cluster, has_fp8 } = target;
        file.gpus.push(format::Gpu {
            arch,
            sm_count,
            threads_per_sm,
            max_shared_bytes,
            max_cluster,
            has_fp8,
            variants,
        });
    }
    let body = postcard::to_stdvec(&file).expect("it is plain data");
    Ok([&MAGIC[..], &VERSION.to_le_bytes(), &xxh3_128(&body).to_le_bytes(), &body].concat())
}

fn interface(graph: &Arc<Graph>, compiler: &Compiler, language: &str) -> File {
    File {
        name: graph.name.clone(),
        fingerprint: program_fingerprint(graph, compiler.options()),
        lengths: graph.lengths.clone(),
        requirements: graph.requirements.iter().map(|it| (test(&it.condition), it.reason.clone())).collect(),
        axes: graph.axes.values().map(|axis| (axis.name.clone(), sum(&axis.length))).collect(),
        domains: Signature::new(graph.clone())
            .domains()
            .iter()
            .map(|axes| axes.iter().map(AxisId::as_u32).collect())
            .collect(),
        tensors: graph.tensors.values().map(tensor).collect(),
        scalars: graph
            .scalars
            .values()
            .map(|scalar| (scalar.name.clone(), scalar.dtype.to_string()))
            .collect(),
        sharding: graph.sharding.map(|it| format::Sharding {
            axis: it.axis.as_u32(),
            ranks: it.ranks.0,
            rank: it.rank.0,
            part: it.part.map(|part| [part.length.0, part.offset.0, part.whole.0]),
        }),
        language: language.into(),
        gpus: Vec::new(),
        images: Vec::new(),
    }
}

fn tensor(tensor: &Tensor) -> format::Tensor {
    let dims = tensor
        .dims
        .iter()
        .map(|dim| (dim.name.clone(), sum(&dim.length), dim.axes.iter().map(|it| it.as_u32()).collect()));
    let role = match tensor.role {
        Role::Input => format::Role::Input,
        Role::Output => format::Role::Output,
        Role::InOut | Role::Scratch => format::Role::InOut,
    };
    let storage = match tensor.storage {
        Storage::Paged { live, starts } => {
            format::Storage::Paged { live: live.as_u32(), starts: starts.as_u32() }
        }
        Storage::OfList => format::Storage::OfList,
        _ => format::Storage::Strided,
    };
    format::Tensor {
        name: tensor.name.clone(),
        dtype: tensor.dtype.to_string(),
        role,
        storage,
        dims: dims.collect(),
    }
}

fn launch(launch: &Launch, image: u32) -> format::Launch {
    let Entry { name: entry, threads, cluster, max_shared_bytes, overlaps_previous } = Entry::of(launch);
    let argument = |it: &Argument| match it {
        Argument::Tensor(tensor) => format::Argument::Tensor(tensor.as_u32()),
        Argument::Scratch(buffer) => format::Argument::Scratch(*buffer as u32, Sum(Vec::new())),
        Argument::Within(buffer, offset) => format::Argument::Scratch(*buffer as u32, sum(offset)),
        Argument::Scalar(scalar) => format::Argument::Scalar(scalar.as_u32()),
        Argument::Size(size) => format::Argument::Size(sum(size)),
    };
    let (blocks, shared_bytes) = (sum(&launch.dispatch.blocks), sum(&launch.dispatch.shared_bytes));
    let arguments = launch.dispatch.arguments.iter().map(argument).collect();
    format::Launch {
        image,
        entry,
        threads,
        cluster,
        max_shared_bytes,
        overlaps_previous,
        blocks,
        shared_bytes,
        arguments,
    }
}

fn test(condition: &Condition) -> Test {
    match condition {
        Condition::AtLeast(size, bound) => Test::AtLeast(sum(size), *bound),
        Condition::AtMost(size, bound) => Test::AtMost(sum(size), *bound),
        Condition::Exactly(size, value) => Test::Exactly(sum(size), *value),
        Condition::MultipleOf(size, factor) => Test::MultipleOf(sum(size), *factor),
    }
}

fn sum(size: &Size) -> Sum {
    let factor = |atom: &Atom| match atom {
        Atom::Symbol(symbol) => Factor::Symbol(symbol.0),
        Atom::FloorDiv(a, b) => Factor::FloorDiv(sum(a), sum(b)),
        Atom::Mod(a, b) => Factor::Mod(sum(a), sum(b)),
        Atom::Min(a, b) => Factor::Min(sum(a), sum(b)),
        Atom::Max(a, b) => Factor::Max(sum(a), sum(b)),
    };
    Sum(size
        .terms()
        .iter()
        .map(|term| (term.coefficient, term.factors.iter().map(factor).collect()))
        .collect())
}
