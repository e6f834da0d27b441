//! What tallies and sorts cost a thread.

use warpfold_ir::graph::{Graph, Node};
use warpfold_ir::kernel::WARP;

use super::pipes::Pipes;
use super::thread::{Counter, Trip};
use crate::space::{Fold, Network, Table};

/// The lanes of a warp that are taken to name one bin. They wait for each other, unless they all add one.
const CROWDED_LANES: f32 = 16.0;
/// The most lanes that meet in one bank, when keys are random and the copies few.
const BANK_PASSES: f32 = 3.3;
/// The share of a warp's updates in which any lane takes part, where few keys count.
const SPARSE_SHARE: f32 = 0.5;

impl Counter<'_> {
    pub fn tally(&self, table: Table, fold: Fold, trip: &mut Trip) {
        let (problem, bins) = (&self.model.problem, self.model.problem.dims[table.dim].samples[0]);
        let own_share = (table.bins as f32 / bins as f32).min(1.0);
        let element = problem.graph().reduction(table.reduction).elements[0];
        let crowd =
            if matches!(problem.graph().node(element), Node::Constant(_)) { 1.0 } else { CROWDED_LANES };
        let passes = match problem.is_crowded(table.reduction) {
            true => ((WARP / table.copies) as f32)
                .min(1.0 + (BANK_PASSES - 1.0) * own_share)
                .max(crowd * own_share / table.copies as f32)
                .max(1.0),
            false => SPARSE_SHARE,
        };
        let each = Pipes::INDEX * 2.0 + Pipes::LOGIC + Pipes { memory: passes, ..Pipes::PLAIN };
        trip.pipes += each * self.mapping.elements(fold.folded | fold.kept) as f32;
    }

    /// Of clearing a table, and reading it.
    pub fn count(&self, table: Table, fold: Fold, trip: &mut Trip) {
        let vectors = (table.bytes as u32).div_ceil(Graph::PHASE_BYTES * self.mapping.threads) as f32;
        let reads = (self.mapping.elements(fold.results()) * table.copies) as f32;
        // Lanes whose bins lie more than a vector apart meet in the banks.
        let apart = (self.mapping.pitch(table.dim) as f32 * table.copies.min(4) as f32 / 4.0).clamp(1.0, 8.0);
        trip.pipes +=
            Pipes { memory: 4.0, ..Pipes::PLAIN } * vectors + Pipes { memory: apart, ..Pipes::INDEX } * reads;
        trip.barriers += 2.0;
    }

    pub fn sort(&self, fold: Fold, words: u32, trip: &mut Trip) {
        let (network, words) = (Network::of(self.mapping, fold), words as f32);
        let is_double = words == 2.0 && self.model.problem.setting().target.has_quick_f64();
        let test = if is_double { Pipes::DOUBLE } else { Pipes::LOGIC * words };
        for stage in network.stages() {
            let each = match (stage.apart.thread, words) {
                (0, 1.0) => Pipes::LOGIC,
                (0, _) => test * 0.5 + Pipes::LOGIC * words,
                _ => {
                    test + (Pipes::LOGIC + Pipes::MEMORY * if stage.crosses_warps() { 2.0 } else { 1.0 })
                        * words
                }
            };
            trip.pipes += each * network.keys as f32;
            trip.shuffles += f32::from(u8::from(stage.apart.thread > 0));
            trip.barriers += if stage.crosses_warps() { 2.0 } else { 0.0 };
        }
    }
}
