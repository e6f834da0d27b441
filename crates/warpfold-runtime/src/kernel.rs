//! A program on a device: its variants, each compiled when it is first needed.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxBuildHasher;
use warpfold_compile::{Compiler, Options, Rates, Schedule, VariantKey};
use warpfold_ir::graph::Graph;
use warpfold_ir::plan::{Launch, Plan};

use crate::backend::Backend;
use crate::cache::{Cache, Digest};

use crate::Error;
use crate::dump::Dump;
use crate::executable::{Binary, Executable};
use crate::signature::Signature;
use crate::tuning_file::{Subject, Winners};
use crate::work::side_by_side;

/// More would shorten the search among very many variants, and make each kernel larger.
const BUCKETS: usize = 16;

/// The schedule of each launch. One that is missing or `None` is the search's.
pub type Choices = Vec<Option<Schedule>>;

/// How a kernel is to be compiled.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// For the compiler.
    pub options: Options,
    /// The cost model's constants, in place of those for the GPU's generation.
    pub rates: Option<Rates>,
    /// Where compiled code and tuning results are kept.
    pub cache: Option<Cache>,
    /// Where each stage is written.
    pub dump: Option<Dump>,
    /// Schedules to use where they are legal.
    pub winners: Winners,
    /// Schedules that every variant must use.
    pub forced: Choices,
}

struct Variant {
    key: VariantKey,
    /// One for each set of schedules that it has had. All stay loaded, since queued calls may still run them.
    revisions: boxcar::Vec<(Choices, Executable)>,
    /// Which of those is in use, once there is one.
    current: AtomicUsize,
    compiling: Mutex<()>,
}

impl Variant {
    #[inline]
    fn executable(&self) -> Option<&Executable> {
        self.revisions.get(self.current.load(Ordering::Acquire)).map(|(_, executable)| executable)
    }

    /// For the holder of `compiling`.
    fn switch_to(&self, choices: &Choices, executable: Executable) -> &Executable {
        let known = self.revisions.iter().find(|(_, (known, _))| known == choices).map(|(index, _)| index);
        let index = known.unwrap_or_else(|| self.revisions.push((choices.clone(), executable)));
        self.current.store(index, Ordering::Release);
        &self.revisions[index].1
    }
}

/// A program on a device.
pub struct Kernel {
    backend: Arc<dyn Backend>,
    signature: Signature,
    compiler: Compiler,
    settings: Settings,
    subject: Subject,
    variants: [boxcar::Vec<Variant>; BUCKETS],
    adding_variant: Mutex<()>,
    winners: Mutex<Winners>,
    compiled: AtomicUsize,
}

impl Kernel {
    /// Compiles nothing yet.
    pub fn new(backend: Arc<dyn Backend>, graph: Arc<Graph>, settings: Settings) -> Result<Kernel, Error> {
        let compiler = Compiler::new(&graph, backend.target(), settings.options)?.with_rates(settings.rates);
        let subject = Subject::new(&graph, settings.options, backend.target());
        if settings.winners.is_stale_for(&subject) {
            tracing::warn!(program = graph.name, "the tuning file is for other tensors, lengths or options");
        }
        Ok(Kernel {
            backend,
            signature: Signature::new(graph),
            compiler,
            winners: Mutex::new(settings.winners.about(&subject)),
            settings,
            subject,
            variants: Default::default(),
            adding_variant: Mutex::new(()),
            compiled: AtomicUsize::new(0),
        })
    }

    /// Its device.
    #[inline]
    pub fn backend(&self) -> &Arc<dyn Backend> {
        &self.backend
    }

    /// Its arguments.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Its compiler.
    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// Of the program and its options.
    pub fn fingerprint(&self) -> u64 {
        program_fingerprint(self.signature.graph(), self.settings.options)
    }

    /// How it is compiled.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// How many kernels it has compiled, leaving out those that came from the cache.
    pub fn compiled_count(&self) -> usize {
        self.compiled.load(Ordering::Relaxed)
    }

    /// The schedules that it was given or has tuned.
    pub fn winners(&self) -> Winners {
        self.winners.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The code for a checked call. Once that is compiled, this takes no lock and allocates nothing.
    #[inline]
    pub fn executable(&self, values: &[i64]) -> Result<&Executable, Error> {
        self.executable_of(&self.compiler.classify(values))
    }

    /// Compiles some variants, side by side.
    pub fn prepare(&self, keys: &[VariantKey]) -> Result<(), Error> {
        side_by_side(keys, |key| self.executable_of(key).map(drop)).into_iter().collect()
    }

    /// The schedules that a variant is compiled with. A winner that is not legal for it is left out.
    pub fn choices(&self, key: &VariantKey) -> Choices {
        if !self.settings.forced.is_empty() {
            return self.settings.forced.clone();
        }
        self.winners().choices(&self.subject, key, &self.compiler)
    }

    /// Makes later calls of a variant use these schedules.
    pub(crate) fn adopt(&self, key: &VariantKey, choices: &Choices, executable: Executable) {
        let variant = self.variant(key);
        let _compiling = variant.compiling.lock().unwrap_or_else(PoisonError::into_inner);
        self.winners.lock().unwrap_or_else(PoisonError::into_inner).set(&self.subject, key, choices);
        variant.switch_to(choices, executable);
    }

    /// Loads a variant from the cache, or else compiles it and stores it there.
    pub(crate) fn build(&self, key: &VariantKey, choices: &Choices) -> Result<Executable, Error> {
        let load =
            |binary: &Binary| tracing::debug_span!("load").in_scope(|| binary.load(&*self.backend, None));
        // A dump is made while compiling, so it needs a miss.
        if let Some(cache) = self.settings.cache.as_ref().filter(|_| self.settings.dump.is_none())
            && let Some(binary) =
                cache.read(self.code_digest(key, choices)).as_deref().and_then(Binary::from_bytes)
        {
            match load(&binary) {
                Ok(executable) => return Ok(executable),
                Err(error) => tracing::warn!(%error, "a cached kernel does not load, and is rebuilt"),
            }
        }
        let (_, binary) = self.compile(key, choices, None)?;
        let executable = load(&binary)?;
        self.store(key, choices, &binary);
        Ok(executable)
    }

    /// Compiles a variant. A kernel that `earlier` also has is not assembled again.
    pub(crate) fn compile(
        &self,
        key: &VariantKey,
        choices: &Choices,
        earlier: Option<(&Plan, &Binary)>,
    ) -> Result<(Plan, Binary), Error> {
        let _span = tracing::info_span!("compile", program = self.name(), variant = %key).entered();
        let plan = tracing::debug_span!("lower").in_scope(|| self.compiler.plan(key, choices))?;
        if let Some(dump) = &self.settings.dump {
            let stem =
                format!("{}-{}", self.subject.name(), &self.code_digest(key, choices).to_string()[..8]);
            dump.write(&stem, self, key, choices, &plan);
        }
        let assemble = |launch: &Launch| {
            let mut known =
                earlier.iter().flat_map(|(plan, binary)| plan.launches.iter().zip(&binary.images));
            if let Some((_, image)) = known.find(|(known, _)| known.kernel == launch.kernel) {
                return Ok(image.clone());
            }
            let _span = tracing::debug_span!("assemble", kernel = launch.kernel.name).entered();
            self.compiled.fetch_add(1, Ordering::Relaxed);
            self.backend.assemble(&launch.kernel)
        };
        let images = side_by_side(&plan.launches, assemble).into_iter().collect::<Result<_, _>>()?;
        let binary = Binary::new(&plan, images);
        Ok((plan, binary))
    }

    pub(crate) fn store(&self, key: &VariantKey, choices: &Choices, binary: &Binary) {
        if let Some(cache) = &self.settings.cache {
            cache.write(self.code_digest(key, choices), &binary.to_bytes());
        }
    }

    /// The cache's key for something about a variant. It covers all that shapes the variant's code.
    pub(crate) fn digest(&self, key: &VariantKey, about: impl serde::Serialize) -> Digest {
        let tools =
            (env!("WARPFOLD_SOURCE_HASH"), self.backend.toolchain(), self.compiler.rates().to_string());
        Digest::of(&(tools, self.backend.target(), self.signature.graph(), self.settings.options, key, about))
    }

    pub(crate) fn name(&self) -> &str {
        &self.signature.graph().name
    }

    fn code_digest(&self, key: &VariantKey, choices: &Choices) -> Digest {
        self.digest(key, ("code", choices_as_text(choices)))
    }

    #[inline]
    fn variant(&self, key: &VariantKey) -> &Variant {
        let bucket = &self.variants[FxBuildHasher.hash_one(key) as usize % BUCKETS];
        let find = || bucket.iter().map(|(_, variant)| variant).find(|variant| variant.key == *key);
        find().unwrap_or_else(|| {
            let _adding = self.adding_variant.lock().unwrap_or_else(PoisonError::into_inner);
            find().unwrap_or_else(|| {
                let (revisions, current, compiling) = Default::default();
                &bucket[bucket.push(Variant { key: key.clone(), revisions, current, compiling })]
            })
        })
    }

    #[inline]
    fn executable_of(&self, key: &VariantKey) -> Result<&Executable, Error> {
        let variant = self.variant(key);
        variant.executable().map_or_else(|| self.first_revision(variant), Ok)
    }

    #[cold]
    fn first_revision<'a>(&self, variant: &'a Variant) -> Result<&'a Executable, Error> {
        let _compiling = variant.compiling.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(executable) = variant.executable() {
            return Ok(executable);
        }
        let choices = self.choices(&variant.key);
        Ok(variant.switch_to(&choices, self.build(&variant.key, &choices)?))
    }
}

pub(crate) fn choices_as_text(choices: &Choices) -> Vec<Option<String>> {
    choices.iter().map(|choice| choice.map(|schedule| schedule.to_string())).collect()
}

/// Equal wherever the collectives are.
pub(crate) fn program_fingerprint(graph: &Graph, options: Options) -> u64 {
    Digest::of(&(env!("CARGO_PKG_VERSION"), graph, options)).short()
}
