//! The named nodes, each by its definition.

mod log_sum_exp;
mod mean;
mod ranking;
mod spread;
mod standings;
mod survey;

use warpfold_ir::graph::{Graph, NamedOp, Node, NodeId, Part};
use warpfold_ir::scalar::Type;

use self::ranking::Question;
pub use self::spread::Spread;
pub use self::standings::Standings;
use crate::estimate::Estimate;
use crate::evaluator::{Context, Outcome, Reducer};
use crate::ragged;

/// Named ops that are read off the same summary of a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Mean,
    Spread { centred: bool },
    LogSumExp,
    Ranking(Question),
    Offsets,
}

impl Family {
    pub fn of(op: NamedOp) -> Option<Family> {
        Some(match op {
            NamedOp::Mean => Family::Mean,
            NamedOp::Centre | NamedOp::Variance | NamedOp::Deviation => Family::Spread { centred: true },
            NamedOp::L2Norm => Family::Spread { centred: false },
            NamedOp::Normalised { centred } => Family::Spread { centred },
            NamedOp::LogSumExp => Family::LogSumExp,
            NamedOp::Boundary | NamedOp::Owner => Family::Offsets,
            _ => Family::Ranking(Question::of(op)?),
        })
    }
}

/// The type that a named node's summary is worked out in.
pub fn working_type(graph: &Graph, id: NodeId) -> Type {
    match graph.node(id) {
        Node::Named(it) if it.op.part().is_some() => graph.type_of(it.body()),
        _ => graph.type_of(id),
    }
}

/// For rows of `count` elements.
pub fn reducer(context: &Context, id: NodeId, count: u64) -> Box<dyn Reducer> {
    let Node::Named(named) = context.graph.node(id) else { unreachable!("{id} is named") };
    let (body, ty, sharp) =
        (context.graph.type_of(named.body()), context.graph.type_of(id), context.call.sharp);
    let keeps_range = context.call.precise || !body.is_float();
    match Family::of(named.op).expect("an `at` has no rows") {
        Family::Mean if body.is_float() => Box::new(mean::OfFloats::new(context, named, count)),
        Family::Mean => Box::new(mean::OfIntegers::new(count)),
        Family::Spread { centred } => {
            let keeps_range = keeps_range || !centred;
            Box::new(survey::Survey::new(spread::Setting { ty, count, centred, sharp, keeps_range }))
        }
        Family::LogSumExp => Box::new(log_sum_exp::LogSumExp::new(context, ty, count)),
        Family::Ranking(question) => Box::new(ranking::Ranking::new(question, body)),
        Family::Offsets => Box::<ragged::Offsets>::default(),
    }
}

/// What a node takes from the outcome of its row.
#[derive(Clone, Copy)]
pub enum Reading {
    /// Of a state that has `width`.
    Component {
        component: usize,
        width: usize,
    },
    Named(NamedOp),
}

impl Reading {
    /// `None` where the answer is unspecified. A stretch of a scan has a state at each `place`.
    #[inline]
    pub fn of<'a>(
        self,
        outcome: &Outcome,
        place: usize,
        free: impl Fn(usize) -> &'a Estimate,
    ) -> Option<Estimate> {
        match (self, outcome) {
            (Reading::Component { component, width }, Outcome::State(states)) => {
                Some(states[place * width + component])
            }
            (Reading::Named(NamedOp::Best { part, .. }), Outcome::State(state)) => Some(state[part as usize]),
            (Reading::Named(NamedOp::Reach { part }), Outcome::Standings(row)) => {
                Some(row.reach(free(0).int())[part as usize])
            }
            (
                Reading::Named(NamedOp::Top { part, .. } | NamedOp::Sorted { part, .. }),
                Outcome::State(places),
            ) => {
                let at = |place: i128| {
                    places.get(2 * usize::try_from(place).ok()? + usize::from(part == Part::Index)).copied()
                };
                let place = free(0).int();
                (place.low..=place.high).try_fold(at(place.value)?, |all, other| Some(all.or(&at(other)?)))
            }
            (_, Outcome::Open) => None,
            (Reading::Named(op @ (NamedOp::Boundary | NamedOp::Owner)), Outcome::State(offsets)) => {
                ragged::read_offsets(op, offsets, free(0))
            }
            (Reading::Named(_), Outcome::State(state)) => Some(state[0]),
            (Reading::Named(op), Outcome::Spread(spread)) => Some(Estimate::Float(match op {
                NamedOp::Centre => spread.centre(),
                NamedOp::Variance | NamedOp::Deviation => {
                    spread.variance(free(0).float(), op == NamedOp::Deviation)
                }
                NamedOp::L2Norm => spread.norm(),
                _ => spread.normalised(free(0), free(1).float()),
            })),
            _ => unreachable!("each reading has its own kind of outcome"),
        }
    }
}
