//! The entry point: a graph bound to a call.

use warpfold_ir::EntityRef;
use warpfold_ir::graph::{AxisId, Graph, Node, NodeId, TensorId};
use warpfold_ir::scalar::Scalar;

use crate::call::{Call, CallError, unravel};
use crate::estimate::Estimate;
use crate::evaluator::Evaluator;
use crate::expected::{Expected, Mismatch};
use crate::tape::Points;
use crate::{placed, ragged};

/// The answers of one call. Elements are computed on demand, and the reductions behind them only once.
///
/// An element is named by its row-major position. The methods panic if given a tensor that the graph
/// does not write, or a position past its end.
pub struct Reference<'a> {
    graph: &'a Graph,
    evaluator: Evaluator<'a>,
}

impl<'a> Reference<'a> {
    /// Checks the call against a verified graph, and computes nothing yet.
    pub fn new(graph: &'a Graph, call: Call<'a>) -> Result<Reference<'a>, CallError> {
        call.check(graph)?;
        let mut evaluator = Evaluator::new(graph, call)?;
        ragged::check_offsets(&mut evaluator)?;
        Ok(Reference { graph, evaluator })
    }

    /// A tensor's shape in this call.
    pub fn shape(&self, tensor: TensorId) -> Vec<i64> {
        self.evaluator.context.call.shape(self.graph, tensor).expect("the call was checked")
    }

    /// How many elements a written tensor has.
    pub fn numel(&self, tensor: TensorId) -> u64 {
        self.evaluator.context.numel(self.graph.tensors[tensor].axes()).expect("the call was checked")
    }

    /// Every element of a written tensor.
    pub fn evaluate(&mut self, tensor: TensorId) -> Vec<Expected> {
        self.evaluate_at(tensor, 0..self.numel(tensor))
    }

    /// Some elements of a written tensor.
    pub fn evaluate_at(
        &mut self,
        tensor: TensorId,
        positions: impl IntoIterator<Item = u64>,
    ) -> Vec<Expected> {
        let mut all = Vec::new();
        self.visit(tensor, positions, |_, expected| all.push(expected));
        all
    }

    /// Holds a whole written tensor to the reference. `got` gives the element at a position, widened.
    pub fn check(&mut self, tensor: TensorId, got: impl FnMut(u64) -> Scalar) -> Result<(), Box<Mismatch>> {
        self.check_at(tensor, 0..self.numel(tensor), got)
    }

    /// As [`Self::check`], for some elements.
    pub fn check_at(
        &mut self,
        tensor: TensorId,
        positions: impl IntoIterator<Item = u64>,
        mut got: impl FnMut(u64) -> Scalar,
    ) -> Result<(), Box<Mismatch>> {
        let (mut first, mut wrong, mut checked) = (None, 0, 0);
        self.visit(tensor, positions, |position, expected| {
            let got = got(position);
            checked += 1;
            if !expected.admits(got) {
                wrong += 1;
                first.get_or_insert((position, got, expected));
            }
        });
        let Some((position, got, expected)) = first else { return Ok(()) };
        let index = unravel(position, &self.shape(tensor));
        let tensor = self.graph.tensors[tensor].name.clone();
        Err(Box::new(Mismatch { tensor, index, got, expected, wrong, checked }))
    }

    /// Gives `each` some elements of a written tensor, with their positions.
    pub fn visit(
        &mut self,
        id: TensorId,
        positions: impl IntoIterator<Item = u64>,
        mut each: impl FnMut(u64, Expected),
    ) {
        let (graph, tensor, numel) = (self.graph, &self.graph.tensors[id], self.numel(id));
        let store = graph.stores.iter().find(|store| store.tensor == id).expect("a written tensor");
        let positions = positions
            .into_iter()
            .inspect(|&position| assert!(position < numel, "a position past `{}`", tensor.name));
        let mut give = |position: u64, value: Estimate| each(position, Expected::stored(value, tensor.dtype));
        let Node::Placed { value, indices, .. } = graph.node(store.value) else {
            let axes: Vec<AxisId> = tensor.dims.iter().flat_map(|dim| dim.axes.iter().copied()).collect();
            return self.evaluate_node(store.value, &axes, positions, &mut give);
        };

        let (axes, wanted): (Vec<AxisId>, Vec<u64>) =
            (graph.store_axes(store).iter().collect(), positions.collect());
        let shape = self.shape(id);
        let (writers, mut written) =
            (placed::writers(&mut self.evaluator, indices, &axes, &shape, &wanted), Vec::new());
        let writer = |position: &u64| writers.as_ref()?.get(position).copied();
        self.evaluate_node(*value, &axes, wanted.iter().filter_map(writer), &mut |_, value| {
            written.push(value)
        });
        let (before, mut written) = (
            self.evaluator.context.call.tensors[id.index()].as_ref().expect("it is an inout"),
            written.into_iter(),
        );
        for position in &wanted {
            let old = Estimate::exact(before.get(tensor.dtype, *position));
            let value = writer(position).and_then(|_| written.next()).unwrap_or(old);
            give(*position, if writers.is_some() { value } else { old.undetermined(tensor.dtype.widened()) });
        }
    }

    /// Gives `each` a node's value at some row-major positions within `axes`.
    fn evaluate_node(
        &mut self,
        node: NodeId,
        axes: &[AxisId],
        positions: impl Iterator<Item = u64>,
        each: &mut impl FnMut(u64, Estimate),
    ) {
        let (mut tape, mut positions) = (self.evaluator.tape(&[node]), positions.peekable());
        while positions.peek().is_some() {
            let chunk: Vec<u64> = positions.by_ref().take(tape.chunk_size()).collect();
            let mut points = Points::new(&self.evaluator.context);
            points.set(&self.evaluator.context, axes, &chunk);
            self.evaluator.run(&mut tape, &points);
            chunk.iter().enumerate().for_each(|(lane, &position)| each(position, *tape.root(0).lane(lane)));
        }
    }
}
