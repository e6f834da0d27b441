//! The entry point: a graph bound to a call.

use warpfold_ir::graph::{AxisId, Graph, TensorId};
use warpfold_ir::scalar::Scalar;

use crate::call::{Call, CallError, unravel};
use crate::evaluator::Evaluator;
use crate::expected::{Expected, Mismatch};
use crate::tape::Points;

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
        Ok(Reference { graph, evaluator: Evaluator::new(graph, call)? })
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
        let (tensor, numel) = (&self.graph.tensors[id], self.numel(id));
        let store = self.graph.stores.iter().find(|store| store.tensor == id).expect("a written tensor");
        let axes: Vec<AxisId> = tensor.dims.iter().flat_map(|dim| dim.axes.iter().copied()).collect();
        let mut tape = self.evaluator.tape(&[store.value]);
        let mut positions = positions.into_iter().peekable();
        while positions.peek().is_some() {
            let chunk: Vec<u64> = positions.by_ref().take(tape.chunk_size()).collect();
            assert!(chunk.iter().all(|&position| position < numel), "a position past `{}`", tensor.name);
            let mut points = Points::new(&self.evaluator.context);
            points.set(&self.evaluator.context, &axes, &chunk);
            self.evaluator.run(&mut tape, &points);
            for (lane, &position) in chunk.iter().enumerate() {
                each(position, Expected::stored(*tape.root(0).lane(lane), tensor.dtype));
            }
        }
    }
}
