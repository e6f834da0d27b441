//! Finds the values that are the same for runs of a vector's elements, and so are worked out once for each run.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::{Node, NodeId};
use warpfold_size::{Atom, Size};

use crate::space::Problem;

/// A dim, and the positions in each run along it.
pub(super) type Grain = Option<(usize, u32)>;

#[derive(Default)]
pub(super) struct Grains(FxHashMap<NodeId, Grain>);

impl Grains {
    /// Its operands must have been noted first.
    pub fn note(&mut self, problem: &Problem, id: NodeId) -> Grain {
        let grain = match (problem.analysis.indexing.size_of(id), problem.graph().node(id)) {
            (Some(size), _) => {
                problem.dims_of_node(id).iter().find_map(|dim| Some((dim, divisor(problem, size, dim)?)))
            }
            (None, Node::Apply(_, operands)) => {
                let of = |operand: &NodeId| self.0.get(operand).copied().flatten();
                operands.iter().filter_map(of).min().filter(|&(dim, _)| {
                    operands.iter().all(|it| {
                        of(it).is_some_and(|it| it.0 == dim) || !problem.dims_of_node(*it).contains(dim)
                    })
                })
            }
            _ => None,
        };
        self.0.insert(id, grain);
        grain
    }
}

/// What a size divides a dim's innermost index by, if it does so wherever it has that.
fn divisor(problem: &Problem, size: &Size, dim: usize) -> Option<u32> {
    let index = problem.analysis.indexing.index(*problem.dims[dim].axes.last()?).as_symbol()?;
    let atoms = size.terms().iter().flat_map(|term| term.factors.iter());
    let divisors =
        atoms.filter(|&atom| Size::from(atom.clone()).symbols().contains(&index)).map(|atom| match atom {
            Atom::FloorDiv(_, divisor) => {
                u32::try_from(divisor.as_constant()?).ok().filter(|it| it.is_power_of_two())
            }
            _ => None,
        });
    divisors.min()?
}
