//! Lowers the steps of a relay, which pass states between blocks through a board in scratch memory.

use warpfold_ir::kernel::{Action, Address, Atomic, Control, Expr, Inst, Kernel, Value};
use warpfold_ir::plan::{Argument, Dispatch, Launch};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::builder::Mask;
use super::monoid::State;
use super::repeat::Range;
use super::sizes::Code;
use super::{Lowering, kernel_name};
use crate::algebra::Algebra;
use crate::space::{Count, Fold, Team};
use crate::tile::{Job, Pass, Program};

/// Each counter has a sector to itself, so that waiting on one does not hold up another.
const COUNTER_BYTES: u32 = 32;
const CLEARING_THREADS: u32 = 256;

/// The count of tickets, then that of each band's posted tiles, and then their states. Those lie by band, word, tile and team.
#[derive(Clone)]
pub(super) struct Board {
    scratch: usize,
    dim: usize,
    counters: Size,
}

pub(super) struct Relay {
    board: Option<Board>,
    ticket: Size,
    /// Those of the pass that is being lowered.
    band: Size,
    pub streamed: Vec<usize>,
}

impl Board {
    pub fn new(program: &Program, dim: usize, scratch: &mut Vec<Size>) -> Board {
        let (geometry, facts) = (&program.geometry, &program.problem.analysis.indexing.facts);
        let others = geometry.blocks.iter().enumerate().filter(|it| it.0 != dim);
        let counters = facts.simplify(&(others.map(|it| it.1.clone()).product::<Size>() + 1));
        scratch.push(
            &counters * i64::from(COUNTER_BYTES)
                + geometry.all_blocks() * (4 * program.mapping.posted_words()),
        );
        Board { scratch: scratch.len() - 1, dim, counters }
    }

    /// The launch that sets the counters to zero.
    pub fn clearing(&self, program: &Program, step: usize) -> Launch {
        let (problem, threads) = (program.problem, i64::from(CLEARING_THREADS));
        let mut code = Code::new(&problem.analysis.indexing);
        if problem.setting().target.has_launch_overlap() {
            code.push(Inst::AwaitPrevious);
            code.push(Inst::AdmitNext);
        }
        let thread = code.define(Expr::Thread);
        let range = [
            code.cast(thread, Type::I64),
            code.size(&self.counters, Type::I64),
            code.int(Type::I64, threads),
        ];
        let open = code.open_loop(range, Vec::new());
        let (counter, zero) = (code.counter(open.index, &self.counters), code.int(Type::U32, 0));
        let to = self.counter(&mut code, &counter);
        code.store(to, 8, &[zero, zero], None);
        code.close_loop(open, &[]);

        let mut code = code.builder;
        let kernel = Kernel {
            name: kernel_name(&problem.graph().name, step) + "_clear",
            body: code.finish(),
            parameters: code.parameters,
            types: code.types,
            threads: CLEARING_THREADS,
            cluster: 1,
            resident_blocks: None,
            precise: false,
        };
        let dispatch = Dispatch {
            blocks: program.geometry.all_blocks().minimum(1),
            shared_bytes: 0.into(),
            max_shared_bytes: 0,
            arguments: code.arguments,
        };
        Launch { kernel, dispatch, step }
    }

    fn counter(&self, code: &mut Code, number: &Size) -> Address {
        let pointer = code.parameter(Argument::Scratch(self.scratch), Type::U64);
        code.global(pointer, number, COUNTER_BYTES)
    }
}

impl Relay {
    pub fn new(board: Option<Board>) -> Relay {
        Relay { board, ticket: 0.into(), band: 0.into(), streamed: Vec::new() }
    }
}

impl Lowering<'_> {
    pub fn take_ticket(&mut self) {
        let (is_first, one) = (self.is_first_with([]), self.code.int(Type::I64, 1));
        let ticket = self.count(&0.into(), Action::Update(Op::Add, one), is_first, false);
        let (words, place) = (self.code.encode(Type::I64.dtype(), &[ticket]), self.code.shared(&0.into()));
        self.code.store(place, 8, &words, is_first);
        self.code.push(Inst::Barrier);
        let words = self.code.load(place, 8, None);
        let ticket = self.code.decode(Type::I64.dtype(), &words, 0);
        self.relay.ticket =
            self.code.counter(ticket, &(self.program.geometry.all_blocks() + &self.program.lag));
    }

    pub fn run_pass(&mut self, pass: &Pass) {
        let (tiles, ticket) = (self.program.geometry.all_blocks(), self.relay.ticket.clone());
        let (number, has_tile) = if pass.is_second {
            (&ticket - &self.program.lag, self.code.less(&self.program.lag, &(&ticket + 1)))
        } else {
            (ticket.clone(), self.code.less(&ticket, &tiles))
        };
        self.only_where(has_tile, |this| {
            let number = this.code.size(&number, Type::I64);
            let tile = this.code.counter(number, &tiles);
            this.relay.band = this.code.bind(&tile.floor_div(this.parts()));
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
        self.count(&(&self.relay.band + 1), Action::Update(Op::Add, one), is_first, true);
    }

    pub fn await_band(&mut self) {
        let is_first = self.is_first_with([]);
        self.only_where(is_first, |this| {
            let parts = this.code.size(&this.parts(), Type::I64);
            this.code.open();
            let posted = this.count(&(&this.relay.band + 1), Action::Read, None, true);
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
        let totals = self.accumulate(&range, trips, &running, &mut |this, part| {
            let mut numbers = 0..;
            let mut read = |ty: &Type| {
                let word = |number: i64| {
                    let from = this.posted(&team, at, number, part);
                    this.code.load(from, 4, None)[0]
                };
                let words: Vec<Value> =
                    numbers.by_ref().take(ty.bits().div_ceil(32) as usize).map(word).collect();
                this.code.decode(ty.dtype(), &words, 0)
            };
            types.iter().map(|state| state.iter().map(&mut read).collect::<State>()).collect()
        });
        self.define_states(jobs, totals);
    }

    fn board(&self) -> Board {
        self.relay.board.clone().expect("only a relay has such ops")
    }

    /// The tiles of a band.
    fn parts(&self) -> Size {
        self.program.geometry.blocks[self.board().dim].clone()
    }

    /// Where a tile of the band has one word of the thread's team.
    fn posted(&mut self, team: &Team, at: i64, word: i64, part: &Size) -> Address {
        let (board, teams) = (self.board(), i64::from(team.teams()));
        let plane = &self.relay.band * self.mapping.posted_words() + (at + word * teams);
        let number = plane * self.parts() + part * teams + self.place.number(&team.kept);
        let pointer = self.code.parameter(Argument::Scratch(board.scratch), Type::U64);
        self.code.global(pointer, &(board.counters * i64::from(COUNTER_BYTES / 4) + number), 4)
    }

    /// An access to a counter. One that `orders` acquires if it reads, and releases if it writes.
    fn count(&mut self, counter: &Size, action: Action, mask: Mask, orders: bool) -> Value {
        let (at, result, is_read) = (
            self.board().counter(&mut self.code, counter),
            self.code.fresh(Type::I64),
            action == Action::Read,
        );
        self.code.push(Inst::Atomic(Atomic {
            result,
            action,
            at,
            acquires: orders && is_read,
            releases: orders && !is_read,
            mask,
        }));
        result
    }
}
