//! Lowers a scan of a tile, rung by rung. `space/scan.rs` describes the ladder, and `chain` has its top rung.
//!
//! Everything here is in the scan's own order, which for a reversed one is last to first.

use rustc_hash::FxHashMap;
use warpfold_ir::graph::ReductionId;
use warpfold_ir::kernel::{Expr, Inst, Source, Value};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::exchange::Table;
use super::monoid::{Combiner, State};
use super::place::Point;
use crate::algebra::Algebra;
use crate::space::Ladder;
use crate::tile::Scan;

/// A state for each of a thread's rows.
pub(super) type States = Vec<State>;

/// A scan that is being lowered.
pub(super) struct Climb {
    pub reduction: ReductionId,
    pub ladder: Ladder,
    is_reversed: bool,
    /// The thread's place among its team's lanes in the warp, and that of those lanes among the parties.
    pub member: Size,
    pub party: Size,
}

impl Lowering<'_> {
    pub fn scan(&mut self, scan: &Scan) {
        let (job, prefix) =
            (&scan.job, self.problem.graph().reduction(scan.job.reduction).prefix.expect("it is a scan"));
        let ladder = Ladder::of(self.mapping, scan.fold);
        let in_order = |number: Size, count: u32| {
            if prefix.is_reversed { Size::from(i64::from(count) - 1) - number } else { number }
        };
        let climb = &Climb {
            reduction: job.reduction,
            is_reversed: prefix.is_reversed,
            member: in_order(self.place.number(&ladder.team.near), ladder.team.in_warp()),
            party: in_order(self.place.number(&ladder.team.far), ladder.team.parties()),
            ladder,
        };
        self.capture(job);
        let mut along = self.place.points(scan.fold.folded);
        if prefix.is_reversed {
            along.reverse();
        }
        let runs: Vec<Vec<States>> =
            along.chunks(climb.ladder.run as usize).map(|run| self.scan_run(scan, climb, run)).collect();
        let in_warp: Vec<States> =
            runs.iter().map(|run| self.scan_lanes(climb, run[run.len() - 1].clone())).collect();
        let (in_block, total) = self.scan_parties(scan, climb, &in_warp);
        let before = match () {
            _ if climb.ladder.is_chained => Some(self.look_back(scan, climb, &total)),
            _ => (!scan.before.is_empty()).then(|| self.states(job, &scan.before)),
        };

        let mut found: FxHashMap<Point, States> = FxHashMap::default();
        for (((run, points), lanes), parties) in
            runs.iter().zip(along.chunks(climb.ladder.run as usize)).zip(&in_warp).zip(in_block)
        {
            let lanes = (climb.ladder.team.in_warp() > 1).then(|| {
                let (earlier, nothing) = (self.earlier_lane(climb, lanes, 1), self.identities(climb));
                let is_first = self.code.less(&climb.member, &1.into());
                self.choose(is_first, &nothing, &earlier)
            });
            let start = [before.clone(), parties, lanes]
                .into_iter()
                .flatten()
                .reduce(|a, b| self.then(climb, &a, &b));
            for (number, &point) in points.iter().enumerate() {
                let own = number.checked_sub(usize::from(prefix.is_exclusive)).map(|last| run[last].clone());
                let all = [start.clone(), own].into_iter().flatten().reduce(|a, b| self.then(climb, &a, &b));
                found.insert(point, all.unwrap_or_else(|| self.identities(climb)));
            }
        }
        let (kept, folded) = (scan.fold.kept, scan.fold.folded);
        for (component, &output) in job.outputs.iter().enumerate() {
            let at = |point: &Point| {
                let along = std::array::from_fn(|dim| if folded.contains(dim) { point[dim] } else { 0 });
                found[&along][self.place.index(kept, point)][component]
            };
            let values: Vec<Value> =
                self.place.points(self.program.shapes[output].dims).iter().map(at).collect();
            self.values[output] = values.into_iter().map(|it| self.rounded(it)).collect();
        }
        self.define_rows(scan.fold.kept, &scan.total, &total);
    }

    /// The inclusive prefixes of some consecutive elements.
    fn scan_run(&mut self, scan: &Scan, climb: &Climb, run: &[Point]) -> Vec<States> {
        let mut prefixes: Vec<States> = Vec::new();
        for along in run {
            let state = |row: &Point| {
                let point = std::array::from_fn(|dim| row[dim] + along[dim]);
                scan.job.inputs.iter().map(|&it| self.element(it, &point)).collect()
            };
            let mut own: States = self.place.points(scan.fold.kept).iter().map(state).collect();
            // Forwards, what lies past the end comes after everything that counts.
            if climb.is_reversed {
                let (mask, nothing) = (self.mask_of(scan.fold.folded, along), self.identities(climb));
                own = self.choose(mask, &own, &nothing);
            }
            prefixes.push(prefixes.last().map_or(own.clone(), |before| self.then(climb, before, &own)));
        }
        prefixes
    }

    /// The inclusive prefixes over a team's lanes in the warp, by doubling.
    pub fn scan_lanes(&mut self, climb: &Climb, mut states: States) -> States {
        for distance in (0..climb.ladder.team.in_warp().ilog2()).map(|step| 1 << step) {
            let earlier = self.earlier_lane(climb, &states, distance);
            let (joined, has_none) =
                (self.then(climb, &earlier, &states), self.code.less(&climb.member, &distance.into()));
            states = self.choose(has_none, &states, &joined);
        }
        states
    }

    /// What lies in the block before the party's part of each run, and the total of the tile.
    fn scan_parties(
        &mut self,
        scan: &Scan,
        climb: &Climb,
        in_warp: &[States],
    ) -> (Vec<Option<States>>, States) {
        let (team, parties) = (&climb.ladder.team, i64::from(climb.ladder.team.parties()));
        let totals: Vec<Vec<States>> = if parties == 1 {
            in_warp.iter().map(|run| vec![self.last_lane(climb, run)]).collect()
        } else {
            let (table, last) = (self.scan_table(scan, climb), i64::from(team.in_warp()) - 1);
            let is_last = if last > 0 { self.code.less(&(last - 1).into(), &climb.member) } else { None };
            let is_first = self.is_first_with(team.near.iter().chain(&team.far).chain(&team.kept).copied());
            let is_sender = self.code.both(is_first, is_last);
            for (number, run) in (0..).zip(in_warp) {
                self.write_rows(scan, climb, &table, &(&climb.party + number * parties), run, is_sender);
            }
            self.code.push(Inst::Barrier);
            let of_run = |run: i64| {
                (0..parties)
                    .map(|party| self.read_rows(scan, climb, &table, &(run * parties + party).into()))
                    .collect()
            };
            (0..in_warp.len() as i64).map(of_run).collect()
        };
        let (mut running, mut befores): (Option<States>, _) = (None, Vec::new());
        for run in totals {
            let mut before = running.clone();
            for (party, total) in (0..).zip(run) {
                if let Some(running) = running.as_ref().filter(|_| party > 0) {
                    let (is_earlier, so_far) = (
                        self.code.less(&climb.party, &party.into()),
                        before.unwrap_or_else(|| self.identities(climb)),
                    );
                    before = Some(self.choose(is_earlier, &so_far, running));
                }
                running = Some(running.map_or(total.clone(), |it| self.then(climb, &it, &total)));
            }
            befores.push(before);
        }
        (befores, running.expect("a tile has a run"))
    }

    pub fn scan_table(&self, scan: &Scan, Climb { ladder, .. }: &Climb) -> Table {
        let turn = scan
            .room
            .turns
            .map_or(0.into(), |dim| self.place.trips[dim].clone().expect("the loop is in step").0);
        Table {
            at: turn.modulo(2) * scan.room.bytes + scan.room.at,
            rows: ladder.rows(),
            width: ladder.team.teams(),
        }
    }

    pub fn write_rows(
        &mut self,
        scan: &Scan,
        climb: &Climb,
        table: &Table,
        row: &Size,
        states: &States,
        mask: Mask,
    ) {
        let column = self.place.number(&climb.ladder.team.kept);
        for (plane, word) in self.flat_words(&scan.job, states).into_iter().enumerate() {
            let to = self.code.shared(&table.place(plane, row, &column));
            self.code.store(to, 4, &[word], mask);
        }
    }

    pub fn read_rows(&mut self, scan: &Scan, climb: &Climb, table: &Table, row: &Size) -> States {
        let column = self.place.number(&climb.ladder.team.kept);
        self.states_of_words(&scan.job, &mut |this, plane| {
            let from = this.code.shared(&table.place(plane, row, &column));
            this.code.load(from, 4, None)[0]
        })
    }

    pub fn identities(&mut self, climb: &Climb) -> States {
        vec![self.identity(climb.reduction); climb.ladder.team.results as usize]
    }

    pub fn then(&mut self, climb: &Climb, earlier: &States, later: &States) -> States {
        earlier
            .iter()
            .zip(later)
            .map(|(a, b)| self.combine_states(Combiner::Monoid(climb.reduction), a, b))
            .collect()
    }

    pub fn choose(&mut self, mask: Mask, then: &States, otherwise: &States) -> States {
        let of_row =
            |(a, b): (&State, &State)| a.iter().zip(b).map(|(&a, &b)| self.code.masked(mask, a, b)).collect();
        then.iter().zip(otherwise).map(of_row).collect()
    }

    fn earlier_lane(&mut self, climb: &Climb, states: &States, distance: i64) -> States {
        self.of_member(climb, states, &Size::from(-distance))
    }

    pub fn last_lane(&mut self, climb: &Climb, states: &States) -> States {
        self.of_member(
            climb,
            states,
            &(Size::from(i64::from(climb.ladder.team.in_warp()) - 1) - &climb.member),
        )
    }

    /// The states of the member that comes so many later.
    fn of_member(&mut self, climb: &Climb, states: &States, later: &Size) -> States {
        let Some(digit) = climb.ladder.team.near.first() else { return states.clone() };
        let step = i64::from(digit.stride) * if climb.is_reversed { -1 } else { 1 };
        let (thread, apart) = (self.code.define(Expr::Thread), self.code.size(&(later * step), Type::I32));
        let (lane, mut theirs) = (self.code.apply(Op::Add, &[thread, apart]), FxHashMap::default());
        let mut of_value =
            |&own: &Value| *theirs.entry(own).or_insert_with(|| self.shuffle(own, Source::Lane(lane)));
        states.iter().map(|state| state.iter().map(&mut of_value).collect()).collect()
    }
}
