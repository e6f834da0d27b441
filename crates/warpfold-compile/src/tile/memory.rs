//! Lays out a block's shared memory: a cluster's mailboxes or a ticket, then the exchanges, then the windows.

use warpfold_ir::kernel::MAILBOX_BYTES;
use warpfold_size::Size;

use super::{Job, Op, Program, Room, Scan, each_op};
use crate::space::{Dims, Extent, Ladder, Network, TICKET_BYTES, Team, Window};

pub(super) fn allocate(program: &mut Program) {
    let (problem, mapping, shapes) = (program.problem, program.mapping, &program.shapes);
    let (mut at, mut mailbox, mut posted) = (mapping.board_dim().map_or(0, |_| TICKET_BYTES), 0, 0);
    let words = |job: &Job| job.inputs.iter().map(|&value| shapes[value].ty.words()).sum::<u32>();
    each_op(&mut program.body, Dims::NONE, &mut |op, open| {
        let (room, bytes, has_mail) = match op {
            Op::Exchange { fold, jobs, room } => {
                let team = Team::of(mapping, *fold);
                (
                    room,
                    team.exchange_bytes(mapping.schedule.exchange, jobs.iter().map(words).sum()),
                    team.blocks > 1,
                )
            }
            Op::Scan(scan) => {
                let ladder = Ladder::of(mapping, scan.fold);
                scan.at = posted;
                posted += if ladder.is_chained { ladder.team.words(words(&scan.job)) } else { 0 };
                (&mut scan.room, ladder.bytes(words(&scan.job)), false)
            }
            Op::Sort { fold, job, room } => {
                *room = Room { at, bytes: Network::of(mapping, *fold).bytes(words(job)), ..Room::default() };
                at += room.bytes;
                return;
            }
            _ => return,
        };
        *room = Room { at, bytes, mailbox, turns: open.iter().next().filter(|_| open.len() == 1) };
        let sets = 1 + u32::from(room.turns.is_some());
        at += bytes * i64::from(sets);
        mailbox += if has_mail { sets } else { 0 };
    });
    each_op(&mut program.body, Dims::NONE, &mut |op, _| {
        if let Op::Exchange { room, .. } | Op::Sort { room, .. } | Op::Scan(Scan { room, .. }) = op {
            room.at += i64::from(mailbox * MAILBOX_BYTES);
        }
    });
    program.mailboxes = mailbox;

    let mut end = Size::from(mapping.exchange_bytes);
    for window in &mapping.windows {
        program
            .windows_at
            .push(window.twin.map_or_else(|| end.clone(), |load| program.windows_at[load].clone()));
        if window.twin.is_none() {
            end = end
                + program.extent(window).elements
                    * i64::from(problem.accesses[window.access].element_bytes * window.buffers);
        }
    }
    program.shared_bytes = problem.analysis.indexing.facts.simplify(&end);
}

impl Program<'_> {
    pub fn extent(&self, window: &Window) -> Extent<Size> {
        let (access, grain) = (&self.problem.accesses[window.access], i64::from(window.start_grain));
        let excess = |dim: usize| {
            access.strides[dim]
                .as_ref()
                .expect("it is boxed")
                .modulo(i64::from(access.widest()))
                .floor_div(grain)
                * grain
        };
        let window = window.twin.map_or(window, |load| &self.mapping.windows[load]);
        window.extent(self.problem, self.mapping, &self.geometry, excess)
    }
}
