//! Turns tensors of 4-bit pairs into tensors of bytes. The axis within a pair leaves the tensor: a load shifts by its index, and a
//! store sums over it, so that no two threads share a byte.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{AxisId, Graph, Node, NodeId, Operands, Over, Store, TensorId};
use warpfold_ir::scalar::{DType, Op, Type};

use crate::term::{self, Term};

/// A tensor's own dtype, and the axis within its pairs.
#[derive(Clone, Copy)]
struct Pairs {
    dtype: DType,
    half: AxisId,
}

pub(crate) fn pairs_as_bytes(program: &Graph) -> Graph {
    if !program.tensors.values().any(|tensor| tensor.dtype.is_pair()) {
        return program.clone();
    }
    let (mut graph, mut paired) = (program.without_nodes(), FxHashMap::default());
    for (id, tensor) in graph.tensors.iter_mut().filter(|(_, tensor)| tensor.dtype.is_pair()) {
        let last = tensor.dims.len() - 1;
        tensor.dims[last].length = tensor.extent(last);
        let half = tensor.dims[last].axes.pop().expect("its last dim was split into pairs");
        paired.insert(id, Pairs { dtype: std::mem::replace(&mut tensor.dtype, DType::U8), half });
    }
    let mut known = FxHashMap::default();
    for id in program.live_nodes() {
        if let Node::Load { tensor, indices, .. } = program.node(id)
            && let Some(pairs) = paired.get(tensor)
        {
            graph.import(program, indices.iter().copied(), &mut known);
            let indices = of_byte(&mut graph, *tensor, indices.iter().map(|index| known[index]).collect());
            let byte = graph.add(Node::Load { tensor: *tensor, indices, guard: None });
            known.insert(id, term::write(&mut graph, byte, |byte| pairs.unpack(byte).id));
        }
    }
    graph.import(program, program.stores.iter().map(|store| store.value), &mut known);
    for &Store { tensor, value } in &program.stores {
        let value = paired
            .get(&tensor)
            .map_or(known[&value], |pairs| pairs.stored(&mut graph, tensor, known[&value]));
        graph.stores.push(Store { tensor, value });
    }
    graph
}

/// The last index of a tensor of pairs is always its dim's own position.
fn of_byte(graph: &mut Graph, tensor: TensorId, mut indices: Operands) -> Operands {
    let last = indices.len() - 1;
    indices[last] = graph.flat_index(&graph.tensors[tensor].dims[last].axes.clone());
    indices
}

impl Pairs {
    fn shift(self, any: Term<'_>) -> Term<'_> {
        (any.position(&[self.half]) * self.dtype.bits()).cast(Type::I32)
    }

    fn unpack(self, byte: Term<'_>) -> Term<'_> {
        let (shift, above) = (self.shift(byte), i32::BITS - self.dtype.bits());
        match self.dtype {
            DType::I4X2 => (byte << (byte.like(above) - shift)) >> above,
            DType::U4X2 => (byte >> shift) & 15,
            _ => (byte >> shift).apply(Op::Decode(self.dtype), &[]),
        }
    }

    fn stored(self, graph: &mut Graph, tensor: TensorId, value: NodeId) -> NodeId {
        if let Node::Placed { value, indices, placing } = graph.node(value).clone() {
            let (value, indices) = (self.stored(graph, tensor, value), of_byte(graph, tensor, indices));
            return graph.add(Node::Placed { value, indices, placing });
        }
        term::write(graph, value, |value| {
            let code =
                if value.ty().is_float() { value.apply(Op::Encode(self.dtype), &[]) } else { value & 15 };
            (code << self.shift(code)).total(Op::Add, &Over { axes: vec![self.half], span: None }).id
        })
    }
}
