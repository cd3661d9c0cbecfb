//! Turns Ruff's syntax tree into the subset that can be evaluated.

use std::sync::Arc;

use ruff_python_ast::{self as ast, CmpOp, Expr, Number, Operator, UnaryOp};
use ruff_python_parser::{Mode, ParseOptions};
use ruff_text_size::{Ranged, TextSize};

use super::error::{ExpressionError, abridge};
use super::functions::Function;
use super::node::{Loop, Node};
use super::operators::{Binary, Comparison, Unary};
use crate::suggestion::suggestion;
use crate::value::Value;

/// The most characters in one expression.
const MAX_LENGTH: usize = 20_000;
/// The deepest nesting of operations; a sum of n terms is n deep.
const MAX_DEPTH: usize = 200;

type Lowered<T = Node> = Result<T, ExpressionError>;

/// A name that the expression reads, with the column of its first use.
#[derive(Debug)]
pub(super) struct FreeName {
    pub(super) name: String,
    pub(super) column: usize,
}

pub(super) struct Parsed {
    pub(super) root: Node,
    pub(super) names: Vec<FreeName>,
    pub(super) outermost: Outermost,
}

/// How the root is written.
#[derive(Default)]
pub(super) struct Outermost {
    /// A function's name, or a loop's variable.
    pub(super) word: String,
    /// The operands, in the order in which they are lowered.
    pub(super) parts: Vec<String>,
}

pub(super) fn parse(text: &Arc<str>) -> Lowered<Parsed> {
    if text.chars().nth(MAX_LENGTH).is_some() {
        let cause = format!("longer than {MAX_LENGTH} characters");
        return Err(ExpressionError::at(text, MAX_LENGTH + 1, cause));
    }
    let mut lowering = Lowering {
        text: text.clone(),
        names: Vec::new(),
        locals: Vec::new(),
        depth: 0,
        level: 0,
        outermost: Outermost::default(),
    };
    // The parser's tree is dropped recursively, so the longest text needs this much stack.
    let stack_needed = 64 << 10 | text.len() << 9;
    let root = stacker::maybe_grow(stack_needed, 16 << 20, || lowering.lower_text())?;
    Ok(Parsed {
        root,
        names: lowering.names,
        outermost: lowering.outermost,
    })
}

struct Lowering {
    text: Arc<str>,
    names: Vec<FreeName>,
    locals: Vec<String>,
    depth: usize,
    /// How many operations enclose what is being lowered.
    level: usize,
    outermost: Outermost,
}

impl Lowering {
    fn lower_text(&mut self) -> Lowered {
        let options = ParseOptions::from(Mode::ParenthesizedExpression);
        let parsed = ruff_python_parser::parse(&self.text, options).map_err(|error| {
            let is_c = self.text.contains("&&") || self.text.contains("||");
            let hint = if is_c {
                "; write `and` and `or`, as in Python"
            } else {
                ""
            };
            self.error(error.location.start(), format!("{}{hint}", error.error))
        })?;
        match parsed.syntax() {
            ast::Mod::Expression(module) => self.lower(&module.body),
            ast::Mod::Module(module) => Err(self.error(module.start(), "not an expression")),
        }
    }

    fn column(&self, offset: TextSize) -> usize {
        self.text
            .char_indices()
            .take_while(|(start, _)| *start < offset.to_usize())
            .count()
            + 1
    }

    fn error(&self, offset: TextSize, cause: impl Into<String>) -> ExpressionError {
        ExpressionError::at(&self.text, self.column(offset), cause)
    }

    fn unsupported(&self, syntax: &impl Ranged) -> ExpressionError {
        let excerpt = abridge(&self.text[syntax.range()]);
        self.error(
            syntax.start(),
            format!("`{excerpt}` is not among the supported kinds of expression"),
        )
    }

    fn deepen(&mut self, syntax: &impl Ranged) -> Lowered<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error(syntax.start(), format!("nested more than {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    fn lower(&mut self, syntax: &Expr) -> Lowered {
        let depth = self.depth;
        self.deepen(syntax)?;
        if self.level == 1 {
            self.outermost
                .parts
                .push(self.text[syntax.range()].to_owned());
        }
        self.level += 1;
        let node = self.lower_kind(syntax);
        self.level -= 1;
        self.depth = depth;
        node
    }

    fn boxed(&mut self, syntax: &Expr) -> Lowered<Box<Node>> {
        self.lower(syntax).map(Box::new)
    }

    fn all(&mut self, items: &[Expr]) -> Lowered<Vec<Node>> {
        items.iter().map(|item| self.lower(item)).collect()
    }

    fn lower_kind(&mut self, syntax: &Expr) -> Lowered {
        Ok(match syntax {
            Expr::NumberLiteral(literal) => Node::Constant(self.number(literal)?),
            Expr::BooleanLiteral(literal) => Node::Constant(literal.value.into()),
            Expr::StringLiteral(literal) => Node::Constant(literal.value.to_str().into()),
            Expr::NoneLiteral(_) => Node::Constant(Value::None),
            Expr::Name(name) => self.name(name),
            Expr::UnaryOp(unary) => {
                Node::Unary(unary_operator(unary.op), self.boxed(&unary.operand)?)
            }
            Expr::BinOp(binary) => {
                let operator =
                    binary_operator(binary.op).ok_or_else(|| self.unsupported(syntax))?;
                Node::Binary(
                    operator,
                    self.boxed(&binary.left)?,
                    self.boxed(&binary.right)?,
                )
            }
            Expr::BoolOp(chain) if chain.op.is_and() => Node::And(self.all(&chain.values)?),
            Expr::BoolOp(chain) => Node::Or(self.all(&chain.values)?),
            Expr::Compare(chain) => self.comparisons(chain)?,
            Expr::If(choice) => Node::If {
                then: self.boxed(&choice.body)?,
                test: self.boxed(&choice.test)?,
                otherwise: self.boxed(&choice.orelse)?,
            },
            Expr::Call(call) => self.call(call)?,
            Expr::List(list) => Node::List(self.all(&list.elts)?),
            Expr::Tuple(tuple) => Node::List(self.all(&tuple.elts)?),
            Expr::Subscript(item) => {
                Node::Subscript(self.boxed(&item.value)?, self.boxed(&item.slice)?)
            }
            Expr::ListComp(list) => self.comprehension(&list.elt, &list.generators)?,
            Expr::Generator(generator) => {
                self.comprehension(&generator.elt, &generator.generators)?
            }
            _ => return Err(self.unsupported(syntax)),
        })
    }

    fn number(&self, literal: &ast::ExprNumberLiteral) -> Lowered<Value> {
        match &literal.value {
            Number::Int(number) => match number.as_i64() {
                Some(number) => Ok(Value::Int(number)),
                None => Err(self.error(literal.start(), "the integer overflows 64 bits")),
            },
            Number::Float(number) => Ok(Value::Float(*number)),
            Number::Complex { .. } => Err(self.unsupported(literal)),
        }
    }

    fn comparisons(&mut self, chain: &ast::ExprCompare) -> Lowered {
        let mut operators = Vec::new();
        for (&operator, right) in chain.ops.iter().zip(&chain.comparators) {
            let known = comparison(operator, right.is_none_literal_expr());
            operators.push(known.ok_or_else(|| self.unsupported(chain))?);
        }
        let first = self.boxed(&chain.left)?;
        let others = match (&*chain.ops, &*chain.comparators) {
            // Only here does a set mean what a list means.
            ([ast::CmpOp::In | ast::CmpOp::NotIn], [Expr::Set(set)]) => {
                self.level += 1;
                let items = self.all(&set.elts)?;
                self.level -= 1;
                if self.level == 1 {
                    let inner = self.text[set.range()].trim_matches(['{', '}']);
                    self.outermost.parts.push(format!("[{inner}]"));
                }
                vec![Node::List(items)]
            }
            (_, others) => self.all(others)?,
        };
        let links = operators.into_iter().zip(others).collect();
        Ok(Node::Compare(first, links))
    }

    fn name(&mut self, name: &ast::ExprName) -> Node {
        let id = name.id.as_str();
        if let Some(depth) = self.locals.iter().rposition(|local| local == id) {
            return Node::Local(depth);
        }
        if let Some(number) = self.names.iter().position(|known| known.name == id) {
            return Node::Name(number);
        }
        self.names.push(FreeName {
            name: id.to_owned(),
            column: self.column(name.start()),
        });
        Node::Name(self.names.len() - 1)
    }

    fn call(&mut self, call: &ast::ExprCall) -> Lowered {
        if let Expr::Attribute(method) = &*call.func
            && method.attr.as_str() == "index"
            && call.arguments.keywords.is_empty()
        {
            let mut arguments = vec![self.lower(&method.value)?];
            arguments.extend(self.all(&call.arguments.args)?);
            return Ok(Node::Call(Function::Index, arguments));
        }
        let written = &self.text[call.func.range()];
        if let ("pow", [base, exponent], []) =
            (written, &*call.arguments.args, &*call.arguments.keywords)
        {
            return Ok(Node::Binary(
                Binary::Power,
                self.boxed(base)?,
                self.boxed(exponent)?,
            ));
        }
        let name = written.strip_prefix("math.").unwrap_or(written);
        let Some(function) = Function::named(name) else {
            let cause = format!(
                "unknown function `{}`{}",
                abridge(written),
                suggestion(name, Function::names())
            );
            return Err(self.error(call.func.start(), cause));
        };
        if self.level == 1 {
            self.outermost.word = name.to_owned();
        }
        match call.arguments.keywords.first() {
            Some(keyword) => Err(self.unsupported(keyword)),
            None => Ok(Node::Call(function, self.all(&call.arguments.args)?)),
        }
    }

    fn comprehension(&mut self, element: &Expr, generators: &[ast::Comprehension]) -> Lowered {
        let outer = self.locals.len();
        let mut loops = Vec::new();
        for generator in generators {
            self.deepen(generator)?;
            if generator.is_async {
                return Err(self.unsupported(generator));
            }
            let Expr::Name(target) = &generator.target else {
                return Err(self.unsupported(generator));
            };
            let over = self.lower(&generator.iter)?;
            self.locals.push(target.id.to_string());
            if self.level == 1 {
                self.outermost.word = target.id.to_string();
            }
            loops.push(Loop {
                over,
                filters: self.all(&generator.ifs)?,
            });
        }
        let element = self.boxed(element)?;
        self.locals.truncate(outer);
        Ok(Node::Comprehension { element, loops })
    }
}

fn unary_operator(operator: UnaryOp) -> Unary {
    match operator {
        UnaryOp::Invert => Unary::Invert,
        UnaryOp::Not => Unary::Not,
        UnaryOp::UAdd => Unary::Plus,
        UnaryOp::USub => Unary::Minus,
    }
}

fn binary_operator(operator: Operator) -> Option<Binary> {
    Some(match operator {
        Operator::Add => Binary::Add,
        Operator::Sub => Binary::Subtract,
        Operator::Mult => Binary::Multiply,
        Operator::Div => Binary::Divide,
        Operator::FloorDiv => Binary::FloorDivide,
        Operator::Mod => Binary::Modulo,
        Operator::Pow => Binary::Power,
        Operator::LShift => Binary::ShiftLeft,
        Operator::RShift => Binary::ShiftRight,
        Operator::BitAnd => Binary::BitAnd,
        Operator::BitOr => Binary::BitOr,
        Operator::BitXor => Binary::BitXor,
        Operator::MatMult => return None,
    })
}

/// `is` has a sure meaning only before `None`.
fn comparison(operator: CmpOp, is_with_none: bool) -> Option<Comparison> {
    Some(match operator {
        CmpOp::Eq => Comparison::Equal,
        CmpOp::NotEq => Comparison::NotEqual,
        CmpOp::Lt => Comparison::Less,
        CmpOp::LtE => Comparison::LessOrEqual,
        CmpOp::Gt => Comparison::Greater,
        CmpOp::GtE => Comparison::GreaterOrEqual,
        CmpOp::In => Comparison::In,
        CmpOp::NotIn => Comparison::NotIn,
        CmpOp::Is if is_with_none => Comparison::Equal,
        CmpOp::IsNot if is_with_none => Comparison::NotEqual,
        CmpOp::Is | CmpOp::IsNot => return None,
    })
}
