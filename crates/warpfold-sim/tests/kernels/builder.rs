//! Builds a kernel over one buffer of words, and runs it.

use warpfold_ir::kernel::{
    Action, Address, Atomic, Carried, Control, Expr, Inst, Kernel, Nested, Source, Space, Value,
};
use warpfold_ir::scalar::{Op, Scalar, Type};
use warpfold_ir::target::Target;
use warpfold_sim::{Fault, LaunchError, Limits, Memory, Program};

/// The buffer's words. The first half hold their own index, and the rest are uninitialised.
pub const WORDS: i32 = 1024;
pub const SHARED_BYTES: u32 = 1024;

pub struct Builder {
    pub kernel: Kernel,
    pub buffer: Value,
    pub thread: Value,
    pub block: Value,
}

impl Builder {
    pub fn new(threads: u32, cluster: u32) -> Builder {
        let mut kernel = Kernel {
            name: "probe".into(),
            parameters: vec![Type::U64],
            threads,
            cluster,
            resident_blocks: None,
            precise: false,
            types: Default::default(),
            body: Vec::new(),
        };
        let [buffer, thread, block] = [Type::U64, Type::I32, Type::I32].map(|ty| kernel.types.push(ty));
        kernel.body = vec![
            Inst::Let(buffer, Expr::Parameter(0)),
            Inst::Let(thread, Expr::Thread),
            Inst::Let(block, Expr::Block),
        ];
        Builder { kernel, buffer, thread, block }
    }

    pub fn emit(&mut self, inst: Inst) {
        self.kernel.body.push(inst);
    }

    pub fn define(&mut self, expr: Expr) -> Value {
        let types: Vec<Type> = expr.operands().iter().map(|&it| self.kernel.types[it]).collect();
        let value = self.kernel.types.push(expr.result_type(&types, &[]).unwrap());
        self.emit(Inst::Let(value, expr));
        value
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.define(Expr::Constant(Scalar::int(Type::I32, value.into())))
    }

    pub fn op(&mut self, op: Op, operands: &[Value]) -> Value {
        self.define(Expr::Apply(op, operands.into()))
    }

    pub fn with(&mut self, op: Op, value: Value, constant: i32) -> Value {
        let constant = self.int(constant);
        self.op(op, &[value, constant])
    }

    /// The address of word `index + offset`.
    pub fn word(&mut self, space: Space, index: Value, offset: i32) -> Address {
        let mut base = self.with(Op::Mul, index, 4);
        if space == Space::Global {
            let wide = self.op(Op::Cast(Type::U64), &[base]);
            base = self.op(Op::Add, &[self.buffer, wide]);
        }
        Address { space, base, offset: 4 * offset, is_streamed: false }
    }

    /// The address of word `thread + offset`.
    pub fn own(&mut self, space: Space, offset: i32) -> Address {
        self.word(space, self.thread, offset)
    }

    pub fn load_bytes(&mut self, from: Address, bytes: u32, mask: Option<Value>) -> Vec<Value> {
        let words: Vec<Value> = (0..bytes.div_ceil(4)).map(|_| self.kernel.types.push(Type::U32)).collect();
        self.emit(Inst::Load { words: words.as_slice().into(), from, bytes, mask });
        words
    }

    pub fn load(&mut self, space: Space, index: Value, offset: i32) -> Value {
        let from = self.word(space, index, offset);
        self.load_bytes(from, 4, None)[0]
    }

    pub fn store_bytes(&mut self, to: Address, bytes: u32, value: Value, mask: Option<Value>) {
        let word = self.op(Op::Cast(Type::U32), &[value]);
        self.emit(Inst::Store { words: [word].as_slice().into(), to, bytes, mask });
    }

    pub fn store(&mut self, space: Space, index: Value, offset: i32, value: Value) {
        let to = self.word(space, index, offset);
        self.store_bytes(to, 4, value, None);
    }

    pub fn shuffle(&mut self, value: Value, distance: u32) -> Value {
        let (word, result) = (self.op(Op::Cast(Type::U32), &[value]), self.kernel.types.push(Type::U32));
        self.emit(Inst::Shuffle { result, word, source: Source::Xor(distance) });
        result
    }

    pub fn cluster_barrier(&mut self, release: bool) {
        self.emit(Inst::ClusterArrive { release });
        self.emit(Inst::ClusterWait);
    }

    /// Loops from zero. `body` is given the index and the carried values, and gives the next ones.
    pub fn repeat<const N: usize>(
        &mut self,
        end: Value,
        step: i32,
        initial: [Value; N],
        body: impl FnOnce(&mut Builder, Value, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let (start, step, index) = (self.int(0), self.int(step), self.kernel.types.push(Type::I32));
        self.nest(initial, |k, current| (Control::For { index, start, end, step }, body(k, index, current)))
    }

    /// `body` is given the carried values, and gives what controls it and the next ones.
    pub fn nest<const N: usize>(
        &mut self,
        initial: [Value; N],
        body: impl FnOnce(&mut Builder, [Value; N]) -> (Control, [Value; N]),
    ) -> [Value; N] {
        let [current, result] =
            [(); 2].map(|()| initial.map(|it| self.kernel.types.push(self.kernel.types[it])));
        let outside = std::mem::take(&mut self.kernel.body);
        let (control, next) = body(self, current);
        let body = std::mem::replace(&mut self.kernel.body, outside);
        let carry =
            |i: usize| Carried { current: current[i], initial: initial[i], next: next[i], result: result[i] };
        self.emit(Inst::Nested(Nested { control, carried: (0..N).map(carry).collect(), body }));
        result
    }

    /// Of an `I32`.
    pub fn atomic(&mut self, at: Address, action: Action, acquires: bool, releases: bool) -> Value {
        let result = self.kernel.types.push(Type::I32);
        self.emit(Inst::Atomic(Atomic { result, action, at, acquires, releases, mask: None }));
        result
    }

    pub fn program(self) -> Program {
        Program::new(self.kernel, &Target::H100, SHARED_BYTES).unwrap()
    }

    /// Gives the buffer as the launch leaves it.
    pub fn run(self, blocks: u32) -> Result<Vec<u32>, Box<Fault>> {
        let mut memory = Memory::new(Limits::default());
        let buffer = memory.allocate(4 * WORDS as u64).unwrap();
        memory.write(buffer, &(0..WORDS / 2).flat_map(i32::to_le_bytes).collect::<Vec<u8>>()).unwrap();
        match self.program().launch(&mut memory, blocks, SHARED_BYTES, &[buffer]) {
            Err(LaunchError::Fault(fault)) => return Err(fault),
            other => other.unwrap(),
        }
        let mut bytes = [0; 4 * WORDS as usize];
        memory.read(buffer, &mut bytes).unwrap();
        Ok(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
    }
}
