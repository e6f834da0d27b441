//! Checks, before a backend sees a kernel, that:
//!
//! - its name is a plain identifier, and its block and cluster fit the target;
//! - each value is defined once, with its recorded type, before it is read and in scope;
//! - each instruction's operands have the types, and each access the size and space, that it needs;
//! - the target has each instruction.

use cranelift_entity::EntityRef;

use super::{Action, Address, Atomic, Control, Expr, Inst, Kernel, Nested, Source, Space, Value, WARP};
use crate::scalar::{DType, Op, Type};
use crate::target::Target;
use crate::{VerifyError, ensure};

impl Kernel {
    /// Checks the rules of the kernel IR for a target.
    pub fn verify(&self, target: &Target) -> Result<(), VerifyError> {
        let plain = self.name.starts_with(|c: char| c.is_ascii_alphabetic())
            && self.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(plain, "{:?} is no identifier", self.name);
        let whole_warps = self.threads.is_multiple_of(WARP);
        ensure!(
            whole_warps && (WARP..=Target::MAX_THREADS).contains(&self.threads),
            "{} threads",
            self.threads
        );
        ensure!((1..=target.max_cluster).contains(&self.cluster), "a cluster of {}", self.cluster);
        ensure!(!self.parameters.contains(&Type::Bool), "a bool parameter");
        ensure!(self.parameter_bytes() <= Kernel::MAX_PARAMETER_BYTES, "too many parameters");
        Verifier { kernel: self, target, lives: vec![Life::Unborn; self.types.len()] }.body(&self.body)?;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Unborn,
    InScope,
    Ended,
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    target: &'a Target,
    lives: Vec<Life>,
}

impl Verifier<'_> {
    fn body(&mut self, body: &[Inst]) -> Result<(), VerifyError> {
        for inst in body {
            self.read(inst.operands())?;
            if let Inst::Nested(nested) = inst {
                self.enter(nested)?;
            }
            self.define(inst.results())?;
            ensure!(self.is_well_typed(inst), "the operands do not suit {inst:?}");
            ensure!(self.is_supported(inst), "sm_{} cannot run {inst:?}", self.target.arch);
        }
        Ok(())
    }

    fn enter(&mut self, nested: &Nested) -> Result<(), VerifyError> {
        self.define(nested.header())?;
        self.body(&nested.body)?;
        self.read(nested.exit_operands())?;
        for value in nested.body.iter().flat_map(Inst::results).chain(nested.header()) {
            self.lives[value.index()] = Life::Ended;
        }
        Ok(())
    }

    fn read(&self, values: impl IntoIterator<Item = Value>) -> Result<(), VerifyError> {
        for value in values {
            ensure!(self.lives.get(value.index()) == Some(&Life::InScope), "{value} is read out of scope");
        }
        Ok(())
    }

    fn define(&mut self, values: impl IntoIterator<Item = Value>) -> Result<(), VerifyError> {
        for value in values {
            ensure!(
                self.lives.get(value.index()) == Some(&Life::Unborn),
                "{value} is defined twice or untyped"
            );
            self.lives[value.index()] = Life::InScope;
        }
        Ok(())
    }

    fn is_well_typed(&self, inst: &Inst) -> bool {
        let types = &self.kernel.types;
        let all = |values: &[Value], ty: Type| values.iter().all(|&value| types[value] == ty);
        let access = |address: &Address, bytes: u32, mask: &Option<Value>| {
            let based = match address.space {
                Space::Global => all(&[address.base], Type::U64),
                Space::Shared => all(&[address.base], Type::I32),
            };
            based && bytes.is_power_of_two() && bytes <= 16 && all(mask.as_slice(), Type::Bool)
        };
        let fills =
            |words: &[Value], bytes: u32| all(words, Type::U32) && words.len() as u32 == bytes.div_ceil(4);
        match inst {
            Inst::Let(value, expr) => {
                let operands: Vec<Type> = expr.operands().iter().map(|&operand| types[operand]).collect();
                expr.result_type(&operands, &self.kernel.parameters) == Some(types[*value])
            }
            Inst::Load { words, from, bytes, mask } => access(from, *bytes, mask) && fills(words, *bytes),
            Inst::Store { words, to, bytes, mask } => access(to, *bytes, mask) && fills(words, *bytes),
            Inst::Copy { from, to, bytes, mask } => {
                let inwards = (from.space, to.space) == (Space::Global, Space::Shared);
                inwards && *bytes >= 4 && access(from, *bytes, mask) && access(to, *bytes, mask)
            }
            Inst::Send { word, rank, to, mailbox, mask } => {
                to.space == Space::Shared
                    && access(to, 4, mask)
                    && fills(&[*word], 4)
                    && all(&[*rank, *mailbox], Type::I32)
            }
            Inst::Receive { mailbox, parity, .. } => all(&[*mailbox, *parity], Type::I32),
            Inst::Prefetch { from, mask } => from.space == Space::Global && access(from, 1, mask),
            Inst::Shuffle { result, word, source } => {
                let exists = match *source {
                    Source::Xor(distance) => distance < WARP,
                    Source::Lane(lane) => all(&[lane], Type::I32),
                };
                exists && all(&[*result, *word], Type::U32)
            }
            Inst::Vote { result, test } => all(&[*result], Type::U32) && all(&[*test], Type::Bool),
            Inst::Match { result, word } => all(&[*result, *word], Type::U32),
            Inst::Mma(it) => {
                matches!(it.dtype, DType::F16 | DType::BF16)
                    && all(&[it.sums, it.before].concat(), Type::F32)
                    && all(&[&it.rows[..], &it.column].concat(), Type::U32)
            }
            Inst::Atomic(Atomic { result, action, at, acquires, releases, mask }) => {
                let ty = types[*result];
                let suits = match *action {
                    Action::Read => !releases,
                    Action::Write(value) => !acquires && all(&[value], ty),
                    Action::Update(op, value) => op.is_reducing() && op != Op::Mul && all(&[value], ty),
                };
                let can_order = at.space == Space::Global || !(*acquires || *releases);
                suits && can_order && ty.is_integer() && access(at, 4, mask)
            }
            Inst::Nested(Nested { control, carried, .. }) => {
                let decides = match *control {
                    Control::For { index, start, end, step } => {
                        types[index].is_signed() && all(&[start, end, step], types[index])
                    }
                    Control::If(test) | Control::While(test) => all(&[test], Type::Bool),
                };
                decides && carried.iter().all(|it| all(&[it.initial, it.next, it.result], types[it.current]))
            }
            _ => true,
        }
    }

    fn is_supported(&self, inst: &Inst) -> bool {
        match inst {
            Inst::Let(_, Expr::Paired(..)) => self.target.has_packed_extrema(),
            Inst::Copy { .. } | Inst::CommitCopies | Inst::AwaitCopies(_) => self.target.has_async_copy(),
            Inst::ClusterArrive { .. }
            | Inst::ClusterWait
            | Inst::OpenMailboxes(_)
            | Inst::Send { .. }
            | Inst::Receive { .. } => self.kernel.cluster > 1,
            Inst::Mma(_) => self.target.has_close_mma(),
            Inst::AwaitPrevious | Inst::AdmitNext => self.target.has_launch_overlap(),
            _ => true,
        }
    }
}
