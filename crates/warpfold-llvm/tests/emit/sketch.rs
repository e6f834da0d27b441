//! Writes small kernels by hand.

use warpfold_ir::kernel::{Address, Carried, Control, Expr, Inst, Kernel, Nested, Space, Value, Values};
use warpfold_ir::scalar::{DType, Function, Op, Scalar, Type};

pub struct Sketch {
    pub kernel: Kernel,
    pointer: Value,
    offset: i32,
}

impl Sketch {
    /// A kernel whose first parameter is a pointer.
    pub fn new() -> Sketch {
        let mut kernel = Kernel {
            name: "sketch".to_owned(),
            parameters: vec![Type::U64],
            threads: 128,
            cluster: 1,
            resident_blocks: None,
            precise: false,
            types: Default::default(),
            body: Vec::new(),
        };
        let pointer = kernel.types.push(Type::U64);
        kernel.body.push(Inst::Let(pointer, Expr::Parameter(0)));
        Sketch { kernel, pointer, offset: 0 }
    }

    pub fn push(&mut self, inst: Inst) {
        self.kernel.body.push(inst);
    }

    pub fn define(&mut self, expr: Expr) -> Value {
        let operands: Vec<Type> = expr.operands().iter().map(|&operand| self.kernel.types[operand]).collect();
        let value = self.kernel.types.push(expr.result_type(&operands, &self.kernel.parameters).unwrap());
        self.push(Inst::Let(value, expr));
        value
    }

    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        self.define(Expr::Apply(op, operands.into()))
    }

    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.define(Expr::Constant(Scalar::int(ty, value)))
    }

    /// A place that nothing else uses.
    pub fn global(&mut self) -> Address {
        self.offset += 16;
        Address { space: Space::Global, base: self.pointer, offset: self.offset, is_streamed: false }
    }

    pub fn load(&mut self, from: Address, bytes: u32, mask: Option<Value>) -> Values {
        let words: Values = (0..bytes.div_ceil(4)).map(|_| self.kernel.types.push(Type::U32)).collect();
        self.push(Inst::Load { words: words.clone(), from, bytes, mask });
        words
    }

    /// A value that no compiler can know.
    pub fn unknown(&mut self, ty: Type) -> Value {
        let from = self.global();
        let words = self.load(from, ty.bits().max(32) / 8, None);
        let bits = match words[..] {
            [low, high] => {
                let [low, high] = [low, high].map(|word| self.apply(Op::Cast(Type::U64), &[word]));
                let width = self.int(Type::U64, 32);
                let high = self.apply(Op::Shl, &[high, width]);
                self.apply(Op::Or, &[low, high])
            }
            _ => words[0],
        };
        self.apply(if ty == Type::Bool { Op::Cast(ty) } else { Op::Bitcast(ty) }, &[bits])
    }

    /// Stores a value's bits as two words, so that no compiler drops it.
    pub fn keep(&mut self, value: Value) {
        let ty = self.kernel.types[value];
        let unsigned = if ty.bits() == 64 { Type::U64 } else { Type::U32 };
        let bits =
            self.apply(if ty == Type::Bool { Op::Cast(unsigned) } else { Op::Bitcast(unsigned) }, &[value]);
        let (bits, width) = (self.apply(Op::Cast(Type::U64), &[bits]), self.int(Type::U64, 32));
        let high = self.apply(Op::Shr, &[bits, width]);
        let words = [bits, high].map(|half| self.apply(Op::Cast(Type::U32), &[half]));
        let to = self.global();
        self.push(Inst::Store { words: words[..].into(), to, bytes: 8, mask: None });
    }

    /// A loop of unknown bounds with an index of type `counter`. `trip` gives the next carried value.
    pub fn repeat(
        &mut self,
        counter: Type,
        initial: Value,
        trip: impl FnOnce(&mut Sketch, Value) -> Value,
    ) -> Value {
        let [start, end, step] = [(); 3].map(|()| self.unknown(counter));
        let index = self.kernel.types.push(counter);
        self.nest(initial, |sketch, current| {
            (Control::For { index, start, end, step }, trip(sketch, current))
        })
    }

    /// `trip` gives what controls it, and the next carried value.
    pub fn nest(
        &mut self,
        initial: Value,
        trip: impl FnOnce(&mut Sketch, Value) -> (Control, Value),
    ) -> Value {
        let [current, result] = [self.kernel.types[initial]; 2].map(|ty| self.kernel.types.push(ty));
        let outer = std::mem::take(&mut self.kernel.body);
        let (control, next) = trip(self, current);
        let body = std::mem::replace(&mut self.kernel.body, outer);
        self.push(Inst::Nested(Nested {
            control,
            carried: vec![Carried { current, initial, next, result }],
            body,
        }));
        result
    }
}

pub fn packed_dtypes() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|dtype| dtype.is_packed())
}

/// Every op, with every list of operand types that it takes.
pub fn legal_ops() -> Vec<(Op, Vec<Type>)> {
    use Op::*;
    let mut ops = vec![
        Neg, Abs, Not, Floor, Ceil, Trunc, RoundEven, Add, Sub, Mul, Div, Mod, Min, Max, And, Or, Xor, Shl,
        Shr, Eq, Ne, Lt, Le, Fma, Select,
    ];
    ops.extend(Type::ALL.into_iter().flat_map(|ty| [Cast(ty), Bitcast(ty)]));
    ops.extend(DType::ALL.into_iter().flat_map(|dtype| [RoundTo(dtype), Encode(dtype), Decode(dtype)]));
    ops.extend(Function::ALL.map(Math));
    let lists = Type::ALL.map(|ty| [vec![ty], vec![ty; 2], vec![ty; 3], vec![Type::Bool, ty, ty]]).concat();
    let pairs = ops.into_iter().flat_map(|op| lists.iter().map(move |types| (op, types.clone())));
    pairs.filter(|(op, types)| op.result_type(types).is_some()).collect()
}
