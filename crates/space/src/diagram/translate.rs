//! Turns rules into terms.

use itertools::Itertools;

use super::terms::{Term, Terms};
use crate::Value;
use crate::expression::operators::{Binary, Comparison, Unary};
use crate::expression::{Function, Node, evaluate};
use crate::rule::{Binding, Bound, Rule, Test, is_first_allowed};

impl<'a> Terms<'a> {
    pub(super) fn rule(&mut self, rule: &'a Rule) -> Term {
        let parameters = self.parameters;
        let allowance = self.allowance;
        match &rule.test {
            Test::Holds(bound) => self.expression(bound),
            Test::AtMost(factors, limit) => {
                let product = factors.iter().fold(Term::Int(1), |product, factor| {
                    let factor = self.expression(factor);
                    self.binary(Binary::Multiply, product, factor)
                });
                self.compare(Comparison::LessOrEqual, product, Term::Int(*limit))
            }
            Test::Avoids(places) => {
                let differences = places.iter().map(|&(parameter, position)| {
                    let value = self.constant(&parameters[parameter].values()[position as usize]);
                    let parameter = self.parameter(parameter);
                    self.compare(Comparison::NotEqual, parameter, value)
                });
                let differences = differences.collect();
                self.balanced(differences, Self::or).unwrap_or(Term::Int(0))
            }
            Test::Closure(..) => self.opaque(
                rule.reads.clone(),
                Box::new(move |at| Some(Value::Bool(rule.passes(parameters, at, allowance)))),
            ),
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
                let (condition, is_first) = (
                    self.expression(condition),
                    self.opaque(reads, Box::new(is_first)),
                );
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
        self.transparent(node, bound).unwrap_or_else(|| {
            let mut reads = Vec::new();
            node.visit_names(&mut |name| reads.extend(bound.bindings[name].parameter()));
            let parameters = self.parameters;
            let allowance = self.allowance;
            let function = move |at: &[u32]| {
                evaluate(
                    node,
                    &|name| bound.bindings[name].object(parameters, at),
                    allowance,
                )
                .ok()?
                .scalar()
                .ok()
                .cloned()
            };
            self.opaque(reads.into_iter().unique().collect(), Box::new(function))
        })
    }

    /// The term of an operation on single values. Anything that handles lists stays opaque.
    fn transparent(&mut self, node: &'a Node, bound: &'a Bound) -> Option<Term> {
        let operands = match node {
            Node::Constant(value) => return Some(self.constant(value)),
            Node::Name(name) => {
                return Some(match &bound.bindings[*name] {
                    Binding::Parameter(parameter) => self.parameter(*parameter),
                    Binding::Constant(value) => self.constant(value),
                });
            }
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
        const MOST_FOLDED: usize = 100;
        if operands.iter().any(|operand| operand.may_be_list())
            || matches!(node, Node::Call(..) if operands.len() > MOST_FOLDED)
        {
            return None;
        }
        let terms = self.nodes(operands, bound);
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
            _ => Some(terms.into_iter().fold(Term::Int(0), |sum, term| {
                self.binary(Binary::Add, sum, term)
            })),
        }
    }
}
