//! Turning a draft into a graph: lengths resolved, split axes gone, and nothing dead.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use warpfold_ir::EntityRef;
use warpfold_ir::graph::{
    Axis, AxisId, AxisSet, Condition, Graph, MAX_LENGTH, NamedOp, Node, NodeId, Placing, Reduction,
    Requirement, Role, Store,
};
use warpfold_size::{Facts, Size, Symbol};

use super::Mistake;
use super::draft::Draft;
use super::length::length_symbol;
use super::recording::Line;
use super::sharding::add_parts;
use super::summary::make_copies;

impl Draft {
    /// `line` is blamed for what no one step did.
    pub fn finish(mut self, line: Line) -> Result<Graph, (Mistake, Line)> {
        for (id, tensor) in &self.graph.tensors {
            if tensor.role == Role::InOut && !self.graph.stores.iter().any(|store| store.tensor == id) {
                return Err((
                    Mistake::NeverWritten { name: self.tensor_name(id) },
                    self.tensor_lines[id.index()],
                ));
            }
        }
        if self.graph.stores.is_empty() {
            return Err((Mistake::NoOutput, line));
        }
        self.split_pairs()?;
        self.require_lengths_in_range();
        let compaction = Compaction::new(&self, self.open_requirements()?);
        let mut graph = compaction.graph();
        // The steps have checked all but a state that was carried out of a nested monoid's closure.
        graph.verify().map_err(|_| (Mistake::StrayState, line))?;
        if let Some(line) = self.last_indexing {
            let unmeasured: AxisSet =
                compaction.unmeasured.iter().map(|axis| compaction.axis(axis)).collect();
            make_copies(&mut graph, |at| unmeasured.contains(at.over[0]))
                .and_then(|()| make_copies(&mut graph.clone(), |_| true))
                .map_err(|mistake| (mistake, line))?;
        }
        if let Some(axis) =
            self.sharded.filter(|&it| compaction.axes.contains(&it) && !compaction.unmeasured.contains(it))
        {
            let list = self.lists.iter().find(|list| list.pages.id == axis);
            add_parts(
                &mut graph,
                compaction.axis(axis),
                &self.axis_name(list.map_or(axis, |it| it.elements)).0,
                list.is_some(),
            );
        }
        Ok(graph)
    }

    fn require_lengths_in_range(&mut self) {
        for axis in self.graph.axes.keys() {
            let (name, length) = (self.axis_name(axis), self.graph.show_size(&self.graph.axes[axis].length));
            let reason = format!("axis {name} has the length {length}, which must be from 0 to 2^48");
            self.line = self.origins[axis.index()].line;
            self.require(Condition::AtLeast(length_symbol(axis), 0), reason.clone());
            self.require(Condition::AtMost(length_symbol(axis), MAX_LENGTH), reason);
        }
    }

    /// The requirements that a call could break, resolved.
    fn open_requirements(&self) -> Result<Vec<Requirement>, (Mistake, Line)> {
        let (mut facts, mut open) = (self.graph.declared_facts(), Vec::new());
        for (Requirement { condition, reason }, line) in &self.requirements {
            let (condition, reason) = (map_size(condition, |size| self.resolve(size)), reason.clone());
            match decide(&condition, &facts) {
                Some(true) => {}
                Some(false) => return Err((Mistake::Impossible { reason }, line)),
                None => {
                    condition.assume(&mut facts);
                    open.push(Requirement { condition, reason });
                }
            }
        }
        Ok(open)
    }
}

/// Whether a condition always holds or never does, if the facts show either.
fn decide(condition: &Condition, facts: &Facts) -> Option<bool> {
    let size = condition.size();
    if size.symbols().is_empty() {
        return Some(condition.holds(&[]));
    }
    let at_least = |bound: Size| facts.prove_le(&bound, size).is_proved();
    let at_most = |bound: Size| facts.prove_le(size, &bound).is_proved();
    let (always, never) = match *condition {
        Condition::AtLeast(_, bound) => (at_least(bound.into()), at_most(Size::from(bound) - 1)),
        Condition::AtMost(_, bound) => (at_most(bound.into()), at_least(Size::from(bound) + 1)),
        Condition::Exactly(_, value) => (
            facts.prove_eq(size, &value.into()).is_proved(),
            at_most(Size::from(value) - 1) || at_least(Size::from(value) + 1),
        ),
        Condition::MultipleOf(_, factor) => (
            facts.prove_divisible(size, &factor.into()).is_proved(),
            facts.prove_le(&1.into(), &size.modulo(factor)).is_proved(),
        ),
    };
    (always || never).then_some(always)
}

fn map_size(condition: &Condition, new: impl Fn(&Size) -> Size) -> Condition {
    match condition {
        Condition::AtLeast(size, bound) => Condition::AtLeast(new(size), *bound),
        Condition::AtMost(size, bound) => Condition::AtMost(new(size), *bound),
        Condition::Exactly(size, value) => Condition::Exactly(new(size), *value),
        Condition::MultipleOf(size, factor) => Condition::MultipleOf(new(size), *factor),
    }
}

/// What is live in a draft. An axis or a symbol is renumbered by its place in these lists.
struct Compaction<'a> {
    draft: &'a Draft,
    nodes: Vec<NodeId>,
    axes: Vec<AxisId>,
    /// Axes that are only indexed, and whose lengths no call gives. They last only until their `at`s are copies.
    unmeasured: AxisSet,
    symbols: Vec<Symbol>,
    requirements: Vec<Requirement>,
}

impl Compaction<'_> {
    fn new(draft: &Draft, mut requirements: Vec<Requirement>) -> Compaction<'_> {
        let old = &draft.graph;
        let nodes = old.live_nodes();
        let declared: Vec<AxisId> =
            old.tensors.keys().flat_map(|tensor| draft.declared_axes(tensor)).collect();
        let mut axes: AxisSet = draft.leaf_set(&declared);
        let mut sizes: Vec<Size> = declared.into_iter().map(length_symbol).collect();
        let (mut indexed, mut follows_scan) = (AxisSet::EMPTY, vec![false; old.node_count()]);
        for &node in &nodes {
            let is_stored = old.scan_of(node).is_some() || old.span_of(node).is_some();
            follows_scan[node.index()] =
                is_stored || old.operands(node).iter().any(|it| follows_scan[it.index()]);
            axes = axes | (old.axes_of(node) & draft.binned);
            let mut bound = old.bound_axes(node).iter().copied();
            match old.node(node) {
                Node::Length(size) => sizes.push(size.clone()),
                Node::Named(named) if named.op == NamedOp::At => {
                    indexed = indexed | bound.next().into_iter().collect()
                }
                // Scans and ragged rows are stored, and not copied for each `at`, so the compiler must copy what reduces them.
                _ if follows_scan[node.index()] && !old.bound_axes(node).is_empty() => {
                    axes = axes | old.axes_of(node)
                }
                _ => {}
            }
            axes = axes | bound.collect();
        }
        sizes.extend(axes.iter().map(length_symbol));
        let mut symbols: BTreeSet<Symbol> =
            sizes.iter().flat_map(|size| draft.resolve(size).symbols()).collect();
        // A call is not asked for the length of an axis that nothing uses, nor held to what was said of it.
        let binds = |requirement: &Requirement, symbols: &BTreeSet<Symbol>| {
            requirement.condition.size().symbols().iter().any(|symbol| symbols.contains(symbol))
        };
        let mut known = 0;
        while known != symbols.len() {
            known = symbols.len();
            for requirement in &requirements {
                if binds(requirement, &symbols) {
                    symbols.extend(requirement.condition.size().symbols());
                }
            }
        }
        requirements.retain(|requirement| binds(requirement, &symbols));
        let is_unmeasured = |&axis: &AxisId| {
            draft.resolve(&length_symbol(axis)).symbols().iter().any(|it| !symbols.contains(it))
        };
        Compaction {
            draft,
            nodes,
            axes: (axes | indexed).iter().collect(),
            unmeasured: indexed.iter().filter(is_unmeasured).collect(),
            symbols: Vec::from_iter(symbols),
            requirements,
        }
    }

    fn graph(&self) -> Graph {
        let (old, mut graph) = (&self.draft.graph, Graph::default());
        graph.name = old.name.clone();
        graph.lengths = self.symbols.iter().map(|symbol| old.lengths[symbol.0 as usize].clone()).collect();
        for Requirement { condition, reason } in &self.requirements {
            let condition = map_size(condition, |size| self.size(size));
            graph.requirements.push(Requirement { condition, reason: reason.clone() });
        }
        for &axis in &self.axes {
            let length =
                if self.unmeasured.contains(axis) { 1.into() } else { self.size(&length_symbol(axis)) };
            graph.axes.push(Axis { name: old.axes[axis].name.clone(), length });
        }
        graph.scalars = old.scalars.clone();
        graph.tensors = old.tensors.clone();
        for dim in graph.tensors.values_mut().flat_map(|tensor| &mut tensor.dims) {
            dim.length = self.size(&dim.length);
            dim.axes = self.draft.leaves(&dim.axes).into_iter().map(|axis| self.axis(axis)).collect();
        }
        let mut new: FxHashMap<NodeId, NodeId> = FxHashMap::default();
        for &node in &self.nodes {
            let copy = match old.node(node) {
                Node::Named(named) if matches!(named.op, NamedOp::Marked(_)) => new[&named.body()],
                Node::Length(size) => graph.add(Node::Length(self.size(size))),
                Node::Index(axis) => graph.add(Node::Index(self.axis(*axis))),
                Node::Reduced { reduction, component } => {
                    let mut reduction: Reduction = old.reduction(*reduction).map_nodes(|it| new[&it]);
                    reduction.axes.iter_mut().for_each(|axis| *axis = self.axis(*axis));
                    graph.reduce(reduction)[*component]
                }
                other => {
                    let mut copy = other.map_operands(|operand| new[&operand]);
                    match &mut copy {
                        Node::Named(named) => named.over.iter_mut().for_each(|axis| *axis = self.axis(*axis)),
                        Node::Placed { placing: Placing::Packed(along), .. } => {
                            *along = self.axis(*self.draft.leaves(&[*along]).last().expect("it has a part"))
                        }
                        _ => {}
                    }
                    graph.add(copy)
                }
            };
            new.insert(node, copy);
        }
        graph.stores = old.stores.iter().map(|store| Store { value: new[&store.value], ..*store }).collect();
        graph
    }

    fn axis(&self, old: AxisId) -> AxisId {
        AxisId::new(self.axes.binary_search(&old).expect("a live axis is reduced or stored along"))
    }

    fn size(&self, old: &Size) -> Size {
        let place = |symbol| self.symbols.binary_search(&symbol).expect("the symbols of live sizes are live");
        self.draft.resolve(old).substitute(&|symbol| Some(Symbol(place(symbol) as u32).into()))
    }
}
