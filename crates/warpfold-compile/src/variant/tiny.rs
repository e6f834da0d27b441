//! A tile pads a tiny length that it does not know to several times its size, and can put no vector across it. So a call
//! that is large enough to repay a compile gets a variant that knows such lengths exactly.

use smallvec::SmallVec;
use warpfold_ir::graph::{AxisId, Condition, Graph};
use warpfold_size::{Facts, Size};

use super::bucket::Domain;

pub(super) const MOST: u8 = 8;
const LARGE_NUMEL: i64 = 1 << 22;

/// Of each length that may be exact, its value or else 0. It is empty if none is exact.
pub(super) type Exact = SmallVec<[u8; 8]>;

#[derive(Debug, Default)]
pub(super) struct Tiny {
    pub lengths: Vec<Size>,
    numels: Vec<Size>,
}

impl Tiny {
    pub fn new(graph: &Graph, domains: &[Domain]) -> Tiny {
        let facts = graph.declared_facts();
        // A batch changes from call to call, and its tiles waste little.
        let is_batch = |axis: AxisId| {
            let mut inner =
                graph.tensors.values().flat_map(|it| it.dims.iter().flat_map(|dim| &dim.axes).skip(1));
            inner.all(|&it| it != axis) && domains.iter().all(|it| !it.reduced_axes.contains(axis))
        };
        let mut lengths: Vec<Size> = Vec::new();
        for axis in graph.axes.keys().filter(|&axis| !is_batch(axis)) {
            let length = facts.simplify(&graph.axes[axis].length);
            lengths.extend(Some(length).filter(|it| it.as_symbol().is_some() && !lengths.contains(it)));
        }
        Tiny { lengths, numels: domains.iter().map(|it| &it.kept * &it.reduced).collect() }
    }

    pub fn classify(&self, value: impl Fn(&Size) -> i64) -> Exact {
        let exact = |length| u8::try_from(value(length)).ok().filter(|&it| it <= MOST).unwrap_or(0);
        let all: Exact = self.lengths.iter().map(exact).collect();
        let counts = all.iter().any(|&it| it > 0) && self.numels.iter().any(|it| value(it) >= LARGE_NUMEL);
        if counts { all } else { Exact::new() }
    }

    pub fn guards(&self, exact: &Exact) -> impl Iterator<Item = Condition> {
        self.lengths.iter().zip(exact.clone()).map(|(length, value)| Tiny::guard(length, value))
    }

    pub fn guard(length: &Size, value: u8) -> Condition {
        match value {
            0 => Condition::AtLeast(length.clone(), i64::from(MOST) + 1),
            _ => Condition::Exactly(length.clone(), value.into()),
        }
    }

    /// What [`Self::classify`] asks of a call before it takes any length exactly.
    pub fn is_large(&self) -> Condition {
        Condition::AtLeast(self.numels.iter().fold(0.into(), |most: Size, it| most.maximum(it)), LARGE_NUMEL)
    }

    pub fn can_be_large(&self, facts: &Facts) -> bool {
        self.numels.iter().any(|it| !facts.interval(it).within(0, LARGE_NUMEL - 1))
    }
}
