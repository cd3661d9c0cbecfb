//! The outermost operation of an expression, for code that translates expressions into something else.

use super::node::Node;
use super::operators::{Binary, Comparison, Unary};
use super::{Expression, parse};

/// An expression's outermost operation, with the texts of its operands.
#[derive(Debug)]
pub struct Outline {
    /// The operation.
    pub form: Form,
    /// Each is an expression of its own, in parentheses.
    pub parts: Vec<String>,
}

/// A kind of expression, and what its parts are.
#[derive(Debug)]
pub enum Form {
    /// A name, without parts.
    Name(String),
    /// One operand.
    Unary(Unary),
    /// Two operands.
    Binary(Binary),
    /// One part more than there are comparisons.
    Compare(Vec<Comparison>),
    /// Two or more sides.
    And,
    /// Two or more sides.
    Or,
    /// The value if it holds, the condition, and the value otherwise.
    If,
    /// The arguments of the function with this name.
    Call(String),
    /// The items.
    List,
    /// One loop with this variable: what it goes over, each filter, and last the element.
    Comprehension(String),
    /// Anything else.
    Other,
}

impl Expression {
    /// Its outermost operation.
    pub fn outline(&self) -> Outline {
        let Ok(parsed) = parse::parse(&self.text) else {
            return Outline {
                form: Form::Other,
                parts: Vec::new(),
            };
        };
        let form = match &parsed.root {
            Node::Name(number) => Form::Name(parsed.names[*number].name.clone()),
            Node::Unary(operator, _) => Form::Unary(*operator),
            Node::Binary(operator, ..) => Form::Binary(*operator),
            Node::Compare(_, links) => Form::Compare(links.iter().map(|(link, _)| *link).collect()),
            Node::And(_) => Form::And,
            Node::Or(_) => Form::Or,
            Node::If { .. } => Form::If,
            Node::Call(..) => Form::Call(parsed.outermost.word),
            Node::List(_) => Form::List,
            Node::Comprehension { loops, .. } if loops.len() == 1 => {
                Form::Comprehension(parsed.outermost.word)
            }
            _ => Form::Other,
        };
        // A part can end in a comment.
        let parts = parsed
            .outermost
            .parts
            .iter()
            .map(|part| format!("({part}\n)"));
        Outline {
            form,
            parts: parts.collect(),
        }
    }
}
