//! What a scan costs a thread, rung by rung.

use super::pipes::Pipes;
use super::thread::{Counter, Trip};
use crate::space::Ladder;

impl Counter<'_> {
    pub fn scan(&self, number: usize, trip: &mut Trip) {
        let (problem, cost) = (&self.model.problem, &self.folds[number]);
        let (id, fold) = problem.folds[number];
        let (graph, reduction) = (problem.graph(), problem.graph().reduction(id));
        if reduction.is_sort() {
            return self.sort(
                fold,
                reduction.elements.iter().map(|&it| graph.type_of(it).words()).sum(),
                trip,
            );
        }
        let ladder = Ladder::of(self.mapping, fold);
        let (team, runs, run) = (&ladder.team, ladder.runs as f32, ladder.run as f32);
        let (combine, choice, passing) =
            (cost.combine, Pipes::LOGIC * cost.words, Pipes::MEMORY * cost.words);
        let (steps, parties) = (team.in_warp().ilog2() as f32, team.parties() as f32);
        let across_lanes = (combine + choice + passing) * steps + passing * steps.min(1.0);

        let mut each = combine * (2.0 * run + 1.0) + across_lanes + choice;
        if reduction.prefix.is_some_and(|it| it.is_reversed) && fold.folded.intersects(self.masked) {
            each += choice * run;
        }
        each += if team.needs_exchange() {
            (combine + choice + passing) * parties + passing
        } else {
            combine + passing * steps.min(1.0)
        };
        trip.pipes += each * runs * team.results as f32;
        trip.shuffles += steps + 1.0;
        trip.barriers +=
            f32::from(u8::from(team.needs_exchange())) * if ladder.is_chained { 2.0 } else { 1.0 };
        if ladder.is_chained {
            let reads = (ladder.radix() / team.in_warp()) as f32;
            let level =
                (combine + choice * 3.0 + passing * 2.0) * (reads + 1.0) + across_lanes + combine * 2.0;
            // Only one party looks back, and it polls about twice.
            trip.levels.push((
                ladder.radix(),
                (level * team.results as f32 + Pipes::INDEX * 30.0) * (2.0 / parties),
            ));
        }
    }
}
