//! Appends instructions to a kernel, sharing equal expressions.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use warpfold_ir::kernel::{Address, Carried, Control, Expr, Inst, Nested, Value, Values};
use warpfold_ir::plan::Argument;
use warpfold_ir::scalar::{Op, Scalar, Type};

use super::order;
use crate::algebra::Algebra;

/// A condition on an access or an element. `None` is proved true.
pub(super) type Mask = Option<Value>;

#[derive(Default)]
pub(super) struct Builder {
    pub types: PrimaryMap<Value, Type>,
    pub parameters: Vec<Type>,
    pub arguments: Vec<Argument>,
    definitions: Vec<Option<Expr>>,
    /// Values with no operands, which every loop can see.
    prologue: Vec<Inst>,
    body: Vec<Inst>,
    /// The bodies around the one that is being built.
    outer: Vec<Vec<Inst>>,
    /// Values of nested bodies that have ended.
    ended: FxHashSet<Value>,
    shared: FxHashMap<Expr, Value>,
}

/// A loop whose body is being built.
pub(super) struct OpenLoop {
    pub index: Value,
    pub current: Vec<Value>,
    range: [Value; 3],
    initial: Vec<Value>,
}

impl Builder {
    pub fn push(&mut self, inst: Inst) {
        self.body.push(inst);
    }

    pub fn fresh(&mut self, ty: Type) -> Value {
        self.definitions.push(None);
        self.types.push(ty)
    }

    /// Whether a value can be used here. Caches outlive loops, so they must ask.
    pub fn is_visible(&self, value: Value) -> bool {
        !self.ended.contains(&value)
    }

    pub fn definition(&self, value: Value) -> Option<&Expr> {
        self.definitions[value.index()].as_ref()
    }

    /// The value of an expression as it stands. [`Self::apply`] simplifies first.
    pub fn define(&mut self, expr: Expr) -> Value {
        if let Some(&value) = self.shared.get(&expr).filter(|&&value| self.is_visible(value)) {
            return value;
        }
        let operands: smallvec::SmallVec<[Type; 4]> =
            expr.operands().iter().map(|&it| self.types[it]).collect();
        let ty =
            expr.result_type(&operands, &self.parameters).unwrap_or_else(|| panic!("{expr} of {operands:?}"));
        self.definitions.push(Some(expr.clone()));
        let value = self.types.push(ty);
        self.shared.insert(expr.clone(), value);
        if operands.is_empty() { &mut self.prologue } else { &mut self.body }.push(Inst::Let(value, expr));
        value
    }

    pub fn int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        self.constant(Scalar::int(ty, value.into()))
    }

    /// An op of an integer and a constant of its type.
    pub fn with_int(&mut self, op: Op, value: Value, constant: impl Into<i128>) -> Value {
        let constant = self.int(self.types[value], constant);
        self.apply(op, &[value, constant])
    }

    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        self.apply(Op::Cast(ty), &[value])
    }

    pub fn parameter(&mut self, argument: Argument, ty: Type) -> Value {
        let index = self.arguments.iter().position(|known| *known == argument).unwrap_or_else(|| {
            self.arguments.push(argument);
            self.parameters.push(ty);
            self.parameters.len() - 1
        });
        self.define(Expr::Parameter(index))
    }

    pub fn both(&mut self, a: Mask, b: Mask) -> Mask {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.apply(Op::And, &[a, b])),
            _ => a.or(b),
        }
    }

    /// `then` where the mask holds, and `otherwise` elsewhere.
    pub fn masked(&mut self, mask: Mask, then: Value, otherwise: Value) -> Value {
        mask.map_or(then, |mask| self.apply(Op::Select, &[mask, then, otherwise]))
    }

    pub fn load(&mut self, from: Address, bytes: u32, mask: Mask) -> Values {
        let words: Values = (0..bytes.div_ceil(4)).map(|_| self.fresh(Type::U32)).collect();
        self.push(Inst::Load { words: words.clone(), from, bytes, mask });
        words
    }

    pub fn store(&mut self, to: Address, bytes: u32, words: &[Value], mask: Mask) {
        self.push(Inst::Store { words: words.into(), to, bytes, mask });
    }

    /// Starts a nested body.
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.body));
    }

    /// Ends the nested body that was started last.
    pub fn close(&mut self, control: Control, carried: Vec<Carried>) {
        let body = std::mem::replace(&mut self.body, self.outer.pop().expect("a body is open"));
        let nested = Nested { control, carried, body };
        self.ended.extend(nested.body.iter().flat_map(Inst::results).chain(nested.header()));
        self.push(Inst::Nested(nested));
    }

    /// Starts a loop over `start`, `end` and `step`.
    pub fn open_loop(&mut self, range: [Value; 3], initial: Vec<Value>) -> OpenLoop {
        self.open();
        let current = self.fresh_like(&initial);
        OpenLoop { index: self.fresh(self.types[range[0]]), current, range, initial }
    }

    /// Ends a loop, and gives the final values of what it carries.
    pub fn close_loop(&mut self, open: OpenLoop, next: &[Value]) -> Vec<Value> {
        let [start, end, step] = open.range;
        self.close_carrying(
            Control::For { index: open.index, start, end, step },
            [&open.initial, &open.current, next],
        )
    }

    /// Ends a nested body that carries some values, and gives their last.
    pub fn close_carrying(
        &mut self,
        control: Control,
        [initial, current, next]: [&[Value]; 3],
    ) -> Vec<Value> {
        let results = self.fresh_like(next);
        let carried = (0..next.len()).map(|i| Carried {
            current: current[i],
            initial: initial[i],
            next: next[i],
            result: results[i],
        });
        self.close(control, carried.collect());
        results
    }

    pub fn fresh_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.fresh(self.types[value])).collect()
    }

    /// The kernel's body.
    pub fn finish(&mut self) -> Vec<Inst> {
        let mut body = std::mem::take(&mut self.prologue);
        body.append(&mut self.body);
        order::arrange(body, self.types.len())
    }
}
