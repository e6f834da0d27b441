//! Nodes that say what the user meant, and not how it is computed. The reference evaluates each by its
//! definition, and the compiler expands it.

use serde::Serialize;

use super::{AxisId, AxisSet, NodeId, Operands, Span};

/// A function of all the values that its body takes along some axes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Named {
    /// Which function.
    pub op: NamedOp,
    /// Outermost first. There may be none, which leaves one element.
    pub over: Vec<AxisId>,
    /// If set, its rows are ragged. A ranking then gives -1, and the worst value, for a place that a row cannot fill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// What is evaluated along those axes. The first is the body.
    pub bound: Operands,
    /// What is evaluated at the node's own point.
    pub free: Operands,
}

/// A statistic's body is any number. It gives the type of its last free operand, or with none that of a float
/// body, or else an `F32`. A float body has that type too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum NamedOp {
    /// The sum over the count.
    Mean,
    /// The mean, where it comes with a variance.
    Centre,
    /// The sum of squared distances from the mean, over the free operand. NaN unless that is positive and every
    /// element is finite.
    Variance,
    /// The square root of [`Self::Variance`].
    Deviation,
    /// The square root of the sum of the squares.
    L2Norm,
    /// Of the free operands `x`, which is the body, and `eps`: `(x - mean) / sqrt(variance + eps)`, with the
    /// population's variance. If not `centred`, the mean is taken to be zero.
    Normalised {
        /// Whether the mean is taken out.
        centred: bool,
    },
    /// `log(sum(exp(body)))`, of a float.
    LogSumExp,
    /// The best element. A NaN ranks first, and the lowest index wins a tie.
    Best {
        /// Whether less is better.
        least: bool,
        /// What is wanted of it.
        part: Part,
    },
    /// The element at the place that the free `I64` names, among the `count` greatest as [`Self::Best`] ranks
    /// them. A zero may lose its sign.
    Top {
        /// At least 1. A place past the elements has the worst value, and the index -1.
        count: usize,
        /// Whether the best comes first. Otherwise they keep the order of their indices, and the rows are not ragged.
        is_ordered: bool,
        /// What is wanted of it.
        part: Part,
    },
    /// The element that a stable sort puts at the place that the free `I64` names. A NaN is greater than any number, and
    /// the zeros are equal. The place varies along the row, and may lie outside a ragged one, where the result is unspecified.
    Sorted {
        /// Whether the greatest comes first.
        is_descending: bool,
        /// What is wanted of it.
        part: Part,
    },
    /// The first element, as [`Self::Best`] ranks them, at which the running total of the second bound operand reaches the
    /// free `I64`. Those are `U32`s that total under 2^32, or else all 1, as they must be along segments. With no such
    /// element it is the least value, or the greatest if the target is not positive, and the index -1. A zero may lose its sign.
    Reach {
        /// What is wanted of it.
        part: Part,
    },
    /// The body, where the row-major position within the axes is the free `I64`. The second bound operand is that
    /// position as the body spells it.
    At,
    /// Of `I64` offsets: the greatest up to the one that the first free operand names, held between zero and the second,
    /// which is a [`Length`](super::Node::Length).
    Boundary,
    /// With the same second free operand: the number of the last boundary that the first does not lie before, or -1 if
    /// that is none or the last of all.
    Owner,
    /// Only while a program is being written: the body, with a note for gradients, which has this number.
    Marked(u32),
}

/// What a ranking gives of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Part {
    /// The element itself.
    Value,
    /// Its row-major position within the row, as an `I64`.
    Index,
}

impl NamedOp {
    /// What it gives of an element, if it ranks them.
    pub fn part(self) -> Option<Part> {
        match self {
            NamedOp::Best { part, .. }
            | NamedOp::Top { part, .. }
            | NamedOp::Sorted { part, .. }
            | NamedOp::Reach { part } => Some(part),
            _ => None,
        }
    }
}

impl Named {
    /// What it is a function of.
    pub fn body(&self) -> NodeId {
        self.bound[0]
    }

    /// The axes that it runs over.
    pub fn axis_set(&self) -> AxisSet {
        self.over.iter().copied().collect()
    }
}
