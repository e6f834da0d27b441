//! A kernel in flat form: loops are jumps, and values share registers once they are dead.

use rustc_hash::FxHashMap;
use warpfold_ir::kernel::{Action, Address, Control, Expr, Inst, Kernel, Nested, Source, Space, Value};
use warpfold_ir::scalar::{DType, Op, Type};
use warpfold_ir::target::Target;
use warpfold_ir::{EntityRef, VerifyError};

use crate::alu::{self, Native};
use crate::mailbox::SENT_BYTES;

/// The place of one value among a warp's registers.
pub type Register = usize;

pub enum Compute {
    Constant(u64),
    Parameter(usize, Type),
    Thread,
    Block,
    Native(Native, [Register; 2]),
    Select([Register; 3]),
    Apply(Op, Vec<Type>, [Register; 3]),
    Unpack(DType, Register, u32),
    Pack(DType, Vec<Register>),
    Paired(Op, DType, [Register; 2]),
    FunnelShift([Register; 3]),
    AndXor([Register; 3]),
    ModerateExp(Register),
}

#[derive(Clone, Copy)]
pub enum Bank {
    Global,
    Shared,
    Peer(Register),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub bank: Bank,
    pub base: Register,
    pub offset: i32,
    pub bytes: u32,
    pub mask: Option<Register>,
}

/// A point that all of a block's threads must reach together.
#[derive(Clone, Copy, PartialEq)]
pub enum Meeting {
    Barrier,
    Arrive { release: bool },
    Wait,
    Exit,
}

/// The counter of a loop.
#[derive(Clone, Copy)]
pub struct Counter {
    pub ty: Type,
    pub index: Register,
    pub end: Register,
    pub step: Register,
}

/// What says whether a lane makes a trip.
#[derive(Clone, Copy)]
pub enum Test {
    Always,
    Never,
    Holds(Register),
    Counts(Counter),
}

/// What the lanes of a warp give each other.
#[derive(Clone, Copy)]
pub enum Sharing {
    Xor(usize),
    Lane(Register),
    Vote,
    Match,
}

#[derive(Clone, Copy)]
pub struct AtomicStep {
    pub result: Register,
    pub ty: Type,
    pub at: Access,
    /// What is written, or with an op what is combined in.
    pub operand: Option<(Option<Op>, Register)>,
    pub acquires: bool,
    pub releases: bool,
}

pub enum Step {
    Let(Register, Compute),
    /// Copies each second register to the first, all at once, in the lanes that are running.
    Assign(Vec<(Register, Register)>),
    Load(Vec<Register>, Access),
    Store(Vec<Register>, Access),
    Copy {
        from: Access,
        to: Access,
    },
    CommitCopies,
    AwaitCopies(u32),
    Atomic(AtomicStep),
    Prefetch(Access),
    Share {
        result: Register,
        word: Register,
        how: Sharing,
    },
    Mma {
        sums: [Register; 4],
        dtype: DType,
        operands: [Register; 10],
    },
    OpenMailboxes(Vec<u32>),
    Send {
        word: Register,
        to: Access,
        mailbox: Register,
    },
    /// Checks a mailbox's count, once the cluster has met.
    Receive {
        mailbox: Register,
        parity: Register,
        next: Option<u32>,
    },
    Meet(Meeting),
    AwaitPrevious,
    /// Starts a nested body, or jumps to `exit` if no lane makes a trip.
    Enter {
        test: Test,
        exit: usize,
    },
    /// Ends a trip, and jumps to `body` if any lane makes another.
    Repeat {
        test: Test,
        body: usize,
    },
}

/// A kernel that is ready to run.
pub struct Program {
    pub(crate) kernel: Kernel,
    pub(crate) max_shared_bytes: u32,
    pub(crate) steps: Vec<Step>,
    pub(crate) registers: usize,
    pub(crate) awaits_previous: bool,
    /// For each step but the exit, the position of its instruction.
    positions: Vec<usize>,
}

impl Program {
    /// Verifies a kernel whose launches will ask for at most `max_shared_bytes`.
    pub fn new(kernel: Kernel, target: &Target, max_shared_bytes: u32) -> Result<Program, VerifyError> {
        kernel.verify(target)?;
        let mut flat = Flattener {
            kernel: &kernel,
            steps: Vec::new(),
            positions: Vec::new(),
            next_position: 0,
            homes: vec![0; kernel.types.len()],
            free: Vec::new(),
            registers: 0,
        };
        flat.body(&kernel.body, &[]);
        let Flattener { mut steps, positions, registers, .. } = flat;
        steps.push(Step::Meet(Meeting::Exit));
        let max_shared_bytes = max_shared_bytes.min(target.max_shared_bytes);
        Ok(Program {
            awaits_previous: kernel.overlaps_previous(),
            kernel,
            max_shared_bytes,
            steps,
            registers,
            positions,
        })
    }

    /// The position and text of a step's instruction.
    pub(crate) fn describe(&self, step: usize) -> (usize, String) {
        let position = self.positions[step];
        let text = match self.kernel.instructions()[position] {
            Inst::Nested(nested) => nested.control.to_string(),
            other => format!("{other:?}"),
        };
        (position, text)
    }
}

struct Flattener<'a> {
    kernel: &'a Kernel,
    steps: Vec<Step>,
    positions: Vec<usize>,
    next_position: usize,
    homes: Vec<Register>,
    free: Vec<Register>,
    registers: usize,
}

impl Flattener<'_> {
    /// `kept` values are read after the body's last instruction.
    fn body(&mut self, body: &[Inst], kept: &[Value]) {
        let mut last_use = FxHashMap::default();
        for (index, inst) in body.iter().enumerate() {
            for value in inst.reads() {
                last_use.entry(value).and_modify(|last| *last = index);
            }
            last_use.extend(inst.results().into_iter().map(|value| (value, index)));
        }
        let mut deaths = vec![Vec::new(); body.len()];
        for (value, last) in last_use.into_iter().filter(|(value, _)| !kept.contains(value)) {
            deaths[last].push(value);
        }
        for (inst, dead) in body.iter().zip(deaths) {
            inst.results().into_iter().for_each(|value| self.define(value));
            self.instruction(inst);
            self.free.extend(dead.iter().map(|value| self.homes[value.index()]));
        }
    }

    fn define(&mut self, value: Value) {
        self.homes[value.index()] = self.free.pop().unwrap_or_else(|| {
            self.registers += 1;
            self.registers - 1
        });
    }

    fn home(&self, value: &Value) -> Register {
        self.homes[value.index()]
    }

    fn emit(&mut self, position: usize, step: Step) {
        self.steps.push(step);
        self.positions.push(position);
    }

    fn instruction(&mut self, inst: &Inst) {
        let position = self.next_position;
        self.next_position += 1;
        let homes = |values: &[Value]| values.iter().map(|value| self.home(value)).collect();
        let share = |result, word, how| Step::Share { result: self.home(result), word: self.home(word), how };
        let step = match inst {
            Inst::Let(value, expr) => Step::Let(self.home(value), self.compute(expr)),
            Inst::Load { words, from, bytes, mask } => {
                Step::Load(homes(words), self.access(from, *bytes, mask))
            }
            Inst::Store { words, to, bytes, mask } => {
                Step::Store(homes(words), self.access(to, *bytes, mask))
            }
            Inst::Copy { from, to, bytes, mask } => {
                Step::Copy { from: self.access(from, *bytes, mask), to: self.access(to, *bytes, mask) }
            }
            Inst::CommitCopies => Step::CommitCopies,
            Inst::AwaitCopies(pending) => Step::AwaitCopies(*pending),
            Inst::Atomic(atomic) => {
                let ty = self.kernel.types[atomic.result];
                Step::Atomic(AtomicStep {
                    result: self.home(&atomic.result),
                    ty,
                    at: self.access(&atomic.at, ty.bits() / 8, &atomic.mask),
                    operand: match &atomic.action {
                        Action::Read => None,
                        Action::Write(value) => Some((None, self.home(value))),
                        Action::Update(op, value) => Some((Some(*op), self.home(value))),
                    },
                    acquires: atomic.acquires,
                    releases: atomic.releases,
                })
            }
            Inst::Prefetch { from, mask } => Step::Prefetch(self.access(from, 1, mask)),
            Inst::Shuffle { result, word, source: Source::Xor(distance) } => {
                share(result, word, Sharing::Xor(*distance as usize))
            }
            Inst::Shuffle { result, word, source: Source::Lane(lane) } => {
                share(result, word, Sharing::Lane(self.home(lane)))
            }
            Inst::Vote { result, test } => share(result, test, Sharing::Vote),
            Inst::Match { result, word } => share(result, word, Sharing::Match),
            Inst::Mma(it) => {
                let operands = inst.operands();
                Step::Mma {
                    sums: it.sums.map(|sum| self.home(&sum)),
                    dtype: it.dtype,
                    operands: std::array::from_fn(|at| self.home(&operands[at])),
                }
            }
            Inst::Barrier => Step::Meet(Meeting::Barrier),
            Inst::ClusterArrive { release } => Step::Meet(Meeting::Arrive { release: *release }),
            Inst::ClusterWait => Step::Meet(Meeting::Wait),
            Inst::OpenMailboxes(bytes) => Step::OpenMailboxes(bytes.clone()),
            Inst::Send { word, rank, to, mailbox, mask } => {
                let to = Access { bank: Bank::Peer(self.home(rank)), ..self.access(to, SENT_BYTES, mask) };
                Step::Send { word: self.home(word), to, mailbox: self.home(mailbox) }
            }
            // Every warp sends to every block, so a full mailbox is taken for a barrier of the cluster.
            Inst::Receive { mailbox, parity, next } => {
                self.emit(position, Step::Meet(Meeting::Arrive { release: true }));
                self.emit(position, Step::Meet(Meeting::Wait));
                Step::Receive { mailbox: self.home(mailbox), parity: self.home(parity), next: *next }
            }
            Inst::AwaitPrevious => Step::AwaitPrevious,
            Inst::AdmitNext => return,
            Inst::Nested(nested) => return self.nested(position, nested),
        };
        self.emit(position, step);
    }

    fn nested(&mut self, position: usize, nested: &Nested) {
        let Nested { control, carried, body } = nested;
        for it in carried {
            self.homes[it.current.index()] = self.home(&it.result);
        }
        let mut initial: Vec<_> =
            carried.iter().map(|it| (self.home(&it.current), self.home(&it.initial))).collect();
        let first = match control {
            Control::For { index, start, end, step } => {
                self.define(*index);
                initial.push((self.home(index), self.home(start)));
                let (ty, [index, end, step]) =
                    (self.kernel.types[*index], [index, end, step].map(|it| self.home(it)));
                Test::Counts(Counter { ty, index, end, step })
            }
            Control::If(condition) => Test::Holds(self.home(condition)),
            Control::While(_) => Test::Always,
        };
        self.emit(position, Step::Assign(initial));
        let entry = self.steps.len();
        self.emit(position, Step::Enter { test: first, exit: entry });
        self.body(body, &nested.exit_operands().collect::<Vec<Value>>());
        let mut next: Vec<_> =
            carried.iter().map(|it| (self.home(&it.current), self.home(&it.next))).collect();
        let again = match control {
            Control::For { .. } => first,
            Control::If(_) => Test::Never,
            // The test may be a carried value, which is about to be replaced.
            Control::While(again) => {
                next.push((self.registers, self.home(again)));
                self.registers += 1;
                Test::Holds(self.registers - 1)
            }
        };
        self.emit(position, Step::Assign(next));
        self.emit(position, Step::Repeat { test: again, body: entry + 1 });
        self.steps[entry] = Step::Enter { test: first, exit: self.steps.len() };
    }

    fn access(&self, address: &Address, bytes: u32, mask: &Option<Value>) -> Access {
        let bank = match &address.space {
            Space::Global => Bank::Global,
            Space::Shared => Bank::Shared,
        };
        let mask = mask.as_ref().map(|mask| self.home(mask));
        Access { bank, base: self.home(&address.base), offset: address.offset, bytes, mask }
    }

    fn compute(&self, expr: &Expr) -> Compute {
        let operands = expr.operands();
        let three = || [0, 1, 2].map(|index| self.home(&operands[index.min(operands.len() - 1)]));
        let two = || [three()[0], three()[1]];
        match expr {
            Expr::Constant(value) => Compute::Constant(value.bits()),
            Expr::Parameter(index) => Compute::Parameter(*index, self.kernel.parameters[*index]),
            Expr::Thread => Compute::Thread,
            Expr::Block => Compute::Block,
            Expr::Apply(Op::Select, _) => Compute::Select(three()),
            Expr::Apply(op, _) => match alu::native(*op, self.kernel.types[operands[0]]) {
                Some(native) => Compute::Native(native, two()),
                None => {
                    Compute::Apply(*op, operands.iter().map(|&it| self.kernel.types[it]).collect(), three())
                }
            },
            Expr::Unpack(dtype, word, element) => Compute::Unpack(*dtype, self.home(word), *element),
            Expr::Pack(dtype, _) => Compute::Pack(*dtype, operands.iter().map(|it| self.home(it)).collect()),
            Expr::Paired(op, dtype, ..) => Compute::Paired(*op, *dtype, two()),
            Expr::FunnelShift(..) => Compute::FunnelShift(three()),
            Expr::AndXor(..) => Compute::AndXor(three()),
            Expr::ModerateExp(x) => Compute::ModerateExp(self.home(x)),
        }
    }
}
