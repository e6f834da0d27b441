//! Notes on values, which change their gradients and nothing else. A finished program has none.

use std::rc::Rc;

use warpfold_ir::graph::{Named, NamedOp, Node, NodeId, Operands};

use super::{Adjoint, Backward, axes_of, look, node};
use crate::dsl::Val;
use crate::dsl::draft::Draft;
use crate::dsl::value::{Operand, compute};

/// From an element, the total and the total's gradient, the element's gradient.
pub(in crate::dsl) type MonoidRule = Rc<dyn Fn([&[Val]; 3]) -> Vec<Val>>;

#[derive(Clone)]
pub(in crate::dsl) enum Mark {
    /// No gradient passes.
    Stop,
    /// It only tells the value from others that are equal.
    Plain,
    /// The gradient goes to these inputs instead. The rule gives that of each, by its number.
    Rule(Vec<Val>, Rc<dyn Fn(Adjoint, usize) -> Adjoint>),
    /// It is part of a monoid that has this rule.
    Monoid(MonoidRule),
}

impl Val {
    /// The same value, through which no [gradient](crate::Builder::gradient) passes.
    #[doc(alias = "detach")]
    #[track_caller]
    pub fn stop_gradient(self) -> Val {
        self.marked(Mark::Stop)
    }

    #[track_caller]
    pub(crate) fn with_rule(self, inputs: &[Val], rule: impl Fn(Adjoint, usize) -> Adjoint + 'static) -> Val {
        self.marked(Mark::Rule(inputs.into(), Rc::new(rule)))
    }

    /// With the gradient of another way to compute it.
    #[track_caller]
    pub(crate) fn with_gradient_of(self, equal: Val) -> Val {
        self.with_rule(&[equal], |adjoint, _| adjoint)
    }

    #[track_caller]
    pub(in crate::dsl) fn marked(self, mark: Mark) -> Val {
        compute(|draft| {
            Ok(match draft.operand(self)? {
                Operand::Node(id) => draft.mark(id, mark).into(),
                literal => literal,
            })
        })
    }
}

impl Draft {
    pub fn mark(&mut self, id: NodeId, mark: Mark) -> NodeId {
        let op = NamedOp::Marked(self.marks.len() as u32);
        self.marks.push(mark);
        let (bound, free) = (Operands::from_slice(&[id]), Operands::new());
        self.graph.add(Node::Named(Box::new(Named { op, over: Vec::new(), span: None, bound, free })))
    }

    pub(super) fn mark_of(&self, id: NodeId) -> Option<&Mark> {
        let Node::Named(named) = self.graph.node(id) else { return None };
        if let NamedOp::Marked(number) = named.op { Some(&self.marks[number as usize]) } else { None }
    }

    /// A node without its marks.
    pub fn unmarked(&self, id: NodeId) -> NodeId {
        self.mark_of(id).map_or(id, |_| self.unmarked(self.graph.operands(id)[0]))
    }

    /// The nodes that a gradient may pass to from one.
    pub(super) fn sources_of(&self, id: NodeId) -> Operands {
        let recorded =
            |&input: &Val| if let Ok(Operand::Node(id)) = self.operand(input) { Some(id) } else { None };
        match self.mark_of(id) {
            Some(Mark::Stop) => Operands::new(),
            Some(Mark::Rule(inputs, _)) => inputs.iter().filter_map(recorded).collect(),
            _ => self.graph.operands(id),
        }
    }
}

impl Backward<'_> {
    pub(super) fn through_mark(
        &mut self,
        id: NodeId,
        number: u32,
        body: NodeId,
        adjoint: Adjoint,
    ) -> Option<()> {
        match look(|draft| draft.marks[number as usize].clone())? {
            Mark::Stop => {}
            Mark::Rule(inputs, rule) => {
                for (number, input) in inputs.into_iter().enumerate() {
                    self.offer(node(input)?, axes_of(id), || {
                        rule(adjoint, number).map(|it| it.to_type(input.ty()))
                    });
                }
            }
            Mark::Plain | Mark::Monoid(_) => self.give(body, axes_of(id), adjoint),
        }
        Some(())
    }
}
