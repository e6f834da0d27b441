//! A schedule may use a monoid's fold, its combination, or both, with identities anywhere. All must agree.

use warpfold_ir::graph::{Graph, Node, NodeId, Reduction, Side};
use warpfold_ir::scalar::{Scalar, Type};

use super::{INF, NAN, assert_close, build, expanded};
use crate::{Axis, F64, Val};

type State = Vec<Scalar>;

const LENGTH: usize = 3;

/// Evaluates a reduction's parts directly, for one vector.
struct Interpreter<'a> {
    graph: &'a Graph,
    reduction: &'a Reduction,
    x: [f64; LENGTH],
}

impl Interpreter<'_> {
    /// `place` is a position in the vector, or in a tile of `states`.
    fn evaluate(&self, node: NodeId, states: &[State], place: usize) -> Scalar {
        match self.graph.node(node) {
            Node::Constant(value) => *value,
            Node::Length(_) => Scalar::int(Type::I64, LENGTH as i128),
            Node::Index(_) => Scalar::int(Type::I64, place as i128),
            Node::Load { .. } => Scalar::float(Type::F64, self.x[place]),
            Node::State { side: Side::Left, component, .. } => states[0][*component],
            Node::State { side: Side::Right, component, .. } => states[1][*component],
            Node::State { side: Side::Tile, component, .. } => states[place][*component],
            Node::Apply(op, operands) => op.evaluate(&self.all(operands, states, place), true),
            Node::Across(op, each) => (0..states.len())
                .map(|place| self.evaluate(*each, states, place))
                .reduce(|a, b| op.evaluate(&[a, b], true))
                .unwrap(),
            other => unreachable!("{other:?}"),
        }
    }

    fn all(&self, nodes: &[NodeId], states: &[State], place: usize) -> State {
        nodes.iter().map(|&node| self.evaluate(node, states, place)).collect()
    }

    /// The final state, reached in several ways.
    fn results(&self) -> Vec<State> {
        let monoid = &self.reduction.monoid;
        let combine = |a: State, b: State| self.all(&monoid.combine, &[a, b], 0);
        let fold = |tile: &[State]| self.all(monoid.fold.as_ref().unwrap(), tile, 0);
        let none = || self.all(&monoid.identity, &[], 0);
        let one = |place| self.all(&self.reduction.elements, &[], place);
        vec![
            combine(combine(one(0), one(1)), one(2)),
            combine(combine(none(), none()), combine(one(2), combine(combine(one(1), none()), one(0)))),
            fold(&[one(0), one(1), one(2)]),
            fold(&[none(), fold(&[one(2), none()]), fold(&[none()]), combine(one(1), one(0))]),
        ]
    }
}

/// Checks the sums of some components of the state, on every short vector of special values.
#[track_caller]
fn check_agreement(reduce: impl FnOnce(Val, Axis) -> Val, values: &[f64], components: &[&[usize]]) {
    let program = build(|k| {
        let n = k.axis("n");
        k.output("y", F64, [], reduce(k.input("x", F64, [n]), n));
    });
    let graph = &expanded(&program);
    let reduction = graph.live_nodes().into_iter().find_map(|node| match graph.node(node) {
        Node::Reduced { reduction, .. } => Some(graph.reduction(*reduction)),
        _ => None,
    });
    for case in 0..values.len().pow(LENGTH as u32) {
        let x = std::array::from_fn(|place| values[case / values.len().pow(place as u32) % values.len()]);
        let results = Interpreter { graph, reduction: reduction.unwrap(), x }.results();
        let shown = |state: &State| {
            components
                .iter()
                .map(|parts| parts.iter().map(|&at| state[at].as_float()).sum())
                .collect::<Vec<f64>>()
        };
        for result in &results {
            assert_close(&shown(result), &shown(&results[0]));
        }
    }
}

#[test]
fn every_way_of_combining_agrees() {
    let special = [-INF, -2.5, 0.0, 1.0, 30.0, INF, NAN];
    for reduce in [Val::sum, Val::prod, Val::max, Val::min] {
        check_agreement(reduce, &special, &[&[0]]);
    }
    for reduce in [Val::argmax, Val::argmin, Val::logsumexp] {
        check_agreement(reduce, &special, &[&[0], &[1]]);
    }
    // The sum of squares is not used where the mean is not finite.
    check_agreement(|x, n| x.var(n, 0), &special, &[&[0], &[1, 2]]);
    check_agreement(|x, n| x.var(n, 0), &special[1..5], &[&[3]]);
}
