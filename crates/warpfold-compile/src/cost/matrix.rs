//! The instructions that one thread spends on a sum of products that the tensor cores take.

use super::pipes::Pipes;
use super::profile::ScopeProfile;
use super::thread::Counter;
use crate::space::{CHAINED_STEPS, Contraction, Dims, STEP_ELEMENTS};

/// An instruction wants the words of two rows in turn, in neighbouring registers.
const ROW_MOVES: f32 = 4.0;

impl Counter<'_> {
    pub fn contract(&self, it: &Contraction, scope: &ScopeProfile) -> Pipes {
        let mapping = self.mapping;
        let [batch, rows, columns, along] =
            [it.batch, it.rows, it.columns, Dims::of(it.dim)].map(|dims| mapping.elements(dims));
        let (groups, steps) = (columns.div_ceil(1 << it.picking_bits(mapping).len()), along / STEP_ELEMENTS);
        let chains = steps.div_ceil(CHAINED_STEPS);
        // Columns that are loaded ahead of the loop are picked there too.
        let is_picked_here = scope.own.is_none_or(|dim| !it.rows.contains(dim));
        let picks = if is_picked_here { (columns - groups) * along / 2 } else { 0 };
        let each = (Pipes::MATRIX + Pipes::PLAIN * ROW_MOVES) * (groups * rows.div_ceil(2) * steps) as f32
            + Pipes::PLAIN * (rows * groups * 2 * (chains - 1)) as f32
            + Pipes::LOGIC * (picks + rows * (columns + groups)) as f32;
        each * batch as f32
    }
}
