//! Holds the reference to plain Rust loops: its values, that its bounds admit every legal order, and that
//! they admit little else.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{
    Axis, AxisId, Dim, Graph, Monoid, Node, NodeId, Reduction, Role, Side, Store, Tensor,
};
use warpfold_ir::scalar::{DType, Function, Op, Scalar, Type};
use warpfold_reference::{Call, CallError, Expected, Reference, View, longest_chain};

type Plain = fn(f32, f32) -> f32;

/// A graph over one `f32` matrix.
struct Sketch {
    graph: Graph,
    axes: [AxisId; 2],
    x: NodeId,
    precise: bool,
    sharp: bool,
}

impl Sketch {
    fn new(shape: [i64; 2]) -> Sketch {
        let mut graph = Graph::default();
        let axes = shape.map(|length| graph.axes.push(Axis { name: "n".into(), length: length.into() }));
        let tensor = graph.tensors.push(tensor(&graph, "x", DType::F32, &axes, Role::Input));
        Sketch { x: graph.read(tensor), graph, axes, precise: false, sharp: false }
    }

    fn reduce(&mut self, element: NodeId, axis: usize, op: Op) -> NodeId {
        let ty = self.graph.type_of(element);
        let sides =
            [Side::Left, Side::Right].map(|side| self.graph.add(Node::State { side, component: 0, ty }));
        let (identity, combine) = (self.graph.constant(op.identity(ty)), self.graph.apply(op, &sides));
        let monoid = Monoid { identity: vec![identity], combine: vec![combine], commutes: true, fold: None };
        self.graph.reduce(Reduction::total(vec![self.axes[axis]], vec![element], monoid))[0]
    }

    fn evaluate(mut self, value: NodeId, x: View) -> Result<Vec<Expected>, CallError> {
        let axes: Vec<AxisId> = self.graph.axes_of(value).iter().collect();
        let output = tensor(&self.graph, "y", self.graph.type_of(value).dtype(), &axes, Role::Output);
        let tensor = self.graph.tensors.push(output);
        self.graph.stores.push(Store { tensor, value });
        let (precise, sharp) = (self.precise, self.sharp);
        let call = Call { tensors: vec![Some(x), None], precise, sharp, ..Call::default() };
        Ok(Reference::new(&self.graph, call)?.evaluate(tensor))
    }
}

fn tensor(graph: &Graph, name: &str, dtype: DType, axes: &[AxisId], role: Role) -> Tensor {
    let dim =
        |&axis: &AxisId| Dim { name: "n".into(), length: graph.axes[axis].length.clone(), axes: vec![axis] };
    Tensor {
        name: name.into(),
        dtype,
        dims: axes.iter().map(dim).collect(),
        role,
        storage: Default::default(),
    }
}

fn bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// The answer for a matrix of one row.
fn of_row(values: &[f32], define: impl FnOnce(&mut Sketch) -> NodeId) -> Vec<Expected> {
    let shape = [1, values.len() as i64];
    let mut sketch = Sketch::new(shape);
    let value = define(&mut sketch);
    sketch.evaluate(value, View::dense(&bytes(values), &shape)).unwrap()
}

fn reduced(values: &[f32], op: Op) -> Expected {
    of_row(values, |sketch| sketch.reduce(sketch.x, 1, op))[0]
}

fn random(count: usize, low: f32, high: f32) -> Vec<f32> {
    let mut rng = SmallRng::seed_from_u64(count as u64);
    (0..count).map(|_| rng.random_range(low..high)).collect()
}

/// Combines in chains of 256, as a thread may.
fn in_chains(values: &[f32], op: Plain) -> f32 {
    let totals: Vec<f32> =
        values.chunks(256).map(|chain| chain.iter().copied().reduce(op).unwrap()).collect();
    if let [total] = totals[..] { total } else { in_chains(&totals, op) }
}

#[test]
fn whole_numbers_are_summed_exactly_through_any_strides() {
    let values: Vec<f32> = random(60, -9.0, 9.0).into_iter().map(f32::round).collect();
    for (origin, strides) in [(0, [5, 1]), (0, [1, 4]), (59, [-15, -2]), (7, [0, 3])] {
        for axis in 0..2 {
            let mut plain = vec![0.0; [5, 4][axis]];
            for (row, column) in (0..4).flat_map(|row| (0..5).map(move |column| (row, column))) {
                let element = values[(origin + row * strides[0] + column * strides[1]) as usize];
                plain[[column, row][axis] as usize] += f64::from(element);
            }
            let (mut sketch, bytes) = (Sketch::new([4, 5]), bytes(&values));
            let sum = sketch.reduce(sketch.x, axis, Op::Add);
            let found = sketch
                .evaluate(sum, View { bytes: &bytes, origin, shape: vec![4, 5], strides: strides.into() })
                .unwrap();
            assert_eq!(found, plain);
            assert!(found.iter().all(|sum| sum.bound() == 0.0));
        }
    }
}

#[test]
fn bounds_admit_every_order_and_no_dropped_element() {
    let operations: [(Op, Plain, f32, f32); 3] = [
        (Op::Add, |a, b| a + b, 0.5, 1.5),
        (Op::Add, |a, b| a + b, -1.0, 1.0),
        (Op::Mul, |a, b| a * b, 0.99, 1.01),
    ];
    for (op, plain, low, high) in operations {
        for count in [2, 7, 300, 5000] {
            let mut values = random(count, low, high);
            let (expected, rng) = (reduced(&values, op), &mut SmallRng::seed_from_u64(0));
            for _ in 0..20 {
                values.shuffle(rng);
                assert_eq!(expected, f64::from(in_chains(&values, plain)), "{op} of {count}");
            }
            values.sort_by(f32::total_cmp);
            assert_eq!(expected, f64::from(in_chains(&values, plain)), "{op} of {count}, sorted");
            assert_ne!(expected, f64::from(in_chains(&values[1..], plain)), "{op} of {count}, less one");
        }
    }
}

#[test]
fn chains_grow_with_the_logarithm_of_the_count() {
    assert_eq!(
        [0, 1, 2, 256, 1000, 65536, 65537, 1 << 32].map(longest_chain),
        [0, 0, 1, 255, 576, 576, 832, 1088]
    );
}

#[test]
fn special_values_in_reductions() {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    let cases: [(Op, &[f32], f32); 9] = [
        (Op::Add, &[], 0.0),
        (Op::Mul, &[], 1.0),
        (Op::Max, &[], -inf),
        (Op::Max, &[1.0, nan, 3.0], nan),
        (Op::Min, &[inf, inf], inf),
        (Op::Add, &[inf, 1.0, -inf], nan),
        (Op::Add, &[1.0, -inf], -inf),
        (Op::Mul, &[0.0, inf], nan),
        (Op::Mul, &[-2.0, inf], -inf),
    ];
    for (op, values, answer) in cases {
        let expected = reduced(values, op);
        assert_eq!(expected, f64::from(answer), "{op} of {values:?}");
        assert!(
            expected.bound() == 0.0 && expected.may_be_nan() == answer.is_nan(),
            "{op} of {values:?}: {expected}"
        );
    }
}

#[test]
fn a_softmax_is_held_to_a_relative_bound() {
    let values = random(3000, -20.0, 20.0);
    let softmax = |sharp: bool| {
        of_row(&values, |sketch| {
            sketch.sharp = sharp;
            let max = sketch.reduce(sketch.x, 1, Op::Max);
            let shifted = sketch.graph.apply(Op::Sub, &[sketch.x, max]);
            let power = sketch.graph.apply(Op::Math(Function::Exp), &[shifted]);
            let total = sketch.reduce(power, 1, Op::Add);
            sketch.graph.apply(Op::Div, &[power, total])
        })
    };
    let total: f64 = values.iter().map(|&x| f64::from(x).exp()).sum();
    // At worst a term is rescaled at each of several hundred combines.
    for (sharp, share) in [(true, 1e-4), (false, 3e-4)] {
        for (expected, &x) in softmax(sharp).iter().zip(&values) {
            let plain = f64::from(x).exp() / total;
            assert!(*expected == plain && expected.bound() < share * plain, "{expected} against {plain}");
        }
    }
}

#[test]
fn a_product_may_be_fused_unless_the_call_is_precise() {
    let x = 1.0 + 1.0 / 4096.0f32;
    let (rounded, fused) = (f64::from(x * x - x), f64::from(x.mul_add(x, -x)));
    for precise in [false, true] {
        let expected = of_row(&[x], |sketch| {
            sketch.precise = precise;
            let square = sketch.graph.apply(Op::Mul, &[sketch.x, sketch.x]);
            sketch.graph.apply(Op::Sub, &[square, sketch.x])
        })[0];
        assert_eq!((expected == rounded, expected == fused), (true, !precise), "{expected}");
    }
}

#[test]
fn conversions_and_integer_division() {
    let values = [7.9, -7.9, 3e9, f32::NAN, 0.0];
    let quotients = of_row(&values, |sketch| {
        let (whole, divisor) =
            (sketch.graph.apply(Op::Cast(Type::I32), &[sketch.x]), Scalar::int(Type::I32, -2));
        let divisor = sketch.graph.constant(divisor);
        sketch.graph.apply(Op::Div, &[whole, divisor])
    });
    assert_eq!(quotients, values.map(|x| (f64::from(x as i32) / -2.0).floor()));
    let rounded = of_row(&[1.0 + 1.0 / 512.0, 1.0 + 3.0 / 256.0, f32::MAX], |it| {
        it.graph.apply(Op::RoundTo(DType::BF16), &[it.x])
    });
    assert_eq!(rounded, [1.0, 1.015625, f64::INFINITY]);
}

#[test]
fn a_read_outside_its_dim_is_zero() {
    let shifted = of_row(&[1.0, 2.0, 3.0], |sketch| {
        let [row, column] = sketch.axes.map(|axis| sketch.graph.add(Node::Index(axis)));
        let one = sketch.graph.constant(Scalar::int(Type::I64, 1));
        let next = sketch.graph.apply(Op::Add, &[column, one]);
        sketch.graph.add(Node::Load {
            tensor: EntityRef::new(0),
            indices: [row, next].into_iter().collect(),
            guard: None,
        })
    });
    assert_eq!(shifted, [2.0, 3.0, 0.0]);
}

#[test]
fn a_view_that_does_not_fit_is_refused() {
    let evaluate = |shape: &[i64]| {
        let sketch = Sketch::new([2, 3]);
        let x = sketch.x;
        sketch.evaluate(x, View::dense(&[0; 20], shape)).unwrap_err()
    };
    assert!(matches!(evaluate(&[3, 2]), CallError::Shape { .. }));
    assert_eq!(evaluate(&[2, 3]), CallError::Strides("x".into()));
}
