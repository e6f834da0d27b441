//! A program that was compiled ahead of time: its file, and its variants on a device.

mod format;
mod read;
#[cfg(feature = "jit")]
mod write;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use warpfold_ir::graph::Condition;
use warpfold_ir::target::Target;
use warpfold_size::Size;
use xxhash_rust::xxh3::xxh3_128;

use self::format::{File, MAGIC, Sum, Test, VERSION};
#[cfg(feature = "jit")]
pub use self::write::{Assembler, Batch, export};
use crate::backend::Backend;
use crate::{Error, Executable, Signature};

/// Why an export cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The bytes do not start as an export does.
    #[error("these bytes are not a warpfold export")]
    NotAnExport,
    /// The file was cut short or changed.
    #[error("the export is damaged or cut short; if it was copied as text, copy it again as bytes")]
    Damaged,
    /// A later release wrote it.
    #[error(
        "the export has format version {version}, and this release reads up to {VERSION}; update warpfold"
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The file's.
        version: u32,
    },
    /// It has no code that the device can run.
    #[error(
        "the export is for {exported}, and the device is {device}; it needs a GPU whose `device.target()` it was exported for"
    )]
    #[non_exhaustive]
    OtherGpu {
        /// What it has code for.
        exported: String,
        /// What the device is.
        device: String,
    },
    /// Tuning, explaining and the reference need the program itself.
    #[error(
        "an export holds only compiled code; compile the program to tune it, explain it or ask for its reference"
    )]
    NeedsProgram,
}

/// A file that has been checked.
pub struct Export {
    file: File,
    signature: Signature,
}

impl Export {
    /// Reads a file of any version so far.
    pub fn from_bytes(bytes: &[u8]) -> Result<Export, ExportError> {
        // A change of line ends leaves the words before them.
        if !bytes.iter().zip(MAGIC.trim_ascii_end()).all(|(found, wanted)| found == wanted) {
            return Err(ExportError::NotAnExport);
        }
        let (version, rest) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or(ExportError::Damaged)?;
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(ExportError::NewerFormat { version });
        }
        let read = || {
            let (checksum, body) = rest.split_first_chunk()?;
            let file: File = (version > 0 && u128::from_le_bytes(*checksum) == xxh3_128(body))
                .then(|| postcard::from_bytes(body).ok())??;
            Some(Export { signature: file.signature()?, file })
        };
        read().ok_or(ExportError::Damaged)
    }

    /// The program's arguments.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The GPUs that it has code for.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.file.gpus.iter().map(format::Gpu::target)
    }
}

/// An export on a device.
pub struct Exported {
    backend: Arc<dyn Backend>,
    export: Arc<Export>,
    gpu: usize,
    variants: Vec<Variant>,
}

struct Variant {
    guards: Vec<Condition>,
    strides: Vec<Vec<Size>>,
    executable: OnceLock<Executable>,
    loading: Mutex<()>,
}

impl Exported {
    /// Loads nothing yet. Code serves a GPU of its generation that has no less of anything.
    pub fn new(backend: Arc<dyn Backend>, export: Arc<Export>) -> Result<Exported, ExportError> {
        let (device, is_readable) = (backend.target(), backend.language() == export.file.language);
        let needs = |it: &Target| {
            [it.sm_count, it.threads_per_sm, it.max_shared_bytes, it.max_cluster, it.has_fp8.into()]
        };
        let suits = |it: &Target| {
            is_readable
                && it.arch == device.arch
                && needs(it).iter().zip(needs(&device)).all(|(it, has)| *it <= has)
        };
        let Some((gpu, _)) =
            export.targets().enumerate().filter(|it| suits(&it.1)).max_by_key(|it| needs(&it.1))
        else {
            let show = |it: Target| {
                format!("sm_{} with {} SMs and clusters of {}", it.arch, it.sm_count, it.max_cluster)
            };
            let device = if is_readable {
                show(device)
            } else {
                format!("the {}, which runs no {}", backend.name(), export.file.language)
            };
            return Err(ExportError::OtherGpu {
                exported: Vec::from_iter(export.targets().map(show)).join(" or "),
                device,
            });
        };
        let variant = |it: &format::Variant| Variant {
            guards: it.guards.iter().map(Test::condition).collect(),
            strides: it.strides.iter().map(|strides| strides.iter().map(Sum::size).collect()).collect(),
            executable: OnceLock::new(),
            loading: Mutex::new(()),
        };
        Ok(Exported {
            variants: export.file.gpus[gpu].variants.iter().map(variant).collect(),
            backend,
            export,
            gpu,
        })
    }

    /// Its arguments.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.export.signature
    }

    /// Of the program and its options.
    pub fn fingerprint(&self) -> u64 {
        self.export.file.fingerprint
    }

    /// The code for a checked call.
    pub fn executable(&self, values: &[i64]) -> Result<&Executable, Error> {
        let found = self.variants.iter().position(|variant| self.suits(variant, values));
        self.loaded(found.ok_or(ExportError::Damaged)?)
    }

    /// Loads every variant.
    pub fn prepare(&self) -> Result<(), Error> {
        crate::work::side_by_side(&Vec::from_iter(0..self.variants.len()), |&it| self.loaded(it).map(drop))
            .into_iter()
            .collect()
    }

    fn suits(&self, variant: &Variant, values: &[i64]) -> bool {
        let graph = self.signature().graph();
        let has_strides = |((id, tensor), strides): ((_, &warpfold_ir::graph::Tensor), &Vec<Size>)| {
            let found = &values[graph.phase_symbol(id).0 as usize + 1..];
            let is_idle = |dim: usize| {
                tensor.dims[dim].length.evaluate(values).is_some_and(|it| it <= tensor.elements_per_step(dim))
            };
            (0..strides.len()).all(|dim| strides[dim].evaluate(values) == Some(found[dim]) || is_idle(dim))
        };
        variant.guards.iter().all(|guard| guard.holds(values))
            && graph.tensors.iter().zip(&variant.strides).all(has_strides)
    }

    fn loaded(&self, number: usize) -> Result<&Executable, Error> {
        let (variant, file) = (&self.variants[number], &self.export.file);
        if let Some(executable) = variant.executable.get() {
            return Ok(executable);
        }
        let _loading = variant.loading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(executable) = variant.executable.get() {
            return Ok(executable);
        }
        let binary = file.binary(&file.gpus[self.gpu].variants[number]).ok_or(ExportError::Damaged)?;
        let executable = binary.load(&*self.backend, None)?;
        Ok(variant.executable.get_or_init(|| executable))
    }
}
