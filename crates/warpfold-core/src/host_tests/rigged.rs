//! The simulator, with failures to order and a clock that the test sets.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use warpfold_ir::kernel::Kernel;
use warpfold_ir::target::Target;
use warpfold_runtime::backend::{
    Backend, BackendError, Entry, Function, Grid, Held, Recording, StreamHandle,
};
use warpfold_sim::Simulator;

use crate::Device;

/// What becomes of one kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Works,
    /// Works, in half the time of the rest.
    Quick,
    /// Compiles only once the test has twice met it at [`Rig::gate`].
    Stalls,
    FailsToCompile,
    Panics,
    FailsToLoad,
    FailsToLaunch,
    WritesNothing,
    Faults,
}

pub struct Gate(pub Barrier);

impl Default for Gate {
    fn default() -> Gate {
        Gate(Barrier::new(2))
    }
}

#[derive(Default)]
pub struct Rig {
    pub gate: Gate,
    /// The fates of the next kernels to be assembled.
    script: Mutex<VecDeque<Fate>>,
    /// The fate of each kernel that has been, by the number at the start of its image.
    fates: Mutex<Vec<Fate>>,
    pub assembled: AtomicUsize,
    pub allocations: AtomicIsize,
    /// The streams that have been waited for, in order.
    pub waits: Mutex<Vec<Option<StreamHandle>>>,
    /// Makes launches do nothing at all.
    pub idle: AtomicBool,
    microseconds: AtomicU64,
    /// What the capture in progress keeps.
    captured: Mutex<Option<Vec<Held<'static>>>>,
    /// The stream of each launch, in order.
    pub launched_on: Mutex<Vec<StreamHandle>>,
}

struct RiggedBackend(Simulator, Arc<Rig>);
struct RiggedFunction(Box<dyn Function>, Fate, Arc<Rig>);
/// Captured launches run at once, so a replay has nothing to do.
struct EmptyRecording {
    _kept: Vec<Held<'static>>,
}

/// A device whose kernels meet these fates in turn, and work after that.
pub fn rigged(script: &[Fate]) -> (Device, Arc<Rig>) {
    let rig = Arc::new(Rig { script: Mutex::new(script.iter().copied().collect()), ..Rig::default() });
    (Device::from_backend(Arc::new(RiggedBackend(Simulator::new(Target::H100), rig.clone()))), rig)
}

impl Function for RiggedFunction {
    fn launch(&self, stream: StreamHandle, grid: Grid<'_>) -> Result<(), BackendError> {
        let RiggedFunction(function, fate, rig) = self;
        if rig.idle.load(SeqCst) {
            return Ok(());
        }
        rig.launched_on.lock().unwrap().push(stream);
        rig.microseconds.fetch_add(if *fate == Fate::Quick { 5 } else { 10 }, SeqCst);
        match fate {
            Fate::FailsToLaunch => Err(BackendError::Refused("launch refused".into())),
            Fate::Faults => Err(BackendError::Fault("illegal address".into())),
            Fate::WritesNothing => Ok(()),
            _ => function.launch(stream, grid),
        }
    }
}

impl Recording for EmptyRecording {
    fn replay(&self, _stream: StreamHandle) -> Result<(), BackendError> {
        Ok(())
    }
}

impl Backend for RiggedBackend {
    fn name(&self) -> String {
        "rigged".into()
    }

    fn target(&self) -> Target {
        self.0.target()
    }

    fn toolchain(&self) -> String {
        "rigged".into()
    }

    fn assemble(&self, kernel: &Kernel) -> Result<Vec<u8>, BackendError> {
        self.1.assembled.fetch_add(1, SeqCst);
        let fate = self.1.script.lock().unwrap().pop_front().unwrap_or(Fate::Works);
        assert_ne!(fate, Fate::Panics, "rigged");
        if fate == Fate::Stalls {
            self.1.gate.0.wait();
            self.1.gate.0.wait();
        }
        if fate == Fate::FailsToCompile {
            return Err(BackendError::Codegen("compile refused".into()));
        }
        let image = self.0.assemble(kernel)?;
        let mut fates = self.1.fates.lock().unwrap();
        fates.push(fate);
        Ok([&(fates.len() - 1).to_le_bytes()[..], &image].concat())
    }

    fn load(&self, image: &[u8], entry: &Entry) -> Result<Box<dyn Function>, BackendError> {
        let (number, image) = image.split_first_chunk().unwrap();
        let fate = self.1.fates.lock().unwrap().get(usize::from_le_bytes(*number)).copied();
        match fate.unwrap_or(Fate::Works) {
            Fate::FailsToLoad => Err(BackendError::Refused("load refused".into())),
            fate => Ok(Box::new(RiggedFunction(self.0.load(image, entry)?, fate, self.1.clone()))),
        }
    }

    fn allocate(&self, bytes: u64) -> Result<u64, BackendError> {
        self.1.allocations.fetch_add(1, SeqCst);
        self.0.allocate(bytes)
    }

    fn free(&self, address: u64) {
        self.1.allocations.fetch_sub(1, SeqCst);
        self.0.free(address);
    }

    fn upload(&self, stream: StreamHandle, address: u64, bytes: &[u8]) -> Result<(), BackendError> {
        self.0.upload(stream, address, bytes)
    }

    fn download(&self, stream: StreamHandle, address: u64, bytes: &mut [u8]) -> Result<(), BackendError> {
        self.0.download(stream, address, bytes)
    }

    fn fill(&self, stream: StreamHandle, address: u64, bytes: u64, value: u8) -> Result<(), BackendError> {
        self.0.fill(stream, address, bytes, value)
    }

    fn synchronize(&self, stream: Option<StreamHandle>) -> Result<(), BackendError> {
        self.1.waits.lock().unwrap().push(stream);
        Ok(())
    }

    fn begin_capture(&self, _stream: StreamHandle) -> Result<(), BackendError> {
        *self.1.captured.lock().unwrap() = Some(Vec::new());
        Ok(())
    }

    fn keep_for_capture(
        &self,
        _: StreamHandle,
        used: &dyn Fn() -> Vec<Held<'static>>,
    ) -> Result<(), BackendError> {
        self.1.captured.lock().unwrap().iter_mut().for_each(|kept| kept.extend(used()));
        Ok(())
    }

    fn end_capture(&self, _stream: StreamHandle) -> Result<Box<dyn Recording>, BackendError> {
        Ok(Box::new(EmptyRecording { _kept: self.1.captured.lock().unwrap().take().unwrap() }))
    }

    fn time(&self, _stream: StreamHandle, work: &mut dyn FnMut()) -> Result<Duration, BackendError> {
        let start = self.1.microseconds.load(SeqCst);
        work();
        Ok(Duration::from_micros(self.1.microseconds.load(SeqCst) - start))
    }
}
