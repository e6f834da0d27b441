//! One call of a kernel: its arguments, their checks, and the launch.

mod arguments;
#[cfg(feature = "jit")]
mod compiled;
mod lists;
mod outputs;
mod ranks;
mod slots;

use std::fmt;

use warpfold_ir::graph::{Graph, Role};
use warpfold_runtime::backend::StreamHandle;
use warpfold_runtime::{Bindings, Region, Signature, Turn, overlap, refusal};

pub(crate) use self::arguments::{Arguments, Checked, PerTensor};
pub use self::outputs::Outputs;
use crate::stream::UsedOn;
use crate::{ArgumentError, Communicator, DType, Element, Error, Kernel, Stream, Tensor, TensorList, View};

/// A call being put together, from [`Kernel::call`]. Arguments go by the names that the program gave them,
/// in any order, and a mistake in one is reported when the call is [run](Self::run).
///
/// ```
/// use warpfold::{Device, F32, Program, Tensor};
///
/// let program = Program::build("scaled_sum", |k| {
///     let (rows, columns) = (k.axis("rows"), k.axis("columns"));
///     let x = k.input("x", F32, [rows, columns]);
///     k.output("y", F32, [rows], x.sum(columns) * k.scalar("scale", F32));
/// })?;
/// let device = Device::simulator();
/// let kernel = device.compile(&program)?;
///
/// let x = Tensor::from_slice(&device, &[2, 3], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let outputs = kernel.call().input("x", &x).scalar("scale", 10.0).run()?;
/// assert_eq!(outputs["y"].to_vec::<f32>()?, [60.0, 150.0]);
/// # Ok::<(), warpfold::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a call does nothing until it is run"]
pub struct Call<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) arguments: Arguments<'a>,
    stream: Option<&'a Stream>,
    scratch: Option<&'a View<'a>>,
    communicator: Option<&'a Communicator>,
}

impl<'a> Call<'a> {
    #[inline]
    pub(crate) fn new(kernel: &'a Kernel) -> Call<'a> {
        Call {
            kernel,
            arguments: Arguments::new(kernel.signature()),
            stream: None,
            scratch: None,
            communicator: None,
        }
    }

    /// Gives an input.
    #[inline]
    pub fn input(mut self, name: &str, tensor: &'a View<'_>) -> Call<'a> {
        self.arguments.tensor(self.signature(), name, Role::Input, tensor);
        self
    }

    /// Gives a tensor that the program reads and then overwrites.
    #[inline]
    pub fn inout(mut self, name: &str, tensor: &'a View<'_>) -> Call<'a> {
        self.arguments.tensor(self.signature(), name, Role::InOut, tensor);
        self
    }

    /// Gives the memory for an output. One that is left out is allocated in stream order, and returned in [`Outputs`].
    #[inline]
    pub fn output(mut self, name: &str, tensor: &'a View<'_>) -> Call<'a> {
        self.arguments.tensor(self.signature(), name, Role::Output, tensor);
        self
    }

    /// Gives an input, an inout or an output that lies along a listed axis. All the lists along one have members of the same sizes.
    pub fn list(mut self, name: &str, list: &'a TensorList<'_>) -> Call<'a> {
        self.arguments.list(self.signature(), name, list);
        self
    }

    /// Gives a scalar. Any number is rounded to a float scalar; an integer scalar takes an integer that fits.
    #[inline]
    pub fn scalar(mut self, name: &str, value: impl Element) -> Call<'a> {
        self.arguments.scalar(self.signature(), name, value.widen());
        self
    }

    /// Gives the length of an axis, which is needed where no tensor of the call has that axis.
    #[inline]
    pub fn length(mut self, axis: &str, length: usize) -> Call<'a> {
        self.arguments.length(self.signature(), axis, length);
        self
    }

    /// Queues the call on this stream. The default is the stream that its cudarc views were borrowed for,
    /// or else the one whose [`capture`](Stream::capture) the call is made in, or else the device's default stream.
    #[inline]
    pub fn stream(mut self, stream: &'a Stream) -> Call<'a> {
        self.stream = Some(stream);
        self
    }

    /// Gives the call's scratch memory: a dense tensor of any dtype and at least [`Self::scratch_bytes`],
    /// aligned to 16 bytes, that no call on another stream is using. Without it, what the call needs is
    /// allocated and freed in stream order.
    #[inline]
    pub fn scratch(mut self, memory: &'a View<'_>) -> Call<'a> {
        self.scratch = Some(memory);
        self
    }

    /// Checks every argument, compiles the call's variant if this is its first use, and queues it. Returns
    /// without waiting for the device. It can be run again.
    ///
    /// # Errors
    /// On [`Error::Argument`] and [`Error::Limit`], nothing has been written.
    pub fn run(&self) -> Result<Outputs, Error> {
        let mut checked = Checked::default();
        let stream = self.check(&mut checked)?;
        self.check_has_peers(&checked.values)?;
        let executable = self.kernel.executable(&checked.values)?;
        let scratch = match self.scratch {
            Some(memory) => Some(check_scratch(memory.region(), executable.scratch_bytes(&checked.values)?)?),
            None => None,
        };
        let mut allocated = Vec::new();
        let tensors = self.addresses(&checked.values, stream, &mut allocated)?;
        let views = || self.views().map(|(_, view)| view).chain(allocated.iter().map(|(_, tensor)| tensor));
        let used_on = || views().filter_map(View::used_on);
        match self.home(stream) {
            Some(home) => used_on().for_each(|used_on| used_on.note(home)),
            None => used_on().for_each(UsedOn::lose_track),
        }

        let backend = &**self.kernel.device.backend();
        let turn = Turn::take(backend, stream);
        backend.keep_for_capture(stream, &|| {
            used_on().for_each(UsedOn::lose_track);
            views().filter_map(View::owner).chain([self.kernel.owner()]).collect()
        })?;
        let collective = self.communicator.map(|it| &*it.collective);
        let call =
            Bindings { values: &checked.values, tensors: &tensors, scalars: &checked.scalars, collective };
        let launches = executable.run(backend, stream, call, scratch)?;
        drop(turn);
        Ok(Outputs { allocated, launches })
    }

    /// Checks the call and compiles its variant, without running it.
    pub fn prepare(&self) -> Result<(), Error> {
        self.scratch_bytes().map(drop)
    }

    /// How much [scratch](Self::scratch) memory the call needs. Most need none. It compiles the call's
    /// variant, and tuning that can change the answer.
    pub fn scratch_bytes(&self) -> Result<usize, Error> {
        let values = self.checked()?.values;
        Ok(self.kernel.executable(&values)?.scratch_bytes(&values)? as usize)
    }

    /// The name, dtype and shape of each output that has not been given, for a caller who allocates its own.
    pub fn missing_outputs(&self) -> Result<Vec<(String, DType, Vec<usize>)>, Error> {
        let (values, signature) = (self.checked()?.values, self.signature());
        let describe = |at: usize| {
            let region = signature.dense_region(at, &values)?;
            Ok((signature.tensor(at).name.clone(), DType::from_ir(region.dtype()), region.shape().to_vec()))
        };
        (0..self.arguments.tensors.len())
            .filter(|&at| self.arguments.tensors[at].is_none())
            .map(describe)
            .collect()
    }

    pub(crate) fn checked(&self) -> Result<Checked, Error> {
        let mut checked = Checked::default();
        self.check(&mut checked)?;
        Ok(checked)
    }

    /// Checks all but the size of the scratch memory, and gives the stream to queue on.
    pub(crate) fn check(&self, into: &mut Checked) -> Result<StreamHandle, Error> {
        let (signature, regions) = (self.signature(), self.arguments.regions());
        self.arguments.check(signature, &regions, into)?;
        if self.stream.is_some_and(|stream| *stream.device() != self.kernel.device) {
            return Err(refusal::other_device("stream").into());
        }
        let mut stream = self.stream.map(Stream::handle);
        for (position, view) in self.views() {
            let name = || position.map_or("scratch", |position| &signature.tensor(position).name);
            if *view.device() != self.kernel.device {
                return Err(refusal::other_device(name()).into());
            }
            if !view.is_writable()
                && position.is_none_or(|position| signature.tensor(position).role != Role::Input)
            {
                return Err(refusal::read_only(name()).into());
            }
            if view.stream().is_some_and(|own| *stream.get_or_insert(own) != own) {
                return Err(refusal::other_stream(name()).into());
            }
        }
        if let Some(communicator) = self.communicator {
            if communicator.device != self.kernel.device {
                return Err(refusal::other_device("communicator").into());
            } else if communicator.stream.is_some_and(|own| *stream.get_or_insert(own) != own) {
                return Err(refusal::other_stream("communicator").into());
            }
        }
        signature.check_overlap(&regions)?;
        self.arguments.check_list_memory(signature, self.scratch.map(View::region), &mut stream)?;
        let meets = |scratch: &View<'_>, at: usize| {
            !signature.tensor(at).is_paged() && regions[at].is_some_and(|it| overlap(scratch.region(), it))
        };
        if let Some(other) =
            self.scratch.and_then(|scratch| (0..regions.len()).find(|&at| meets(scratch, at)))
        {
            return Err(refusal::overlap("scratch", &signature.tensor(other).name).into());
        }
        Ok(stream.unwrap_or_else(|| Stream::implied(&self.kernel.device)))
    }

    /// The address of each tensor, once the outputs that were left out have been allocated.
    #[inline]
    pub(crate) fn addresses(
        &self,
        values: &[i64],
        stream: StreamHandle,
        allocated: &mut Vec<(String, Tensor)>,
    ) -> Result<PerTensor<u64>, Error> {
        let mut addresses = PerTensor::new();
        for (position, given) in self.arguments.tensors.iter().enumerate() {
            addresses.push(match given {
                Some(view) => view.region().address(),
                None => {
                    let (device, layout) =
                        (&self.kernel.device, self.signature().dense_region(position, values)?);
                    let tensor = match self.home(stream) {
                        Some(home) => Tensor::allocate_in_order(device, &layout, home)?,
                        None => Tensor::allocate(device, &layout)?,
                    };
                    let address = tensor.region().address();
                    allocated.push((self.signature().tensor(position).name.clone(), tensor));
                    address
                }
            });
        }
        Ok(addresses)
    }

    #[inline]
    pub(crate) fn signature(&self) -> &'a Signature {
        self.kernel.signature()
    }

    /// The stream that it is queued on, or `Some(None)` for the default one. `None` if only the handle is known.
    #[inline]
    fn home(&self, stream: StreamHandle) -> Option<Option<&'a Stream>> {
        (self.stream.is_some() || stream == StreamHandle::DEFAULT).then_some(self.stream)
    }

    /// The tensors given, by position, and then the scratch memory.
    #[inline]
    fn views(&self) -> impl Iterator<Item = (Option<usize>, &View<'a>)> {
        let tensors = self.arguments.tensors.iter().enumerate();
        let given = tensors.filter_map(|(position, view)| Some((Some(position), (*view)?)));
        given.chain(self.scratch.map(|memory| (None, memory)))
    }
}

fn check_scratch(memory: &Region, needed: u64) -> Result<u64, ArgumentError> {
    let found = match memory.span() {
        _ if needed == 0 => return Ok(memory.address()),
        _ if !memory.is_dense() => format!("the strides given are {:?}", memory.strides()),
        bytes if bytes < needed => format!("{bytes} were given"),
        _ if !memory.address().is_multiple_of(Graph::PHASE_BYTES.into()) => {
            format!("the address given is {:#x}", memory.address())
        }
        _ => return Ok(memory.address()),
    };
    Err(refusal::scratch(needed as usize, found))
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("kernel", self.kernel)
            .field("tensors", &&self.arguments.tensors[..])
            .finish_non_exhaustive()
    }
}
