//! The ranks that share a sharded axis.

use std::fmt;
use std::sync::Arc;

use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::collective::{Collective, InProcess};

use crate::Device;

/// One rank's end of a group of devices, for [`Call::communicator`](crate::Call::communicator). It is cheap to clone.
///
/// All ranks must make the same calls in the same order, each from its own thread or process. With the `nccl` feature it wraps
/// the caller's own NCCL communicator.
#[derive(Clone)]
pub struct Communicator {
    pub(crate) device: Device,
    pub(crate) collective: Arc<dyn Collective>,
    /// The only stream that it can use.
    pub(crate) stream: Option<StreamHandle>,
}

impl Communicator {
    /// So many ranks in this process, each on a [simulator](Device::simulator) of its own. A call waits until all have made it, and
    /// fails if one's communicator is dropped first.
    ///
    /// ```
    /// use warpfold::{Communicator, Error, F32, Program, Tensor};
    ///
    /// let program = Program::build("sum", |k| {
    ///     let n = k.axis("n").sharded();
    ///     k.output("y", F32, [], k.input("x", F32, [n]).sum(n));
    /// })?;
    /// let run = |rank: Communicator| -> Result<Vec<f32>, Error> {
    ///     let x = Tensor::from_slice(rank.device(), &[2], &[1.0, rank.rank() as f32])?;
    ///     rank.device().compile(&program)?.call().communicator(&rank).input("x", &x).run()?["y"].to_vec()
    /// };
    /// std::thread::scope(|scope| {
    ///     for rank in Communicator::simulators(3) {
    ///         scope.spawn(|| assert_eq!(run(rank).unwrap(), [6.0]));
    ///     }
    /// });
    /// # Ok::<(), Error>(())
    /// ```
    pub fn simulators(ranks: usize) -> Vec<Communicator> {
        Communicator::in_process((0..ranks).map(|_| Device::simulator()).collect())
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its number, from 0.
    pub fn rank(&self) -> usize {
        self.collective.place().0
    }

    /// How many ranks the group has.
    pub fn ranks(&self) -> usize {
        self.collective.place().1
    }

    pub(crate) fn in_process(devices: Vec<Device>) -> Vec<Communicator> {
        let group = InProcess::group(&Vec::from_iter(devices.iter().map(|device| device.backend().clone())));
        devices
            .into_iter()
            .zip(group)
            .map(|(device, rank)| Communicator { device, collective: Arc::new(rank), stream: None })
            .collect()
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {} on {})", self.rank(), self.ranks(), self.device)
    }
}
