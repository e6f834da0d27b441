//! Gives a plan's scratch tensors their buffers. One that no later launch uses passes its buffer on to another of its size.

use warpfold_ir::graph::{Graph, Role};
use warpfold_ir::plan::{Argument, Launch, Plan};
use warpfold_size::Size;

/// The bytes of a graph's scratch tensors, which launches name by their order here.
pub(crate) fn sizes(graph: &Graph) -> Vec<Size> {
    let tensors = graph.tensors.values().filter(|tensor| tensor.role == Role::Scratch);
    tensors.map(|it| it.numel() * i64::from(it.dtype.bytes())).collect()
}

pub(crate) fn allocate(mut launches: Vec<Launch>, sizes: &[Size]) -> Plan {
    let mut last_uses = vec![0; sizes.len()];
    for (number, launch) in launches.iter_mut().enumerate() {
        scratch_of(launch).for_each(|tensor| last_uses[*tensor] = number);
    }
    // Each buffer's size, and the last launch that uses it.
    let (mut buffers, mut homes): (Vec<(Size, usize)>, _) = (Vec::new(), vec![None; sizes.len()]);
    for (number, launch) in launches.iter_mut().enumerate() {
        for tensor in scratch_of(launch) {
            *tensor = *homes[*tensor].get_or_insert_with(|| {
                let home = buffers
                    .iter()
                    .position(|(size, last)| *last < number && *size == sizes[*tensor])
                    .unwrap_or(buffers.len());
                buffers.resize(buffers.len().max(home + 1), (sizes[*tensor].clone(), 0));
                buffers[home].1 = last_uses[*tensor];
                home
            });
        }
    }
    Plan { launches, scratch: buffers.into_iter().map(|(size, _)| size).collect() }
}

fn scratch_of(launch: &mut Launch) -> impl Iterator<Item = &mut usize> {
    launch
        .dispatch
        .arguments
        .iter_mut()
        .filter_map(|argument| if let Argument::Scratch(tensor) = argument { Some(tensor) } else { None })
}
