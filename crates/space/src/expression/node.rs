//! The tree of an expression.

use super::functions::Function;
use super::operators::{Binary, Comparison, Unary};
use crate::value::Value;

#[derive(Debug)]
pub(crate) enum Node {
    Constant(Value),
    /// A free name, by its number in the expression.
    Name(usize),
    /// A comprehension's variable, by how many are bound outside it.
    Local(usize),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<Node>, Box<Node>),
    Compare(Box<Node>, Vec<(Comparison, Node)>),
    And(Vec<Node>),
    Or(Vec<Node>),
    If {
        test: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    Call(Function, Vec<Node>),
    List(Vec<Node>),
    Subscript(Box<Node>, Box<Node>),
    Comprehension {
        element: Box<Node>,
        loops: Vec<Loop>,
    },
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub(super) over: Node,
    pub(super) filters: Vec<Node>,
}

impl Node {
    /// The operands, from left to right, with a conditional expression's test first.
    pub(crate) fn children(&self) -> Vec<&Node> {
        match self {
            Self::Name(_) | Self::Constant(_) | Self::Local(_) => Vec::new(),
            Self::Unary(_, operand) => vec![operand],
            Self::Binary(_, left, right) | Self::Subscript(left, right) => vec![left, right],
            Self::Compare(first, rest) => [&**first]
                .into_iter()
                .chain(rest.iter().map(|(_, node)| node))
                .collect(),
            Self::And(items) | Self::Or(items) | Self::Call(_, items) | Self::List(items) => {
                items.iter().collect()
            }
            Self::If {
                test,
                then,
                otherwise,
            } => vec![test, then, otherwise],
            Self::Comprehension { element, loops } => loops
                .iter()
                .flat_map(|each| [&each.over].into_iter().chain(&each.filters))
                .chain([&**element])
                .collect(),
        }
    }

    /// Calls `found` with the number of each free name.
    pub(crate) fn visit_names(&self, found: &mut impl FnMut(usize)) {
        if let Self::Name(number) = self {
            found(*number);
        }
        for child in self.children() {
            child.visit_names(found);
        }
    }

    /// Whether the result can be a list, when every name stands for a single value.
    pub(crate) fn may_be_list(&self) -> bool {
        match self {
            Self::List(_)
            | Self::Comprehension { .. }
            | Self::Call(Function::Range | Function::List, _) => true,
            Self::Subscript(list, _) if let Self::List(items) = &**list => {
                items.iter().any(Self::may_be_list)
            }
            Self::Subscript(..) => true,
            Self::Binary(..) | Self::And(_) | Self::Or(_) | Self::If { .. } => {
                self.children().into_iter().any(Self::may_be_list)
            }
            _ => false,
        }
    }
}
