//! Puts a kernel's maths just before what uses it, and drops what nothing does.
//!
//! Tile ops are lowered one after another, each for all of a thread's elements. Left so, every intermediate value would be
//! alive at once. Addresses stay where they are, so that they are worked out while the thread waits anyway.

use cranelift_entity::EntityRef;
use warpfold_ir::kernel::{Expr, Inst, Value};

struct Sinker {
    /// Whether each value comes from memory, or from another thread or trip.
    is_data: Vec<bool>,
    waiting: Vec<Option<Expr>>,
}

pub(super) fn arrange(mut body: Vec<Inst>, values: usize) -> Vec<Inst> {
    remove_dead(&mut body, &mut vec![false; values]);
    Sinker { is_data: vec![false; values], waiting: vec![None; values] }.body(body, &[])
}

impl Sinker {
    fn body(&mut self, body: Vec<Inst>, needed_after: &[Value]) -> Vec<Inst> {
        let mut ordered = Vec::with_capacity(body.len());
        for mut inst in body {
            match inst {
                Inst::Let(value, expr) if expr.operands().iter().any(|it| self.is_data[it.index()]) => {
                    (self.is_data[value.index()], self.waiting[value.index()]) = (true, Some(expr));
                    continue;
                }
                Inst::Let(..) => {}
                _ => {
                    self.flush(&inst.reads(), &mut ordered);
                    inst.results().iter().for_each(|value| self.is_data[value.index()] = true);
                }
            }
            if let Inst::Nested(nested) = &mut inst {
                nested.carried.iter().for_each(|it| self.is_data[it.current.index()] = true);
                let needed: Vec<Value> = nested.exit_operands().collect();
                nested.body = self.body(std::mem::take(&mut nested.body), &needed);
            }
            ordered.push(inst);
        }
        self.flush(needed_after, &mut ordered);
        ordered
    }

    fn flush(&mut self, values: &[Value], into: &mut Vec<Inst>) {
        let mut stack: Vec<Value> = values.iter().rev().copied().collect();
        while let Some(&value) = stack.last() {
            let operands = self.waiting[value.index()].as_ref().map(Expr::operands).unwrap_or_default();
            match operands.into_iter().find(|it| self.waiting[it.index()].is_some()) {
                Some(operand) => stack.push(operand),
                None => {
                    into.extend(self.waiting[value.index()].take().map(|expr| Inst::Let(value, expr)));
                    stack.pop();
                }
            }
        }
    }
}

fn remove_dead(body: &mut Vec<Inst>, used: &mut [bool]) {
    body.reverse();
    body.retain_mut(|inst| {
        if let Inst::Nested(nested) = inst {
            nested.exit_operands().for_each(|value| used[value.index()] = true);
            remove_dead(&mut nested.body, used);
        }
        let is_pure = matches!(inst, Inst::Let(..) | Inst::Load { .. } | Inst::Shuffle { .. });
        let is_live = !is_pure || inst.results().iter().any(|result| used[result.index()]);
        if is_live {
            inst.operands().iter().for_each(|operand| used[operand.index()] = true);
        }
        is_live
    });
    body.reverse();
}
