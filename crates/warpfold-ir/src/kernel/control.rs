//! Loops and branches. Threads may take different ways, unless the body has something that a whole warp or block
//! takes part in.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Inst, Value};

/// A body, and what says how often it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nested {
    /// How many trips it makes.
    pub control: Control,
    /// What passes between trips. All are updated at once.
    pub carried: Vec<Carried>,
    /// One trip.
    pub body: Vec<Inst>,
}

/// How many trips a body makes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Control {
    /// `index = start; while index < end { body; index += step }`, in `I32` or `I64`, with no overflow. The index is
    /// defined in the body, and the step is positive.
    For { index: Value, start: Value, end: Value, step: Value },
    /// One where this `Bool` holds, and none elsewhere.
    If(Value),
    /// One, and another for as long as this `Bool` holds at the end of a trip.
    While(Value),
}

/// A value that passes from one trip to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Carried {
    /// Defined in the body: `initial` on the first trip, and the last trip's `next` after that.
    pub current: Value,
    /// From before the body.
    pub initial: Value,
    /// From the body, or from before it.
    pub next: Value,
    /// Defined after the body: the last `next`, or `initial` where there was no trip.
    pub result: Value,
}

impl Nested {
    /// What is read before the first trip.
    pub fn entry_operands(&self) -> impl Iterator<Item = Value> {
        let own = match self.control {
            Control::For { start, end, step, .. } => vec![start, end, step],
            Control::If(condition) => vec![condition],
            Control::While(_) => Vec::new(),
        };
        own.into_iter().chain(self.carried.iter().map(|carried| carried.initial))
    }

    /// What is defined at the start of each trip.
    pub fn header(&self) -> impl Iterator<Item = Value> {
        let index = if let Control::For { index, .. } = self.control { Some(index) } else { None };
        self.carried.iter().map(|carried| carried.current).chain(index)
    }

    /// What is read at the end of each trip.
    pub fn exit_operands(&self) -> impl Iterator<Item = Value> {
        let again = if let Control::While(again) = self.control { Some(again) } else { None };
        self.carried.iter().map(|carried| carried.next).chain(again)
    }
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Control::For { index, start, end, step } => {
                write!(f, "for {index} in {start}..{end} step {step}")
            }
            Control::If(condition) => write!(f, "if {condition}"),
            Control::While(again) => write!(f, "do, and again while {again}"),
        }
    }
}

impl Inst {
    /// The values that it reads, anywhere within it.
    pub fn reads(&self) -> Vec<Value> {
        let mut values = self.operands();
        if let Inst::Nested(nested) = self {
            values.extend(nested.body.iter().flat_map(Inst::reads).chain(nested.exit_operands()));
        }
        values
    }
}

/// Every instruction of a body, a nested body after its own.
pub(super) fn flatten<'a>(body: &'a [Inst], into: &mut Vec<&'a Inst>) {
    for inst in body {
        into.push(inst);
        if let Inst::Nested(nested) = inst {
            flatten(&nested.body, into);
        }
    }
}
