//! Lowers the steps of a relay, which pass states between blocks through a board in scratch memory.

use warpfold_ir::kernel::{Action, Address, Control, Inst, Value};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::monoid::State;
use super::repeat::Range;
use crate::algebra::Algebra;
use crate::space::{Count, Fold, Team};
use crate::tile::{Job, Pass};

#[derive(Default)]
pub(super) struct Relay {
    /// Those of the pass that is being lowered.
    band: Option<Size>,
    pub streamed: Vec<usize>,
}

impl Lowering<'_> {
    pub fn run_pass(&mut self, pass: &Pass) {
        let (tiles, ticket) = (self.program.geometry.all_blocks(), self.board().ticket.clone());
        let (number, has_tile) = if pass.is_second {
            (&ticket - &self.program.lag, self.code.less(&self.program.lag, &(&ticket + 1)))
        } else {
            (ticket.clone(), self.code.less(&ticket, &tiles))
        };
        self.only_where(has_tile, |this| {
            let number = this.code.size(&number, Type::I64);
            let tile = this.code.counter(number, &tiles);
            this.relay.band = Some(this.code.bind(&tile.floor_div(this.parts())));
            this.relay.streamed.clone_from(&pass.streamed);
            this.enter(&tile);
            this.body(&pass.body);
        });
    }

    pub fn post(&mut self, fold: Fold, jobs: &[Job], at: i64) {
        let team = Team::of(self.mapping, fold);
        let (is_sender, part) =
            (self.is_first_with(team.kept.iter().copied()), self.place.blocks[self.board().dim].clone());
        let values: Vec<Value> =
            jobs.iter().flat_map(|job| self.states(job, &job.inputs)).flatten().collect();
        let words: Vec<Value> = values
            .into_iter()
            .flat_map(|value| {
                let dtype = self.code.types[value].dtype();
                self.code.encode(dtype, &[value])
            })
            .collect();
        for (number, word) in (0..).zip(words) {
            let to = self.posted(&team, at, number, &part);
            self.code.store(to, 4, &[word], is_sender);
        }
    }

    pub fn signal(&mut self) {
        self.code.push(Inst::Barrier);
        let (is_first, one) = (self.is_first_with([]), self.code.int(Type::I64, 1));
        self.count(&(self.band() + 1), Action::Update(Op::Add, one), is_first, true);
    }

    pub fn await_band(&mut self) {
        let is_first = self.is_first_with([]);
        self.only_where(is_first, |this| {
            let parts = this.code.size(&this.parts(), Type::I64);
            this.code.open();
            let posted = this.count(&(this.band() + 1), Action::Read, None, true);
            let is_short = this.code.apply(Op::Lt, &[posted, parts]);
            this.code.close(Control::While(is_short), Vec::new());
        });
        self.code.push(Inst::Barrier);
    }

    pub fn collect(&mut self, fold: Fold, jobs: &[Job], at: i64) {
        let team = Team::of(self.mapping, fold);
        let running = self.running(jobs);
        let graph = self.problem.graph();
        let types: Vec<Vec<Type>> = running
            .iter()
            .map(|it| graph.reduction(it.reduction).elements.iter().map(|&id| graph.type_of(id)).collect())
            .collect();
        let members = i64::from(team.in_warp() * team.parties());
        let range = Range {
            start: self.place.number(&[&team.near[..], &team.far].concat()),
            end: self.parts(),
            step: members.into(),
        };
        let trips = self.code.bound(&range.end).ceil_over(&members);
        let totals = self.accumulate(&range, trips, &running, &mut |this, part, _| {
            let mut numbers = 0..;
            let mut read = |ty: &Type| {
                let word = |number: i64| {
                    let from = this.posted(&team, at, number, part);
                    this.code.load(from, 4, None)[0]
                };
                let words: Vec<Value> = numbers.by_ref().take(ty.words() as usize).map(word).collect();
                this.code.decode(ty.dtype(), &words, 0)
            };
            types.iter().map(|state| state.iter().map(&mut read).collect::<State>()).collect()
        });
        self.define_states(jobs, totals);
    }

    fn band(&self) -> &Size {
        self.relay.band.as_ref().expect("it is in a pass")
    }

    /// The tiles of a band.
    fn parts(&self) -> Size {
        self.program.geometry.blocks[self.board().dim].clone()
    }

    /// Where a tile of the band has one word of the thread's team. They lie by band, word, tile and team.
    fn posted(&mut self, team: &Team, at: i64, word: i64, part: &Size) -> Address {
        let teams = i64::from(team.teams());
        let plane = self.band() * self.mapping.posted_words() + (at + word * teams);
        self.on_board(&(plane * self.parts() + part * teams + self.place.number(&team.kept)), 4)
    }
}
