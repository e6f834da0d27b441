//! A trial of an unsharded program, run by several ranks that each hold a part of one axis.

use std::thread;

use warpfold::{Communicator, Device, Program, Tensor, internals};
use warpfold_ir::EntityRef;
use warpfold_ir::graph::NodeId;
use warpfold_ir::scalar::Scalar;

use super::buffer::Buffer;
use super::trial::text;
use super::{Trial, guarded};

impl Trial<'_> {
    /// Holds `program`, which is the case's with `axis` sharded, to the case's reference. Each rank has a part of that length.
    pub fn run_sharded(mut self, program: &Program, axis: &str, parts: &[usize]) -> Result<(), String> {
        self.buffers.iter_mut().for_each(Buffer::tidy_bools);
        let graph = internals::graph(program);
        let sharded = graph.sharding.ok_or("the program has no sharded axis")?.axis;
        let along =
            |tensor: &warpfold_ir::graph::Tensor| tensor.dims.iter().position(|dim| dim.axes == [sharded]);
        let dims: Vec<Option<usize>> = graph.tensors.values().map(along).collect();
        // A float reduction that each rank makes for itself follows its own schedule.
        let is_own_total = |&id: &NodeId| {
            let is_of_floats = graph.operands(id).iter().any(|&it| graph.type_of(it).is_float());
            is_of_floats && !graph.bound_axes(id).is_empty() && !graph.bound_axes(id).contains(&sharded)
        };
        let may_differ = |tensor: usize| {
            let stored = graph.stores.iter().filter(|it| it.tensor.index() == tensor).map(|it| it.value);
            let is_gathered = |id: NodeId| graph.bound_axes(id).contains(&sharded);
            graph.reachable_through(stored, |id| !is_gathered(id)).iter().any(is_own_total)
        };
        let offset = |rank: usize| parts[..rank].iter().sum::<usize>();

        let run_rank = |rank: Communicator| {
            let (device, start, length) = (rank.device(), offset(rank.rank()), parts[rank.rank()]);
            let kernel = device.compile_with(program, &self.case.options).map_err(text)?;
            let mut tensors: Vec<(Tensor, Tensor)> = self.upload(device)?;
            for ((_, tensor), dim) in tensors.iter_mut().zip(&dims) {
                if let Some(dim) = dim {
                    *tensor = tensor.slice(*dim, start..start + length).map_err(text)?;
                }
            }
            let call = self.call_without(&kernel, &tensors, Some(axis)).length(axis, length);
            let stream = device.stream().map_err(text)?;
            let call = call.stream(&stream).communicator(&rank).part(start, offset(parts.len()));
            call.check_ranks().and_then(|()| call.run()).and_then(|_| stream.synchronize()).map_err(text)?;
            self.written(&tensors)
        };
        let device =
            |_| if self.case.target.is_some() { super::device_for(self.case) } else { super::device() };
        let devices: Vec<Device> = parts.iter().map(device).collect();
        let results: Vec<Result<Vec<Vec<Scalar>>, String>> = thread::scope(|scope| {
            let start = |rank| scope.spawn(|| guarded(|| run_rank(rank)));
            let threads: Vec<_> = internals::ranks(devices).into_iter().map(start).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        let failures: Vec<String> = results.iter().filter_map(|result| result.clone().err()).collect();
        if !failures.is_empty() {
            return Err(failures.join("\n"));
        }

        let ranks: Vec<Vec<Vec<Scalar>>> = results.into_iter().flatten().collect();
        let mut whole = ranks[0].clone();
        for (tensor, (buffer, dim)) in self.buffers.iter().zip(dims).enumerate() {
            let shape = &buffer.placement.shape;
            for (rank, written) in ranks.iter().enumerate() {
                let Some(dim) = dim else {
                    let differing =
                        written[tensor].iter().zip(&whole[tensor]).find(|(a, b)| a.bits() != b.bits());
                    if let Some((own, first)) = differing.filter(|_| !may_differ(tensor)) {
                        return Err(format!(
                            "rank {rank} has {own:?} in `{}`, and rank 0 {first:?}",
                            buffer.name
                        ));
                    }
                    continue;
                };
                let inner = shape[dim + 1..].iter().product::<usize>() * buffer.dtype.count() as usize;
                let is_own =
                    |at: &usize| (offset(rank)..offset(rank + 1)).contains(&(at / inner % shape[dim]));
                (0..written[tensor].len())
                    .filter(is_own)
                    .for_each(|at| whole[tensor][at] = written[tensor][at]);
            }
        }
        self.check(&whole)
    }
}
