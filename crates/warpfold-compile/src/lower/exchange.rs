//! Combines states through shared memory, between warps and between the blocks of a cluster. Every member of a team ends
//! with the same bits.

use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::kernel::{Address, Inst, Value};
use warpfold_ir::scalar::Type;
use warpfold_size::Size;

use super::Lowering;
use super::builder::Mask;
use super::monoid::{Job, State};
use crate::space::{Digit, Exchange, Fold, Team};
use crate::tile::{self, Room};

/// States in shared memory. Each word of each state has a plane, with a row of `width` words for each sender.
pub(super) struct Table {
    pub at: Size,
    pub rows: u32,
    pub width: u32,
}

/// The memory and the mailbox that are left for an exchange.
struct Left {
    at: Size,
    room: Room,
    turn: Size,
}

impl Left {
    fn table(&mut self, rows: u32, width: u32, words: usize) -> Table {
        let table = Table { at: self.at.clone(), rows, width };
        self.at = &self.at + i64::from(rows * width * 4) * words as i64;
        table
    }
}

impl Table {
    fn plane_bytes(&self) -> u32 {
        self.rows * self.width * 4
    }

    pub fn place(&self, plane: usize, row: &Size, column: &Size) -> Size {
        &self.at + (row * i64::from(self.width) + column) * 4 + plane as i64 * i64::from(self.plane_bytes())
    }
}

impl Lowering<'_> {
    pub fn exchange(&mut self, fold: Fold, tiles: &[tile::Job], room: Room) {
        let (team, form, jobs) =
            (Team::of(self.mapping, fold), self.mapping.schedule.exchange, self.lone_jobs(tiles));
        let turn =
            room.turns.map_or(0.into(), |dim| self.place.trips[dim].clone().expect("the loop is in step").0);
        let mut left = Left { at: turn.modulo(2) * room.bytes + room.at, room, turn };
        let states = match form {
            Exchange::Dealt => self.deal(jobs, &team, &mut left),
            _ => {
                let is_ordered = fold.folded.iter().any(|dim| self.problem.dims[dim].is_ordered);
                let step = |jobs, (senders, is_of_cluster)| {
                    self.gather(jobs, &team, senders, is_of_cluster, is_ordered, &mut left)
                };
                team.steps(form).fold(jobs, step).into_iter().map(|job| job.lone().clone()).collect()
            }
        };
        self.define_states(tiles, states);
    }

    /// Each sender's states go to every member of its team. A warp's members share out the reading, and then shuffle.
    fn gather(
        &mut self,
        jobs: Vec<Job>,
        team: &Team,
        senders: u32,
        is_of_cluster: bool,
        is_ordered: bool,
        left: &mut Left,
    ) -> Vec<Job> {
        let mut seen = FxHashSet::default();
        let distinct: State =
            jobs.iter().flat_map(Job::lone).copied().filter(|&value| seen.insert(value)).collect();
        let words: Vec<Value> = distinct.iter().flat_map(|&it| self.code.words_of(it)).collect();
        let (table, column) = (left.table(senders, team.teams(), words.len()), self.place.number(&team.kept));
        let in_block = if is_of_cluster { senders / team.blocks } else { senders };
        // The members that already have the same state, and the parties that do not.
        let (alike, parties) = if in_block > 1 {
            (team.near.to_vec(), &team.far[..])
        } else {
            ([&team.near[..], &team.far].concat(), &[][..])
        };
        let row = self.place.number(parties)
            + if is_of_cluster { &self.place.rank * i64::from(in_block) } else { 0.into() };
        let sent: Vec<(Size, Value, Mask)> =
            (0..).zip(words).map(|(plane, word)| (table.place(plane, &row, &column), word, None)).collect();
        if is_of_cluster {
            let is_sender = self.is_first_with(team.near.iter().chain(&team.far).chain(&team.kept).copied());
            let (member, members) =
                (self.place.number(&alike), alike.iter().map(|digit| digit.count).product::<u32>());
            for first in (0..team.blocks).step_by(members as usize) {
                let exists = self.code.less(&(&member + i64::from(first)), &i64::from(team.blocks).into());
                let mask = self.code.both(is_sender, exists);
                self.send(&sent, &(&member + i64::from(first)), mask, left);
            }
            self.receive(sent.len() as u32 * table.plane_bytes(), left);
        } else {
            let is_sender = self.is_first_with(team.far.iter().chain(&team.kept).copied());
            self.publish(&sent, is_sender);
        }

        let readers = team.readers(senders);
        let (each, reader) =
            (i64::from(senders / readers), self.place.number(&team.near).modulo(i64::from(readers)));
        // Neighbouring lanes read neighbouring words, free of bank conflicts, unless order matters.
        let rows: Vec<Size> = (0..each)
            .map(|read| if is_ordered { &reader * each + read } else { &reader + read * i64::from(readers) })
            .collect();
        let in_rows = self.read(&distinct, &table, &mut 0, &rows, &column, None);
        let places: FxHashMap<Value, usize> = distinct.into_iter().zip(0..).collect();
        let theirs = |job: &Job| {
            in_rows.iter().map(|row| job.lone().iter().map(|own| row[places[own]]).collect()).collect()
        };
        let gathered: Vec<Job> = jobs.iter().map(|job| Job::of(job.combiner, theirs(job))).collect();
        let totals = self.combine_lanes(&gathered, team, readers);
        jobs.iter().zip(totals).map(|(job, total)| Job::of(job.combiner, vec![total])).collect()
    }

    /// The block's results of each reduction lie side by side, and each thread combines those that its index picks.
    fn deal(&mut self, mut jobs: Vec<Job>, team: &Team, left: &mut Left) -> Vec<State> {
        let (teams, results, threads) =
            (i64::from(team.teams()), team.results as usize, i64::from(self.mapping.threads));
        let width = team.teams() * team.results;
        jobs.chunks_mut(results).for_each(|own| self.make_alike(own));
        let own_columns: Vec<Size> =
            (0..results as i64).map(|result| self.place.number(&team.kept) + result * teams).collect();
        let dealt_columns: Vec<Size> =
            (0..i64::from(width)).step_by(threads as usize).map(|first| &self.place.thread + first).collect();
        let dealt: Vec<(Size, Mask)> = dealt_columns
            .into_iter()
            .map(|column| (column.clone(), self.code.less(&column, &i64::from(width).into())))
            .collect();
        let own: Vec<(Size, Mask)> = own_columns.into_iter().map(|column| (column, None)).collect();

        let (row, digits): (Size, Vec<Digit>) =
            (self.place.number(&team.far), [&team.far[..], &team.kept].concat());
        let (table, sent) = self.tabulate(&jobs, &own, team.parties(), width, &row, left);
        let is_sender = self.is_first_with(digits);
        self.publish(&sent, is_sender);
        jobs = self.total_columns(&jobs, results, &table, &dealt);
        if team.blocks > 1 {
            let (table, sent) =
                self.tabulate(&jobs, &dealt, team.blocks, width, &self.place.rank.clone(), left);
            (0..team.blocks).for_each(|rank| self.send(&sent, &i64::from(rank).into(), None, left));
            self.receive((sent.len() / dealt.len()) as u32 * table.plane_bytes(), left);
            jobs = self.total_columns(&jobs, dealt.len(), &table, &dealt);
        }
        let (table, sent) = self.tabulate(&jobs, &dealt, 1, width, &0.into(), left);
        self.publish(&sent, None);
        self.total_columns(&jobs, dealt.len(), &table, &own)
            .into_iter()
            .map(|job| job.lone().clone())
            .collect()
    }

    /// Makes a reduction's states fill the same words, where some are constant or narrow and others not.
    fn make_alike(&mut self, jobs: &mut [Job]) {
        for component in 0..jobs[0].lone().len() {
            let values: Vec<Value> = jobs.iter().map(|job| job.lone()[component]).collect();
            let words: Vec<usize> = values.iter().map(|&value| self.code.words_of(value).len()).collect();
            if words
                .iter()
                .zip(&values)
                .any(|(&count, &value)| count != words[0] || (count == 0 && value != values[0]))
            {
                jobs.iter_mut()
                    .zip(values)
                    .for_each(|(job, value)| job.groups[0].states[0][component] = self.code.opaque(value));
            }
        }
    }

    /// A new table, and the words of `jobs` with their places in it. Each reduction has a job for each of `columns`.
    fn tabulate(
        &mut self,
        jobs: &[Job],
        columns: &[(Size, Mask)],
        rows: u32,
        width: u32,
        row: &Size,
        left: &mut Left,
    ) -> (Table, Vec<(Size, Value, Mask)>) {
        let (mut planes, mut placed) = (0, Vec::new());
        for own in jobs.chunks(columns.len()) {
            let first = planes;
            for (job, (column, mask)) in own.iter().zip(columns) {
                let words: Vec<Value> =
                    job.lone().iter().flat_map(|&value| self.code.words_of(value)).collect();
                planes = first + words.len();
                placed.extend((first..).zip(words).map(|(plane, word)| (plane, column, word, *mask)));
            }
        }
        let table = left.table(rows, width, planes);
        let placed = placed
            .into_iter()
            .map(|(plane, column, word, mask)| (table.place(plane, row, column), word, mask))
            .collect();
        (table, placed)
    }

    /// Combines all the rows of some columns. `jobs` are those that were tabulated, `each` for a reduction.
    fn total_columns(
        &mut self,
        jobs: &[Job],
        each: usize,
        table: &Table,
        columns: &[(Size, Mask)],
    ) -> Vec<Job> {
        let rows: Vec<Size> = (0..table.rows).map(|row| i64::from(row).into()).collect();
        let (mut plane, mut totals) = (0, Vec::new());
        for job in jobs.iter().step_by(each) {
            let first = plane;
            for (column, mask) in columns {
                plane = first;
                let read =
                    Job::of(job.combiner, self.read(job.lone(), table, &mut plane, &rows, column, *mask));
                totals.push(Job::of(job.combiner, vec![self.fold(&read)]));
            }
        }
        totals
    }

    /// The counterparts of some values in each of some rows. Their words start at `plane`, which moves past them.
    fn read(
        &mut self,
        values: &[Value],
        table: &Table,
        plane: &mut usize,
        rows: &[Size],
        column: &Size,
        mask: Mask,
    ) -> Vec<State> {
        let first = *plane;
        let state_in = |row: &Size| {
            let start = self.code.shared(&table.place(0, row, column));
            *plane = first;
            let value = |&own: &Value| {
                self.code.counterpart(own, &mut |code, _| {
                    *plane += 1;
                    code.load(
                        Address {
                            offset: start.offset + ((*plane - 1) as u32 * table.plane_bytes()) as i32,
                            ..start
                        },
                        4,
                        mask,
                    )[0]
                })
            };
            values.iter().map(value).collect()
        };
        rows.iter().map(state_in).collect()
    }

    fn publish(&mut self, words: &[(Size, Value, Mask)], mask: Mask) {
        for (place, word, own) in words {
            let (to, mask) = (self.code.shared(place), self.code.both(mask, *own));
            self.code.store(to, 4, &[*word], mask);
        }
        self.code.push(Inst::Barrier);
    }

    fn send(&mut self, words: &[(Size, Value, Mask)], rank: &Size, mask: Mask, left: &Left) {
        let [rank, mailbox] = [rank.clone(), left.turn.modulo(2) + i64::from(left.room.mailbox)]
            .map(|size| self.code.size(&size, Type::I32));
        for (place, word, own) in words {
            let (to, mask) = (self.code.shared(place), self.code.both(mask, *own));
            self.code.push(Inst::Send { word: *word, rank, to, mailbox, mask });
        }
    }

    fn receive(&mut self, bytes: u32, left: &Left) {
        if bytes == 0 {
            return;
        }
        let (first, is_reused) = (left.room.mailbox as usize, left.room.turns.is_some());
        self.mail_bytes[first..=first + usize::from(is_reused)].fill(bytes);
        let [mailbox, parity] = [left.turn.modulo(2) + first as i64, left.turn.floor_div(2).modulo(2)]
            .map(|size| self.code.size(&size, Type::I32));
        self.code.push(Inst::Receive { mailbox, parity, next: is_reused.then_some(bytes) });
    }
}
