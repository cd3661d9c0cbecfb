//! Turns rules into terms.

use itertools::Itertools;

use super::terms::{Term, Terms};
use crate::bound::{Binding, Bound};
use crate::expression::evaluate::evaluate;
use crate::expression::functions::Function;
use crate::expression::node::Node;
use crate::expression::operators::{Binary, Comparison, Unary};
use crate::parameter::checks::Place;
use crate::rule::{Rule, Test, is_first_allowed};
use crate::value::Value;

/// A call with more operands stays opaque, since its term would be as deep as they are many.
const MOST_FOLDED: usize = 100;

impl<'a> Terms<'a> {
    pub(super) fn rule(&mut self, rule: &'a Rule) -> Term {
        let parameters = self.parameters;
        let allowance = self.allowance;
        match &rule.test {
            Test::Holds(bound) => self.expression(bound),
            Test::AtMost(factors, limit) => {
                let mut product = Term::Int(1);
                for factor in factors {
                    let factor = self.expression(factor);
                    product = self.binary(Binary::Multiply, product, factor);
                }
                self.compare(Comparison::LessOrEqual, product, Term::Int(*limit))
            }
            Test::Avoids(places) => {
                let mut differences = Vec::new();
                for &Place {
                    parameter,
                    position,
                } in places
                {
                    let value = self.constant(&parameters[parameter].values()[position as usize]);
                    let parameter = self.parameter(parameter);
                    differences.push(self.compare(Comparison::NotEqual, parameter, value));
                }
                self.balanced(differences, Self::or).unwrap_or(Term::Int(0))
            }
            Test::Closure(..) => self.opaque(
                rule.reads.clone(),
                Box::new(move |at| Some(Value::Bool(rule.passes(parameters, at, allowance)))),
            ),
            Test::ActiveIf(conditional) => {
                let is_active = move |at: &[u32]| {
                    let verdict = conditional.is_active(parameters, at, allowance);
                    verdict.ok().map(Value::Bool)
                };
                let reads = conditional.condition.reads().collect();
                let is_active = self.opaque(reads, Box::new(is_active));
                let own = self.parameter(conditional.parameter);
                let has_value = self.compare(Comparison::NotEqual, own, Term::None);
                self.compare(Comparison::Equal, is_active, has_value)
            }
            Test::FirstUnless {
                condition,
                parameter,
                rules,
            } => {
                let reads = rules
                    .iter()
                    .flat_map(|rule| &rule.reads)
                    .chain([parameter])
                    .copied()
                    .unique()
                    .collect();
                let is_first = move |at: &[u32]| {
                    Some(is_first_allowed(*parameter, rules, parameters, at, allowance).into())
                };
                let condition = self.expression(condition);
                let is_first = self.opaque(reads, Box::new(is_first));
                self.or(condition, is_first)
            }
        }
    }

    fn expression(&mut self, bound: &'a Bound) -> Term {
        self.node(&bound.expression.root, bound)
    }

    /// Joins the operands of an associative operation as a shallow tree, however many there are.
    fn balanced(
        &mut self,
        operands: Vec<Term>,
        join: impl Fn(&mut Self, Term, Term) -> Term,
    ) -> Option<Term> {
        operands
            .into_iter()
            .tree_reduce(|left, right| join(self, left, right))
    }

    fn nodes(&mut self, nodes: impl IntoIterator<Item = &'a Node>, bound: &'a Bound) -> Vec<Term> {
        nodes
            .into_iter()
            .map(|node| self.node(node, bound))
            .collect()
    }

    fn node(&mut self, node: &'a Node, bound: &'a Bound) -> Term {
        match self.transparent(node, bound) {
            Some(term) => term,
            None => self.opaque_node(node, bound),
        }
    }

    /// A term that evaluates `node` whole, once all that it reads is known.
    fn opaque_node(&mut self, node: &'a Node, bound: &'a Bound) -> Term {
        let mut reads = Vec::new();
        node.visit_names(&mut |name| reads.extend(bound.bindings[name].parameter()));
        let parameters = self.parameters;
        let allowance = self.allowance;
        let function = move |at: &[u32]| {
            let object_of = |name: usize| bound.bindings[name].object(parameters, at);
            let result = evaluate(node, &object_of, allowance).ok()?;
            result.scalar().ok().cloned()
        };
        self.opaque(reads.into_iter().unique().collect(), Box::new(function))
    }

    /// The term of an operation on single values. Anything that handles lists stays opaque.
    fn transparent(&mut self, node: &'a Node, bound: &'a Bound) -> Option<Term> {
        match node {
            Node::Constant(value) => Some(self.constant(value)),
            Node::Name(name) => match &bound.bindings[*name] {
                Binding::Parameter(parameter) => Some(self.parameter(*parameter)),
                Binding::Constant(value) => Some(self.constant(value)),
            },
            _ => {
                let terms = self.nodes(scalar_operands(node)?, bound);
                self.operation(node, terms)
            }
        }
    }

    /// Applies the operation of `node` to the terms of its [`scalar_operands`].
    fn operation(&mut self, node: &Node, terms: Vec<Term>) -> Option<Term> {
        match node {
            Node::Unary(operator, _) => Some(self.unary(*operator, terms[0])),
            Node::Binary(operator, ..) => Some(self.binary(*operator, terms[0], terms[1])),
            Node::And(_) => self.balanced(terms, Self::and),
            Node::Or(_) => self.balanced(terms, Self::or),
            Node::If { .. } => Some(self.choose(terms[0], terms[1], terms[2])),
            Node::Compare(_, rest) => {
                let links = rest.iter().zip(terms.windows(2));
                let links = links
                    .map(|((comparison, _), pair)| self.compare(*comparison, pair[0], pair[1]))
                    .collect();
                self.balanced(links, Self::and)
            }
            Node::Call(Function::Absolute, _) => Some(self.unary(Unary::Absolute, terms[0])),
            Node::Call(Function::Extreme(pick), _) => {
                terms.into_iter().reduce(|a, b| self.binary(*pick, a, b))
            }
            Node::Call(Function::Sum, _) => {
                let mut sum = Term::Int(0);
                for term in terms {
                    sum = self.binary(Binary::Add, sum, term);
                }
                Some(sum)
            }
            _ => None,
        }
    }
}

/// The operands of an operation that terms can express, if none of them can be a list.
fn scalar_operands(node: &Node) -> Option<Vec<&Node>> {
    let operands = match node {
        Node::Call(Function::Sum | Function::Extreme(_), arguments)
            if let [Node::List(items)] = &arguments[..] =>
        {
            items.iter().collect()
        }
        Node::Call(Function::Extreme(_), arguments) if arguments.len() > 1 => node.children(),
        Node::Call(Function::Absolute, arguments) if arguments.len() == 1 => node.children(),
        Node::Unary(..) | Node::Binary(..) | Node::And(_) | Node::Or(_) | Node::If { .. } => {
            node.children()
        }
        Node::Compare(_, rest)
            if !rest
                .iter()
                .any(|(comparison, _)| comparison.is_membership()) =>
        {
            node.children()
        }
        _ => return None,
    };
    let is_too_long = matches!(node, Node::Call(..)) && operands.len() > MOST_FOLDED;
    if is_too_long || operands.iter().any(|operand| operand.may_be_list()) {
        return None;
    }
    Some(operands)
}
