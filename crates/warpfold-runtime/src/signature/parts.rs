//! The lengths that say which part of a sharded axis a call has.

use warpfold_ir::graph::{Sharding, Share};
use warpfold_size::Symbol;

use super::Signature;
use crate::ArgumentError;

/// Stands for a length that the call left to its default.
pub(super) const UNSAID: i64 = -1;

impl Signature {
    /// Whether a call may leave a length out, since it is one rank of one, or its parts are equal.
    pub fn has_default(&self, symbol: usize) -> bool {
        let Some(Sharding { ranks, rank, part, .. }) = self.graph.sharding else { return false };
        part.iter()
            .flat_map(|part| [part.offset, part.whole])
            .chain([ranks, rank])
            .any(|it| it.0 as usize == symbol)
    }

    /// Fills in those defaults, and checks that the part lies in its axis.
    pub(super) fn bind_part(&self, sharding: Sharding, values: &mut [i64]) -> Result<(), ArgumentError> {
        let mut or = |symbol: Symbol, default: i64| {
            let value = &mut values[symbol.0 as usize];
            let is_said = *value != UNSAID;
            *value = if is_said { *value } else { default };
            (*value, is_said)
        };
        let (ranks, rank) = (or(sharding.ranks, 1).0, or(sharding.rank, 0).0);
        let Some(Share { length, offset, whole }) = sharding.part else { return Ok(()) };
        let length = or(length, 0).0;
        let ((offset, is_placed), (whole, _)) =
            (or(offset, rank.saturating_mul(length)), or(whole, ranks.saturating_mul(length)));
        let reason = match offset.saturating_add(length) {
            _ if !is_placed && whole != ranks.saturating_mul(length) => {
                "the parts must be equal unless `part` says where each lies"
            }
            end if end > whole => "a part must lie within the whole",
            end if (rank == 0 && offset > 0) || (rank + 1 == ranks && end < whole) => {
                "the parts must cover it in rank order"
            }
            _ => return Ok(()),
        };
        Err(ArgumentError::Requirement {
            reason: format!("axis `{}` is sharded, so {reason}", self.graph.axes[sharding.axis].name),
            found: format!("rank {rank} of {ranks} has {length} from {offset} on, of {whole}"),
        })
    }
}
