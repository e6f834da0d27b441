//! Mailboxes, each an `mbarrier` that waits for one arrival, its own block's first thread's, and a count of bytes.
//!
//! A cluster barrier that releases memory would do too, but it waits for all of a thread's earlier stores.

use inkwell::IntPredicate::EQ;
use inkwell::values::InstructionOpcode::{Add, Mul};
use warpfold_ir::kernel::MAILBOX_BYTES;
use warpfold_ir::scalar::Type;

use crate::code::{Built, Code, Operand};
use crate::machine::PtxVersion;
use crate::memory::Place;

impl<'ctx> Code<'ctx> {
    /// The shared address of a mailbox.
    pub fn mailbox(&self, shared_start: Operand<'ctx>, number: Operand<'ctx>) -> Built<Operand<'ctx>> {
        self.require(PtxVersion::CLUSTER_MAIL);
        self.binary(Add, shared_start, self.binary(Mul, number, self.word(MAILBOX_BYTES))?)
    }

    pub fn open_mailboxes(&self, shared_start: Operand<'ctx>, expected: &[u32]) -> Built {
        let mailboxes = (0..).zip(expected).map(|(number, _)| self.mailbox(shared_start, self.word(number)));
        let mailboxes: Vec<_> = mailboxes.collect::<Built<_>>()?;
        for &mailbox in &mailboxes {
            self.on_first_thread("mbarrier.init.shared::cta.b64 [$1], 1;", mailbox)?;
        }
        // ptxas may have the whole warp do the first thread's init, which racecheck then takes for another thread's.
        self.ordered_ptx("bar.warp.sync -1;".into(), 0, &[])?;
        for (&mailbox, &bytes) in mailboxes.iter().zip(expected) {
            self.expect(mailbox, bytes)?;
        }
        self.require(PtxVersion::CLUSTER_MAIL);
        self.ordered_ptx("fence.mbarrier_init.release.cluster;".into(), 0, &[]).map(drop)
    }

    pub fn send(
        &self,
        word: Operand<'ctx>,
        rank: Operand<'ctx>,
        to: Place<'ctx>,
        mailbox: Operand<'ctx>,
        mask: Option<Operand<'ctx>>,
    ) -> Built {
        let of_peer = |address| {
            self.pure_ptx("mapa.shared::cluster.u32 $0, $1, $2;".into(), self.ty(Type::I32), &[address, rank])
        };
        let mut operands = vec![of_peer(to.base)?, word, of_peer(mailbox)?];
        operands.extend(mask);
        let guard = if mask.is_some() { "@$3 " } else { "" };
        let store = "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32";
        self.ordered_ptx(format!("{guard}{store} [$0+{}], $1, [$2];", to.offset), 0, &operands).map(drop)
    }

    pub fn receive(&self, mailbox: Operand<'ctx>, parity: Operand<'ctx>, next: Option<u32>) -> Built {
        let text = [
            "{ .reg .pred is_full;",
            // The senders release at the cluster's scope, and the default is to acquire at the block's.
            "WAIT: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 is_full, [$0], $1;",
            "@!is_full bra WAIT; }",
            // Lanes may leave the loop apart, and the block's barriers need whole warps.
            "bar.warp.sync 0xffffffff;",
        ];
        self.ordered_ptx(text.join("\n\t"), 0, &[mailbox, parity])?;
        next.map_or(Ok(()), |bytes| self.expect(mailbox, bytes))
    }

    fn expect(&self, mailbox: Operand<'ctx>, bytes: u32) -> Built {
        self.on_first_thread(&format!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$1], {bytes};"), mailbox)
    }

    fn on_first_thread(&self, instruction: &str, mailbox: Operand<'ctx>) -> Built {
        let is_first =
            self.compare(EQ, self.call("llvm.nvvm.read.ptx.sreg.tid.x", Type::I32, &[])?, self.word(0))?;
        self.ordered_ptx(format!("@$0 {instruction}"), 0, &[is_first, mailbox]).map(drop)
    }
}
