//! The least time that an H100 could take over a program. It comes from the graph, and takes nothing from any plan.

use std::collections::HashMap;

use warpfold::internals;
use warpfold_ir::graph::{AxisId, AxisSet, Graph, NamedOp, Node, NodeId, Room, TensorId};
use warpfold_ir::scalar::{Function, Op, Type};

use crate::case::LIMIT_READ_BYTES_PER_US;
use crate::{Argument, Case, Declared};

const SECTOR_BYTES: f64 = 32.0;
/// More than the shared memory of all the SMs, so it is what decides whether a pass's input can be kept.
const L2_BYTES: f64 = 50e6;
/// Of all the SMs together, at the boost clock.
const CYCLES_PER_US: f64 = 132.0 * 1980.0;

#[derive(Clone, Copy)]
enum Pipe {
    Float,
    /// Comparisons, selects, extrema and integers.
    Logic,
    Special,
    Double,
}

/// An SM's results a cycle on each pipe.
const PEAKS: [f64; 4] = [128.0, 64.0, 16.0, 64.0];

impl Case {
    /// The greater of the microseconds that memory and the busiest pipe need.
    pub fn bound(&self) -> f64 {
        // A list's length is never declared.
        if self.inputs.iter().any(|input| input.members.is_some()) {
            return self.limit();
        }
        let mut graph = Graph::clone(internals::graph(&self.program(Declared::Static)));
        let room = Room { nodes: usize::MAX, axes: AxisSet::CAPACITY };
        graph.substitute_indices(room, |_| true).expect("the program was held to tighter limits");
        let further = self.further_reads(&graph) / LIMIT_READ_BYTES_PER_US;
        let arithmetic =
            operations(&graph).into_iter().zip(PEAKS).map(|(count, peak)| count / peak / CYCLES_PER_US);
        arithmetic.fold(self.limit() + further, f64::max)
    }

    /// The bytes beyond one read of each input: the rest of each gathered sector, and the passes that find nothing kept.
    fn further_reads(&self, graph: &Graph) -> f64 {
        let argument = |id: TensorId| {
            self.inputs.iter().find(|it| it.name == graph.tensors[id].name).expect("only inputs are loaded")
        };
        let loads = |nodes: &[NodeId]| -> Vec<Load> {
            nodes.iter().filter_map(|&id| Some(Load::of(graph, id, argument(graph.tensor_of(id)?)))).collect()
        };
        let mut bytes: f64 = loads(&graph.live_nodes())
            .iter()
            .map(|it| it.bytes - it.argument.bytes() as f64)
            .filter(|&it| it > 0.0)
            .sum();
        let (levels, mut last_reads) = (levels(graph), HashMap::new());
        for (level, roots) in passes(graph, &levels).into_iter().enumerate() {
            let (mut kept, mut again) = (0.0, 0.0);
            let direct = |roots: &[NodeId]| {
                graph.reachable_through(roots.iter().copied(), |id| graph.bound_axes(id).is_empty())
            };
            for load in loads(&direct(&roots)) {
                let Some(before) = last_reads.insert(load.id, level) else { continue };
                let needed =
                    graph.reachable(roots.iter().copied().filter(|&root| direct(&[root]).contains(&load.id)));
                let waited =
                    needed.iter().filter(|id| levels[id] > before).flat_map(|&id| graph.bound_axes(id));
                (kept, again) =
                    (kept + load.kept_bytes(graph, waited.copied().collect()), again + load.bytes);
            }
            bytes += if kept > L2_BYTES { again } else { 0.0 };
        }
        bytes
    }
}

struct Load<'a> {
    id: NodeId,
    argument: &'a Argument,
    /// The axes of its dims, innermost in memory first.
    dims: Vec<AxisSet>,
    bytes: f64,
}

impl<'a> Load<'a> {
    fn of(graph: &Graph, id: NodeId, argument: &'a Argument) -> Load<'a> {
        let (indices, inside_out) = (graph.operands(id), || argument.order.iter().rev().copied());
        let is_data =
            |dim: usize| graph.reachable([indices[dim]]).iter().any(|&it| graph.tensor_of(it).is_some());
        let run =
            inside_out().take_while(|&dim| !is_data(dim)).map(|dim| argument.shape[dim]).product::<usize>();
        let (run_bytes, whole) = ((run * argument.dtype.bytes()) as f64, argument.bytes() as f64);
        // A run that starts anywhere reaches into one more sector than it fills, less what its alignment saves.
        let alignment = f64::from(1 << (run_bytes as u64).trailing_zeros().min(5));
        let gathered = numel(graph, graph.axes_of(id)) / run as f64 * (run_bytes + SECTOR_BYTES - alignment);
        let bytes = if inside_out().any(is_data) && whole > L2_BYTES { gathered } else { whole };
        Load { id, argument, dims: inside_out().map(|dim| graph.axes_of(indices[dim])).collect(), bytes }
    }

    /// What must be kept of it while reductions along some axes finish: all its elements along those, in whole sectors.
    fn kept_bytes(&self, graph: &Graph, along: AxisSet) -> f64 {
        let (element, all) =
            (self.argument.dtype.bytes() as f64, self.dims.iter().fold(AxisSet::EMPTY, |a, &b| a | b));
        let run =
            self.dims.iter().take_while(|&&dim| along.includes(dim)).fold(AxisSet::EMPTY, |a, &b| a | b);
        let run_bytes = numel(graph, run) * element;
        (numel(graph, (all & along) - run) * run_bytes.max(SECTOR_BYTES)).min(self.bytes)
    }
}

fn numel(graph: &Graph, axes: AxisSet) -> f64 {
    let length =
        |axis: AxisId| graph.axes[axis].length.as_constant().expect("the lengths are declared") as f64;
    axes.iter().map(length).product()
}

/// What a reduction takes of each element.
fn elements(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    match graph.node(id) {
        Node::Reduced { reduction, .. } => graph.reduction(*reduction).elements.clone(),
        Node::Named(named) => named.bound.to_vec(),
        _ => Vec::new(),
    }
}

/// For each node, the reductions that must finish one after another before it is known.
fn levels(graph: &Graph) -> HashMap<NodeId, usize> {
    let mut levels = HashMap::new();
    for id in graph.live_nodes() {
        let level = graph.operands(id).iter().map(|it| levels[it]).max().unwrap_or(0);
        levels.insert(id, level + usize::from(!graph.bound_axes(id).is_empty()));
    }
    levels
}

/// For each level, what is reduced or stored as soon as that is reached.
fn passes(graph: &Graph, levels: &HashMap<NodeId, usize>) -> Vec<Vec<NodeId>> {
    let mut passes = vec![Vec::new(); levels.values().max().map_or(0, |last| last + 1)];
    for (&id, level) in levels.iter().filter(|it| !graph.bound_axes(*it.0).is_empty()) {
        passes[level - 1].extend(elements(graph, id));
    }
    graph.stores.iter().for_each(|store| passes[levels[&store.value]].push(store.value));
    passes
}

/// The results that each pipe must give, with each node computed once, and a product free beside an addition.
fn operations(graph: &Graph) -> [f64; 4] {
    let (live, mut counts) = (graph.live_nodes(), [0.0; 4]);
    let is_product = |id: &NodeId| matches!(graph.node(*id), Node::Apply(Op::Mul, _));
    for &id in &live {
        let ty = graph.type_of(graph.operands(id).last().copied().unwrap_or(id));
        let float = if ty == Type::F64 { Pipe::Double } else { Pipe::Float };
        let (add, special) = match ty {
            Type::F64 => (Pipe::Double, Pipe::Double),
            Type::F32 => (Pipe::Float, Pipe::Special),
            _ => (Pipe::Logic, Pipe::Logic),
        };
        let pipes: &[Pipe] = match graph.node(id) {
            Node::Apply(Op::Neg | Op::Abs | Op::Cast(_) | Op::Bitcast(_), _) => &[],
            Node::Apply(Op::Add | Op::Sub, terms) if terms.iter().any(is_product) => &[],
            Node::Apply(Op::Add | Op::Sub | Op::Mul | Op::Fma, _) => &[add],
            Node::Apply(Op::Div, by) if graph.axes_of(by[1]) != graph.axes_of(id) => &[add],
            Node::Apply(Op::Math(Function::Sigmoid), _) => &[special, special],
            Node::Apply(Op::Math(_) | Op::Div, _) => &[special],
            Node::Apply(..) if !graph.axes_of(id).is_empty() => &[Pipe::Logic],
            Node::Reduced { reduction, component } => {
                let reduction = graph.reduction(*reduction);
                match graph.node(reduction.monoid.combine[*component]) {
                    Node::Apply(Op::Add, _) if is_product(&reduction.elements[*component]) => &[],
                    Node::Apply(Op::Add | Op::Mul, _) => &[add],
                    _ => &[Pipe::Logic],
                }
            }
            Node::Named(named) => match named.op {
                NamedOp::Mean if is_product(&named.body()) => &[],
                NamedOp::Mean | NamedOp::Centre | NamedOp::L2Norm => &[float],
                NamedOp::LogSumExp => &[Pipe::Logic, float, float, special],
                op if op.part().is_some() => &[Pipe::Logic],
                _ => &[float, float],
            },
            _ => &[],
        };
        pipes.iter().for_each(|&pipe| counts[pipe as usize] += numel(graph, graph.domain_of(id)));
    }
    counts
}

#[cfg(test)]
mod tests {
    use warpfold::F32;

    use crate::{Case, Op};

    #[test]
    fn a_second_read_counts_only_for_a_row_that_l2_cannot_hold() {
        let extra = |shape: &[usize]| {
            let case = Case::new(Op::RmsNorm, F32, shape).unwrap();
            case.bound() / case.limit()
        };
        let softmax = Case::new(Op::Softmax, F32, &[4, 4_000_000]).unwrap();
        assert_eq!((softmax.bound(), extra(&[4096, 4096])), (softmax.limit(), 1.0));
        let long = Case::new(Op::SoftmaxBwd, F32, &[2, 40_000_000]).unwrap();
        assert!((1.6..1.7).contains(&(long.bound() / long.limit())), "{}", long.bound() / long.limit());
    }

    #[test]
    fn a_column_sum_that_nothing_waits_for_costs_no_second_read() {
        let case = Case::new(Op::RmsNormBwd, F32, &[32768, 4096]).unwrap();
        assert_eq!(case.bound(), case.limit());
    }

    #[test]
    fn a_pairwise_program_is_bound_by_its_arithmetic() {
        let bound = Case::parse("vq_nearest", "own", "full").unwrap().bound();
        let expected = 2.0 * 65536.0 * 1024.0 * 64.0 / (128.0 * 132.0 * 1980.0);
        assert!((bound / expected - 1.0).abs() < 0.01, "{bound}");
    }
}
