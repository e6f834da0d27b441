//! A compiled plan: first as images that can be stored, then loaded and ready to launch.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use warpfold_ir::EntityRef;
use warpfold_ir::plan::{Argument, Dispatch, Exchange};
use warpfold_ir::target::Target;
use warpfold_size::Size;

use crate::Error;
use crate::backend::{ALLOCATION_ALIGNMENT, Backend, BackendError, Entry, Function, Grid, StreamHandle};
use crate::collective::Collective;
use crate::work::side_by_side;

/// All of a plan that launching needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Binary {
    pub launches: Vec<(Entry, Dispatch)>,
    pub scratch: Vec<Size>,
    pub exchanges: Vec<Exchange>,
    pub images: Vec<Vec<u8>>,
}

#[cfg(feature = "jit")]
impl Binary {
    /// Joins a plan with the image of each of its kernels.
    pub(crate) fn new(plan: &warpfold_ir::plan::Plan, images: Vec<Vec<u8>>) -> Binary {
        let launches =
            plan.launches.iter().map(|launch| (Entry::of(launch), launch.dispatch.clone())).collect();
        Binary { launches, scratch: plan.scratch.clone(), exchanges: plan.exchanges.clone(), images }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a plan is plain data")
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Binary> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Binary {
    /// A kernel that `earlier` also has is shared with it, since on a GPU loading is most of compiling.
    pub(crate) fn load(
        &self,
        backend: &dyn Backend,
        earlier: Option<(&Binary, &Executable)>,
    ) -> Result<Executable, BackendError> {
        let load = |&kernel: &(&Entry, &Vec<u8>)| {
            let mut loaded =
                earlier.iter().flat_map(|(binary, loaded)| binary.kernels().zip(&*loaded.launches));
            match loaded.find(|&(known, _)| known == kernel) {
                Some((_, (function, _))) => Ok(function.clone()),
                None => backend.load(kernel.1, kernel.0).map(Arc::from),
            }
        };
        let functions =
            side_by_side(&Vec::from_iter(self.kernels()), load).into_iter().collect::<Result<Vec<_>, _>>()?;
        let launches =
            functions.into_iter().zip(self.launches.iter().map(|(_, dispatch)| dispatch.clone())).collect();
        Ok(Executable { launches, scratch: self.scratch[..].into(), exchanges: self.exchanges[..].into() })
    }

    fn kernels(&self) -> impl Iterator<Item = (&Entry, &Vec<u8>)> {
        self.launches.iter().map(|(entry, _)| entry).zip(&self.images)
    }
}

/// A checked call.
#[derive(Clone, Copy)]
pub struct Bindings<'a> {
    /// The value of each symbol.
    pub values: &'a [i64],
    /// The address of each tensor argument.
    pub tensors: &'a [u64],
    /// The widened bits of each scalar argument.
    pub scalars: &'a [u64],
    /// The other ranks. Without them, each is taken to send what this one does.
    pub collective: Option<&'a dyn Collective>,
}

/// A loaded plan. It is cheap to clone.
#[derive(Clone)]
pub struct Executable {
    launches: Arc<[(Arc<dyn Function>, Dispatch)]>,
    scratch: Arc<[Size]>,
    exchanges: Arc<[Exchange]>,
}

/// The launches of one call, with every number worked out.
#[derive(Default)]
pub struct Launches<'a> {
    grids: SmallVec<[Resolved<'a>; 8]>,
    /// Those of every launch, end to end.
    arguments: SmallVec<[u64; 96]>,
    gathers: Vec<Gather>,
}

/// A collective, and how many of the grids come first.
struct Gather {
    before: usize,
    from: u64,
    to: u64,
    bytes: u64,
    ranks: u64,
}

struct Resolved<'a> {
    function: &'a dyn Function,
    blocks: u32,
    shared_bytes: u32,
    argument_count: usize,
}

impl Executable {
    /// The scratch memory that a call needs.
    #[inline]
    pub fn scratch_bytes(&self, values: &[i64]) -> Result<u64, Error> {
        self.scratch_offset(self.scratch.len(), values)
    }

    /// Queues a call, and says how many launches that took. `scratch` is the address of at least
    /// [`Self::scratch_bytes`] bytes; without it they are allocated and freed in stream order.
    pub fn run(
        &self,
        backend: &dyn Backend,
        stream: StreamHandle,
        call: Bindings<'_>,
        scratch: Option<u64>,
    ) -> Result<usize, Error> {
        let run_at = |scratch| {
            let mut launches = Launches::default();
            self.resolve(call, scratch, &mut launches)?;
            let gather = |&Gather { from, to, bytes, ranks, .. }: &Gather| match call.collective {
                Some(collective) => collective.all_gather(stream, from, to, bytes),
                None => (0..ranks).try_for_each(|rank| backend.copy(stream, from, to + rank * bytes, bytes)),
            };
            launches.each_step(|function, grid| function.launch(stream, grid), gather)?;
            Ok(launches.grids.len())
        };
        if let Some(address) = scratch {
            return run_at(address);
        }
        let bytes = self.scratch_bytes(call.values)?;
        if bytes == 0 {
            return run_at(0);
        }
        let address = backend.allocate_on(stream, bytes)?;
        let outcome: Result<usize, Error> = run_at(address);
        let freed = backend.free_on(stream, address);
        let count = outcome?;
        freed?;
        Ok(count)
    }

    /// Works out every launch before any is queued, so that a call past a limit writes nothing.
    pub fn resolve<'a>(
        &'a self,
        call: Bindings<'_>,
        scratch: u64,
        into: &mut Launches<'a>,
    ) -> Result<(), Error> {
        let mut exchanges = self.exchanges.iter().peekable();
        for (number, (function, dispatch)) in self.launches.iter().enumerate() {
            while let Some(exchange) = exchanges.next_if(|it| it.before == number) {
                into.gathers.extend(self.gather(exchange, into.grids.len(), scratch, call.values)?);
            }
            let blocks = evaluate(&dispatch.blocks, call.values)?;
            if blocks == 0 {
                continue;
            }
            if blocks > Target::MAX_BLOCKS {
                return Err(Error::Limit(format!("the call needs {blocks} blocks, more than a grid holds")));
            }
            for argument in &dispatch.arguments {
                into.arguments.push(match argument {
                    Argument::Tensor(tensor) => call.tensors[tensor.index()],
                    Argument::Scratch(buffer) => scratch + self.scratch_offset(*buffer, call.values)?,
                    Argument::Within(buffer, offset) => {
                        scratch
                            + self.scratch_offset(*buffer, call.values)?
                            + evaluate(offset, call.values)? as u64
                    }
                    Argument::Scalar(scalar) => call.scalars[scalar.index()],
                    Argument::Size(size) => evaluate(size, call.values)? as u64,
                });
            }
            let shared_bytes = evaluate(&dispatch.shared_bytes, call.values)? as u32;
            let argument_count = dispatch.arguments.len();
            into.grids.push(Resolved {
                function: &**function,
                blocks: blocks as u32,
                shared_bytes,
                argument_count,
            });
        }
        for exchange in exchanges {
            into.gathers.extend(self.gather(exchange, into.grids.len(), scratch, call.values)?);
        }
        Ok(())
    }

    /// `None` if there is nothing to send, which is then so on every rank.
    fn gather(
        &self,
        exchange: &Exchange,
        before: usize,
        scratch: u64,
        values: &[i64],
    ) -> Result<Option<Gather>, Error> {
        let (bytes, all) = (
            evaluate(&exchange.bytes, values)? as u64,
            evaluate(&self.scratch[exchange.received], values)? as u64,
        );
        let (from, to) =
            (self.scratch_offset(exchange.sent, values)?, self.scratch_offset(exchange.received, values)?);
        Ok(all.checked_div(bytes).map(|ranks| Gather {
            before,
            from: scratch + from,
            to: scratch + to,
            bytes,
            ranks,
        }))
    }

    #[inline]
    fn scratch_offset(&self, buffer: usize, values: &[i64]) -> Result<u64, Error> {
        self.scratch[..buffer].iter().try_fold(0u64, |offset, size| {
            let bytes = (evaluate(size, values)? as u64).next_multiple_of(ALLOCATION_ALIGNMENT);
            Ok(offset.saturating_add(bytes))
        })
    }
}

impl Launches<'_> {
    /// Hands each launch in turn to `launch`, and leaves any collectives out.
    #[inline]
    pub fn each(
        &self,
        launch: impl FnMut(&dyn Function, Grid<'_>) -> Result<(), BackendError>,
    ) -> Result<(), BackendError> {
        self.each_step(launch, |_| Ok(()))
    }

    #[inline]
    fn each_step(
        &self,
        mut launch: impl FnMut(&dyn Function, Grid<'_>) -> Result<(), BackendError>,
        gather: impl Fn(&Gather) -> Result<(), BackendError>,
    ) -> Result<(), BackendError> {
        let (mut rest, mut gathers) = (&self.arguments[..], self.gathers.iter().peekable());
        for (number, &Resolved { function, blocks, shared_bytes, argument_count }) in
            self.grids.iter().enumerate()
        {
            while let Some(due) = gathers.next_if(|it| it.before == number) {
                gather(due)?;
            }
            let arguments;
            (arguments, rest) = rest.split_at(argument_count);
            launch(function, Grid { blocks, shared_bytes, arguments })?;
        }
        // A rank with an empty part may have nothing left to launch, and the others still wait for it.
        gathers.try_for_each(gather)
    }
}

#[inline]
fn evaluate(size: &Size, values: &[i64]) -> Result<i64, Error> {
    size.evaluate(values).ok_or_else(|| Error::Limit("a size of the call does not fit 64 bits".into()))
}
