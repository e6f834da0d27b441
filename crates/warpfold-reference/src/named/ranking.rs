//! Collects the elements of a row that could have a place among its best.

use std::ops::Range;

use warpfold_ir::graph::NamedOp;
use warpfold_ir::scalar::{Op, Type};

use super::standings::{Contender, NAN, Rank, Standings};
use crate::estimate::{Estimate, Float, Int};
use crate::evaluator::{Outcome, Reducer};
use crate::tape::Tape;

/// What is asked of a row's order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    /// So many of the best, in the order of their ranks or else of their indices.
    Best {
        least: bool,
        count: usize,
        is_ordered: bool,
    },
    /// Every element. The ascending order is the descending one backwards, with ties the other way round.
    Sorted {
        is_descending: bool,
    },
    Reach,
}

pub struct Ranking {
    question: Question,
    ty: Type,
    seen: u64,
    /// The elements that could still have a place.
    contenders: Vec<Contender>,
    /// What an element must be able to reach to join them.
    bar: Option<Rank>,
    /// How many there may be before the bar is raised again.
    room: usize,
}

impl Question {
    pub fn of(op: NamedOp) -> Option<Question> {
        Some(match op {
            NamedOp::Best { least, .. } => Question::Best { least, count: 1, is_ordered: true },
            NamedOp::Top { count, is_ordered, .. } => Question::Best { least: false, count, is_ordered },
            NamedOp::Sorted { is_descending, .. } => Question::Sorted { is_descending },
            NamedOp::Reach { .. } => Question::Reach,
            _ => return None,
        })
    }

    fn is_least(self) -> bool {
        matches!(self, Question::Best { least: true, .. })
    }
}

impl Ranking {
    pub fn new(question: Question, ty: Type) -> Ranking {
        let room = if let Question::Best { count, .. } = question { 2 * count } else { usize::MAX };
        Ranking { question, ty, seen: 0, contenders: Vec::new(), bar: None, room }
    }

    /// At its value, at its worst and at its best.
    fn merits(&self, element: &Estimate) -> [i128; 3] {
        let sign = if self.question.is_least() { -1 } else { 1 };
        let of_float = |x: f64| {
            if x.is_nan() { NAN } else { i128::from(x.abs().to_bits()) * if x < 0.0 { -sign } else { sign } }
        };
        let [value, low, high] = match element {
            Estimate::Int(int) => [int.value, int.low, int.high].map(|it| it * sign),
            Estimate::Float(float) if !float.has_numbers() => return [NAN; 3],
            Estimate::Float(float) => [float.value, float.low, float.high].map(of_float),
        };
        let may_be_nan = matches!(element, Estimate::Float(Float { nan: true, .. }));
        let (worst, best) = (low.min(high), if may_be_nan { NAN } else { low.max(high) });
        [value.clamp(worst, best), worst, best]
    }
}

impl Reducer for Ranking {
    fn push(&mut self, elements: &Tape, lanes: Range<usize>) {
        let later = if self.question == (Question::Sorted { is_descending: false }) { 1 } else { -1 };
        for lane in lanes {
            let (element, index) = (*elements.root(0).lane(lane), self.seen);
            let ranks = self.merits(&element).map(|merit| (merit, later * index as i64));
            let weight = if self.question == Question::Reach {
                *elements.root(1).lane(lane).int()
            } else {
                Int::exact(1)
            };
            self.seen += 1;
            if Some(ranks[2]) >= self.bar && weight.high > 0 {
                self.contenders.push(Contender {
                    element,
                    index,
                    ranks,
                    weights: [weight.value, weight.low, weight.high].map(|it| it as u32),
                });
            }
            if let (Question::Best { count, .. }, true) = (self.question, self.contenders.len() > self.room) {
                let mut worst: Vec<Rank> = self.contenders.iter().map(|it| it.ranks[1]).collect();
                let bar = *worst.select_nth_unstable_by(count - 1, |a, b| b.cmp(a)).1;
                self.contenders.retain(|contender| contender.ranks[2] >= bar);
                (self.bar, self.room) = (Some(bar), 2 * self.contenders.len());
            }
        }
    }

    fn end_pass(&mut self) -> Option<Outcome> {
        let Ranking { question, ty, contenders, .. } =
            std::mem::replace(self, Ranking::new(self.question, self.ty));
        let (least, length) = (question.is_least(), contenders.len());
        let standings = Standings::new(contenders, least, ty);
        let places: Vec<[Estimate; 2]> = match question {
            Question::Reach => return Some(Outcome::Standings(Box::new(standings))),
            Question::Sorted { is_descending: true } => {
                (0..length).map(|place| standings.place(place)).collect()
            }
            Question::Sorted { is_descending: false } => {
                (0..length).rev().map(|place| standings.place(place)).collect()
            }
            Question::Best { count, is_ordered, .. } => {
                let mut found = if is_ordered {
                    (0..count.min(length)).map(|place| standings.place(place)).collect()
                } else {
                    standings.in_index_order(count)
                };
                let worst = if least { Op::Min } else { Op::Max }.identity(ty);
                found.resize(count, [Estimate::exact(worst), Estimate::Int(Int::exact(-1))]);
                found
            }
        };
        Some(Outcome::State(places.into_flattened().into()))
    }
}
