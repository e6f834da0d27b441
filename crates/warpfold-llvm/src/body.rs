//! Walks a kernel's instructions, keeping the LLVM value of each of its own.

use inkwell::IntPredicate::SLT;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode::Add;
use inkwell::values::{FunctionValue, PhiValue};
use warpfold_ir::EntityRef;
use warpfold_ir::kernel::{Action, Address, Control, Expr, Inst, Kernel, Nested, Source, Space, Value, WARP};
use warpfold_ir::scalar::{Op, Scalar, Type};

use crate::code::{Built, Code, Operand};
use crate::machine::PtxVersion;
use crate::maths;
use crate::memory::Place;

const WHOLE_WARP: u32 = u32::MAX;

pub struct Body<'a, 'ctx> {
    code: &'a Code<'ctx>,
    kernel: &'a Kernel,
    function: FunctionValue<'ctx>,
    shared_start: Operand<'ctx>,
    values: Vec<Option<Operand<'ctx>>>,
}

impl<'a, 'ctx> Body<'a, 'ctx> {
    pub fn new(
        code: &'a Code<'ctx>,
        kernel: &'a Kernel,
        function: FunctionValue<'ctx>,
        shared_start: Operand<'ctx>,
    ) -> Self {
        Body { code, kernel, function, shared_start, values: vec![None; kernel.types.len()] }
    }

    pub fn append(&mut self, insts: &[Inst]) -> Built {
        insts.iter().try_for_each(|inst| self.inst(inst))
    }

    fn inst(&mut self, inst: &Inst) -> Built {
        let code = self.code;
        let plain = |text: &str| code.ordered_ptx(text.to_owned(), 0, &[]).map(drop);
        match inst {
            Inst::Let(value, expr) => self.set(*value, self.expr(expr)?),
            Inst::Load { words, from, bytes, mask } => {
                let loaded = code.load(self.place(from)?, *bytes, self.mask(mask))?;
                words.iter().zip(loaded).for_each(|(&word, loaded)| self.set(word, loaded));
            }
            Inst::Store { words, to, bytes, mask } => {
                code.store(self.place(to)?, &self.get_all(words), *bytes, self.mask(mask))?;
            }
            Inst::Copy { from, to, bytes, mask } => {
                code.copy(self.place(from)?, self.place(to)?, *bytes, self.mask(mask))?;
            }
            Inst::Prefetch { from, mask } => code.prefetch(self.place(from)?, self.mask(mask))?,
            Inst::Shuffle { result, word, source } => {
                let (name, lane) = match *source {
                    Source::Xor(distance) => ("llvm.nvvm.shfl.sync.bfly.i32", code.word(distance)),
                    Source::Lane(lane) => ("llvm.nvvm.shfl.sync.idx.i32", self.get(lane)),
                };
                let operands = [code.word(WHOLE_WARP), self.get(*word), lane, code.word(WARP - 1)];
                self.set(*result, code.call(name, Type::U32, &operands)?);
            }
            Inst::Vote { result, test } => {
                let operands = [code.word(WHOLE_WARP), self.get(*test)];
                self.set(*result, code.call("llvm.nvvm.vote.ballot.sync", Type::U32, &operands)?);
            }
            Inst::Match { result, word } => {
                let operands = [code.word(WHOLE_WARP), self.get(*word)];
                self.set(*result, code.call("llvm.nvvm.match.any.sync.i32", Type::U32, &operands)?);
            }
            Inst::Mma(it) => {
                let text = format!(
                    "mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 \
                     {{$0, $1, $2, $3}}, {{$4, $5, $6, $7}}, {{$8, $9}}, {{$10, $11, $12, $13}};",
                    it.dtype
                );
                for (sum, word) in
                    it.sums.into_iter().zip(code.ordered_ptx(text, 4, &self.get_all(&inst.operands()))?)
                {
                    self.set(sum, code.bitcast(word, Type::F32)?);
                }
            }
            Inst::Atomic(atomic) => {
                let operand = match atomic.action {
                    Action::Read => None,
                    Action::Write(value) | Action::Update(_, value) => Some(self.get(value)),
                };
                let (ty, at) = (self.kernel.types[atomic.result], self.place(&atomic.at)?);
                self.set(atomic.result, code.atomic(atomic, ty, at, operand, self.mask(&atomic.mask))?);
            }
            Inst::CommitCopies => plain("cp.async.commit_group;")?,
            Inst::AwaitCopies(pending) => plain(&format!("cp.async.wait_group {pending};"))?,
            Inst::Barrier => plain("bar.sync 0;")?,
            // Without a qualifier, an arrival releases and a wait acquires.
            Inst::ClusterArrive { release: true } => plain("barrier.cluster.arrive.aligned;")?,
            Inst::ClusterArrive { release: false } => {
                code.require(PtxVersion::CLUSTER_MAIL);
                plain("barrier.cluster.arrive.relaxed.aligned;")?;
            }
            Inst::ClusterWait => plain("barrier.cluster.wait.aligned;")?,
            Inst::OpenMailboxes(bytes) => code.open_mailboxes(self.shared_start, bytes)?,
            Inst::Send { word, rank, to, mailbox, mask } => {
                let mailbox = code.mailbox(self.shared_start, self.get(*mailbox))?;
                code.send(self.get(*word), self.get(*rank), self.place(to)?, mailbox, self.mask(mask))?;
            }
            Inst::Receive { mailbox, parity, next } => {
                code.receive(code.mailbox(self.shared_start, self.get(*mailbox))?, self.get(*parity), *next)?;
            }
            Inst::AwaitPrevious => plain("griddepcontrol.wait;")?,
            Inst::AdmitNext => plain("griddepcontrol.launch_dependents;")?,
            Inst::Nested(nested) => self.nested(nested)?,
        }
        Ok(())
    }

    fn expr(&self, expr: &Expr) -> Built<Operand<'ctx>> {
        let code = self.code;
        match expr {
            Expr::Constant(value) => code.constant(*value),
            Expr::Parameter(index) => {
                Ok(self.function.get_nth_param(*index as u32).expect("it was verified"))
            }
            Expr::Thread => code.call("llvm.nvvm.read.ptx.sreg.tid.x", Type::I32, &[]),
            Expr::Block => code.call("llvm.nvvm.read.ptx.sreg.ctaid.x", Type::I32, &[]),
            Expr::Apply(op, values) => {
                // The last operand is never a select's condition.
                let (ty, operands) = (self.kernel.types[values[values.len() - 1]], self.get_all(values));
                match *op {
                    Op::Math(function) => {
                        let symbol = maths::function_symbol(function, ty.math_form(self.kernel.precise));
                        code.call(&symbol, ty, &operands)
                    }
                    Op::RoundTo(dtype) => code.round_to(dtype, operands[0]),
                    Op::Encode(dtype) => code.pack(dtype, &operands),
                    Op::Decode(dtype) => code.unpack(dtype, operands[0], 0),
                    _ => code.apply(*op, ty, &operands),
                }
            }
            Expr::Unpack(dtype, word, element) => code.unpack(*dtype, self.get(*word), *element),
            Expr::Pack(dtype, elements) => code.pack(*dtype, &self.get_all(elements)),
            Expr::Paired(op, dtype, a, b) => code.pure_ptx(
                format!("{op}.NaN.{dtype}x2 $0, $1, $2;"),
                code.ty(Type::U32),
                &self.get_all(&[*a, *b]),
            ),
            // The last operand is the truth table, for inputs of 0xf0, 0xcc and 0xaa.
            Expr::AndXor(a, b, c) => code.pure_ptx(
                "lop3.b32 $0, $1, $2, $3, 0x6a;".into(),
                code.ty(Type::U32),
                &self.get_all(&[*a, *b, *c]),
            ),
            Expr::ModerateExp(x) => code.call(&maths::symbol("moderate_exp"), Type::F64, &[self.get(*x)]),
            Expr::FunnelShift(low, high, bits) => {
                code.call("llvm.fshr.i32", Type::U32, &self.get_all(&[*high, *low, *bits]))
            }
        }
    }

    /// One test before the body and one at the end of each trip, so that a trip takes one branch.
    fn nested(&mut self, nested: &Nested) -> Built {
        let (code, builder) = (self.code, &self.code.builder);
        let before = self.current_block();
        let trip = code.context.append_basic_block(self.function, "trip");
        let after = code.context.append_basic_block(self.function, "after");
        let branch =
            |test: Operand<'ctx>| builder.build_conditional_branch(test.into_int_value(), trip, after);
        branch(match nested.control {
            Control::For { start, end, .. } => code.compare(SLT, self.get(start), self.get(end))?,
            Control::If(condition) => self.get(condition),
            Control::While(_) => code.constant(Scalar::int(Type::Bool, 1))?,
        })?;

        builder.position_at_end(trip);
        let mut header = Vec::new();
        for carried in &nested.carried {
            header.push(self.phi(carried.current, self.get(carried.initial), before)?);
        }
        if let Control::For { index, start, .. } = nested.control {
            header.push(self.phi(index, self.get(start), before)?);
        }
        self.append(&nested.body)?;

        let last = self.current_block();
        let mut next: Vec<Operand> = nested.carried.iter().map(|carried| self.get(carried.next)).collect();
        match nested.control {
            Control::For { index, end, step, .. } => {
                next.push(code.binary(Add, self.get(index), self.get(step))?);
                branch(code.compare(SLT, next[next.len() - 1], self.get(end))?)?;
            }
            Control::While(again) => _ = branch(self.get(again))?,
            Control::If(_) => {
                header.clear();
                builder.build_unconditional_branch(after)?;
            }
        }
        header.iter().zip(&next).for_each(|(phi, next)| phi.add_incoming(&[(next, last)]));

        // Blocks are emitted in order, and an inner body has put its own after this one.
        after.move_after(last).expect("both blocks are in the function");
        builder.position_at_end(after);
        for (carried, next) in nested.carried.iter().zip(&next) {
            self.phi(carried.result, self.get(carried.initial), before)?.add_incoming(&[(next, last)]);
        }
        Ok(())
    }

    /// Defines `value` as `first` where control comes from `block`. The caller adds the other edge.
    fn phi(&mut self, value: Value, first: Operand<'ctx>, block: BasicBlock<'ctx>) -> Built<PhiValue<'ctx>> {
        let phi = self.code.builder.build_phi(first.get_type(), "")?;
        phi.add_incoming(&[(&first, block)]);
        self.set(value, phi.as_basic_value());
        Ok(phi)
    }

    fn place(&self, address: &Address) -> Built<Place<'ctx>> {
        let code = self.code;
        let base = self.get(address.base);

        let (space, base) = match address.space {
            Space::Global => ("global", base),
            Space::Shared => ("shared", code.binary(Add, self.shared_start, base)?),
        };
        Ok(Place { space, base, offset: address.offset, is_streamed: address.is_streamed })
    }

    fn current_block(&self) -> BasicBlock<'ctx> {
        self.code.builder.get_insert_block().expect("the builder is in the function")
    }

    fn mask(&self, mask: &Option<Value>) -> Option<Operand<'ctx>> {
        mask.map(|mask| self.get(mask))
    }

    fn get(&self, value: Value) -> Operand<'ctx> {
        self.values[value.index()].expect("a verified kernel defines a value before it reads it")
    }

    fn get_all(&self, values: &[Value]) -> Vec<Operand<'ctx>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set(&mut self, value: Value, operand: Operand<'ctx>) {
        self.values[value.index()] = Some(operand);
    }
}
