//! Finds the state of all the tiles before a block's own, from the totals that they post. `space/scan.rs` has the tree.
//!
//! Each word on the board shares 64 bits with a mark that says it has been posted, so nothing needs a fence.

use warpfold_ir::kernel::{Action, Address, Atomic, Inst, Value};
use warpfold_ir::scalar::{Op, Type};
use warpfold_size::Size;

use super::Lowering;
use super::board::{SLOT_BYTES, chained_slots};
use super::builder::Mask;
use super::scan::{Climb, States};
use super::terms::tree;
use crate::algebra::Algebra;
use crate::tile::Scan;

const POSTED: u64 = 1 << 32;

impl Lowering<'_> {
    /// The first party of each team looks, and tells the others.
    pub fn look_back(&mut self, scan: &Scan, climb: &Climb, total: &States) -> States {
        if !climb.ladder.team.needs_exchange() {
            return self.climb_tree(scan, climb, total);
        }
        let (table, team) = (self.scan_table(scan, climb), &climb.ladder.team);
        let (row, is_looking) = (
            &Size::from(i64::from(table.rows) - 1),
            self.code.less(&self.place.number(&team.far), &1.into()),
        );
        self.only_where(is_looking, |this| {
            let (before, is_sender) =
                (this.climb_tree(scan, climb, total), this.is_first_with(team.kept.iter().copied()));
            this.write_rows(scan, climb, &table, row, &before, is_sender);
        });
        self.code.push(Inst::Barrier);
        self.read_rows(scan, climb, &table, row)
    }

    /// Each trip is a level of the tree, whose subtrees have `span` tiles. The tile's own is number `subtree`.
    fn climb_tree(&mut self, scan: &Scan, climb: &Climb, total: &States) -> States {
        let (dim, radix) = (self.board().dim, i64::from(climb.ladder.radix()));
        let (tiles, own) = (&self.program.geometry.blocks[dim], &self.place.blocks[dim]);
        let tile =
            self.code.bind(&if self.problem.dims[dim].is_reversed() { tiles - 1 - own } else { own.clone() });
        let (nothing, limit) = (self.identities(climb), &(tiles.maximum(1) * radix));
        let mut initial =
            vec![self.code.size(&tile, Type::I64), self.code.int(Type::I64, 1), self.code.int(Type::Bool, 1)];
        initial.extend(self.flat_words(&scan.job, &nothing));
        let last = self.repeat_while(initial, |this, current| {
            let (subtree, span, is_unposted) = (
                this.code.counter(current[0], tiles),
                this.code.counter(current[1], &(limit + 1)),
                current[2],
            );
            let (before, place) =
                (this.states_of_words(&scan.job, &mut |_, word| current[3 + word]), subtree.modulo(radix));

            // The last of some subtrees is only ever wanted as a part of the one above.
            let is_inner = this.code.less(&place, &(radix - 1).into()).unwrap_or(is_unposted);
            let (posts, whole) =
                (this.code.apply(Op::And, &[is_unposted, is_inner]), this.then(climb, &before, total));
            this.post_total(scan, climb, &tile, &whole, posts);

            let each = radix / i64::from(climb.ladder.team.in_warp());
            let siblings = (0..each).map(|read| &climb.member * each + read);
            let wanted: Vec<(Size, Mask)> = siblings
                .map(|it| ((&subtree - &place + &it + 1) * &span - 1, this.code.less(&it, &place)))
                .collect();
            let found = tree(this.await_totals(scan, climb, &wanted), |a, b| this.then(climb, &a, &b));
            let found = this.scan_lanes(climb, found);
            let found = this.last_lane(climb, &found);
            let before = this.then(climb, &found, &before);

            let is_last = this.code.apply(Op::Not, &[is_inner]);
            let [above, wider] =
                [subtree.floor_div(radix), span * radix].map(|size| this.code.size(&size, Type::I64));
            let (is_unposted, has_more) =
                (this.code.apply(Op::And, &[is_unposted, is_last]), this.code.with_int(Op::Ne, above, 0));
            let next = [vec![above, wider, is_unposted], this.flat_words(&scan.job, &before)].concat();
            (next, this.code.apply(Op::Or, &[is_unposted, has_more]))
        });
        self.states_of_words(&scan.job, &mut |_, word| last[3 + word])
    }

    fn post_total(&mut self, scan: &Scan, climb: &Climb, tile: &Size, total: &States, when: Value) {
        let is_sender = self.is_first_with(climb.ladder.team.kept.iter().copied());
        let mask = self.code.both(is_sender, Some(when));
        for (number, word) in self.flat_words(&scan.job, total).into_iter().enumerate() {
            let (at, wide) = (self.total_at(scan, climb, tile, number), self.code.cast(word, Type::U64));
            let marked = self.code.with_int(Op::Or, wide, POSTED);
            self.touch(Action::Write(marked), at, mask);
        }
    }

    /// The totals that some tiles post, or the identity for one that is masked.
    fn await_totals(&mut self, scan: &Scan, climb: &Climb, tiles: &[(Size, Mask)]) -> Vec<States> {
        let nothing = self.identities(climb);
        let count = self.flat_words(&scan.job, &nothing).len();
        let places = tiles.iter().flat_map(|(tile, mask)| (0..count).map(move |word| (tile, word, *mask)));
        let places: Vec<(Address, Mask)> =
            places.map(|(tile, word, mask)| (self.total_at(scan, climb, tile, word), mask)).collect();
        let zeros = vec![self.code.int(Type::U32, 0); places.len()];
        let words = self.repeat_while(zeros, |this, _| {
            let found: Vec<Value> =
                places.iter().map(|&(at, mask)| this.touch(Action::Read, at, mask)).collect();
            let mut is_early = this.code.int(Type::Bool, 0);
            for (&marked, &(_, mask)) in found.iter().zip(&places) {
                let is_unmarked = Some(this.code.with_int(Op::Lt, marked, POSTED));
                let is_missed = this.code.both(mask, is_unmarked).expect("it is a test");
                is_early = this.code.apply(Op::Or, &[is_early, is_missed]);
            }
            (found.into_iter().map(|marked| this.code.cast(marked, Type::U32)).collect(), is_early)
        });
        let total = |(words, (_, mask)): (&[Value], &(Size, Mask))| {
            let posted = self.states_of_words(&scan.job, &mut |_, word| words[word]);
            self.choose(*mask, &posted, &nothing)
        };
        words.chunks(count).zip(tiles).map(total).collect()
    }

    /// The totals lie by row of tiles, tile, word and team.
    fn total_at(&mut self, scan: &Scan, climb: &Climb, tile: &Size, word: usize) -> Address {
        let (dim, counts, team) = (self.board().dim, &self.program.geometry.blocks, &climb.ladder.team);
        let others = self.problem.all_dims().iter().filter(|&other| other != dim);
        let row =
            others.fold(0.into(), |outer: Size, other| outer * &counts[other] + &self.place.blocks[other]);
        let own = self.place.number(&team.kept) + (scan.at + word as i64 * i64::from(team.teams()));
        self.on_board(&((row * &counts[dim] + tile) * chained_slots(self.program) + own), SLOT_BYTES)
    }

    fn touch(&mut self, action: Action, at: Address, mask: Mask) -> Value {
        let result = self.code.fresh(Type::U64);
        self.code.push(Inst::Atomic(Atomic { result, action, at, acquires: false, releases: false, mask }));
        result
    }
}
