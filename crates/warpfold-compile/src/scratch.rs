//! Gives a plan's scratch tensors their buffers. One that no later launch uses passes its buffer on to another of its size.

use warpfold_ir::graph::{Graph, Role, Round};
use warpfold_ir::plan::{Argument, Exchange, Launch, Plan};
use warpfold_size::Size;

/// The bytes of a graph's scratch tensors, which launches name by their order here.
pub(crate) fn sizes(graph: &Graph) -> Vec<Size> {
    let tensors = graph.tensors.values().filter(|tensor| tensor.role == Role::Scratch);
    tensors.map(|it| it.numel() * i64::from(it.dtype.bytes())).collect()
}

/// `graph` has the plan's collectives, and `sizes` go on to the scratch tensors that were added to it.
pub(crate) fn allocate(graph: &Graph, mut launches: Vec<Launch>, sizes: &[Size]) -> Plan {
    let (exchanges, fixed) = place_exchanges(graph, &mut launches);
    let mut last_uses = vec![0; sizes.len()];
    for (number, launch) in launches.iter_mut().enumerate() {
        scratch_of(launch).for_each(|tensor| last_uses[*tensor] = number);
    }
    // Each buffer's size, and the last launch that uses it.
    let (mut buffers, mut homes): (Vec<(Size, usize)>, _) =
        (fixed.into_iter().map(|size| (size, usize::MAX)).collect(), vec![None; sizes.len()]);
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
    Plan { launches, scratch: buffers.into_iter().map(|(size, _)| size).collect(), exchanges }
}

/// Puts each collective's tensors in two buffers of its own, and gives the bytes of those. It follows the last launch that it sends for.
fn place_exchanges(graph: &Graph, launches: &mut [Launch]) -> (Vec<Exchange>, Vec<Size>) {
    let (mut exchanges, mut buffers) = (Vec::new(), Vec::new());
    for Round { pieces, bytes } in graph.rounds() {
        let mut exchange =
            Exchange { before: 0, sent: buffers.len(), received: buffers.len() + 1, bytes: bytes.clone() };
        buffers.extend([bytes.clone(), bytes * &graph.tensors[pieces[0].0[1]].dims[0].length]);
        for (tensors, offset) in pieces {
            for (tensor, buffer) in tensors.into_iter().zip([exchange.sent, exchange.received]) {
                let own = Argument::Scratch(graph.scratch_number(tensor));
                for (number, launch) in launches.iter_mut().enumerate() {
                    let Some(argument) = launch.dispatch.arguments.iter_mut().find(|it| **it == own) else {
                        continue;
                    };
                    *argument = Argument::Within(buffer, offset.clone());
                    exchange.before =
                        exchange.before.max(if buffer == exchange.sent { number + 1 } else { 0 });
                }
            }
        }
        exchanges.push(exchange);
    }
    (exchanges, buffers)
}

fn scratch_of(launch: &mut Launch) -> impl Iterator<Item = &mut usize> {
    launch
        .dispatch
        .arguments
        .iter_mut()
        .filter_map(|argument| if let Argument::Scratch(tensor) = argument { Some(tensor) } else { None })
}
