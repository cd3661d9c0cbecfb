//! Finds what a problem's rules ask of the size, so that a lookup has no expressions to deal with.
//!
//! A rule that cannot be followed to the size's extents becomes unknown, and then allows only measured sizes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use ruff_python_ast::{self as ast, CmpOp, Expr, Operator, UnaryOp};
use ruff_text_size::Ranged;
use tunelab_records::Provenance;
use tunelab_space::Expression;

use super::residual::Term;
use super::stored::from_stored;
use crate::condition::Operation;
use crate::table::KernelTable;

/// The most texts that one rule is put together from, and how deeply. Derived constants can multiply them.
const MAX_TEXTS: usize = 256;
const MAX_NESTING: usize = 64;

/// Gives every configuration of the table its conditions, if any rule depends on the size.
pub(super) fn work_out(table: &mut KernelTable, provenance: &Provenance) {
    let mut translator = Translator::new(provenance);
    let mut terms = Vec::new();
    for rule in &provenance.size_rules.rules {
        translator.texts = 0;
        match translator.text(rule) {
            Term::Fixed(_) => {}
            term => terms.push(term),
        }
    }
    if terms.is_empty() {
        return;
    }
    let mut scope = provenance.constants.clone();
    for values in table.configurations().into_iter().cloned().collect_vec() {
        for (name, value) in table.parameters.iter().zip(&values) {
            scope.insert(name.clone(), from_stored(value));
        }
        let conditions = terms.iter().flat_map(|term| term.conditions(&scope));
        table.add_conditions(values, conditions.collect());
    }
}

struct Translator<'a> {
    provenance: &'a Provenance,
    /// The constants that are an extent themselves, with its dimension.
    extents: BTreeMap<&'a str, usize>,
    /// All constants that can differ at another size.
    varying: BTreeSet<String>,
    texts: usize,
    nesting: usize,
}

fn names_in(text: &str) -> Vec<String> {
    let parsed = Expression::parse(text).into_iter();
    parsed
        .flat_map(|expression| expression.names().map(str::to_owned).collect_vec())
        .collect()
}

fn apply(operation: Operation, operands: impl IntoIterator<Item = Term>) -> Term {
    Term::Apply(operation, operands.into_iter().collect())
}

fn unknown() -> Term {
    apply(Operation::Unknown, [])
}

/// Joins two or more terms, from the left.
fn chain(operation: Operation, terms: Vec<Term>) -> Option<Term> {
    terms
        .into_iter()
        .reduce(|one, other| apply(operation, [one, other]))
}

impl<'a> Translator<'a> {
    fn new(provenance: &'a Provenance) -> Self {
        let rules = &provenance.size_rules;
        let mut extents = BTreeMap::new();
        for (dimension, (text, &extent)) in rules.extents.iter().zip(&provenance.size).enumerate() {
            // Results can be filed under another size than their own.
            let value = provenance
                .constants
                .get(text.trim())
                .and_then(|value| value.as_whole());
            if value.is_some_and(|value| u64::try_from(value) == Ok(extent)) {
                extents.insert(text.trim(), dimension);
            }
        }
        // First what the size is made from, and then what is made from that.
        let mut varying: BTreeSet<_> = rules
            .extents
            .iter()
            .flat_map(|text| names_in(text))
            .collect();
        for (name, text) in rules.derived.iter().rev() {
            if varying.contains(name) {
                varying.extend(names_in(text));
            }
        }
        for (name, text) in &rules.derived {
            if names_in(text).iter().any(|read| varying.contains(read)) {
                varying.insert(name.clone());
            }
        }
        Self {
            provenance,
            extents,
            varying,
            texts: 0,
            nesting: 0,
        }
    }

    /// The expression, if it is the same at every size.
    fn fixed(&self, text: &str) -> Option<Expression> {
        let expression = Expression::parse(&format!("({text}\n)")).ok()?;
        let varies = expression.names().any(|name| self.varying.contains(name));
        (!varies).then_some(expression)
    }

    fn text(&mut self, text: &str) -> Term {
        if let Some(expression) = self.fixed(text) {
            return Term::Fixed(expression);
        }
        self.texts += 1;
        let text = format!("({text}\n)");
        // Our own parser refuses what is nested too deeply for Ruff's.
        if self.texts > MAX_TEXTS || Expression::parse(&text).is_err() {
            return unknown();
        }
        match ruff_python_parser::parse_expression(&text) {
            Ok(parsed) => self.part(parsed.expr(), &text),
            Err(_) => unknown(),
        }
    }

    fn part(&mut self, syntax: &Expr, text: &str) -> Term {
        if let Some(expression) = self.fixed(&text[syntax.range()]) {
            return Term::Fixed(expression);
        }
        if self.nesting >= MAX_NESTING {
            return unknown();
        }
        self.nesting += 1;
        let term = self.varying_part(syntax, text);
        self.nesting -= 1;
        term.unwrap_or_else(unknown)
    }

    fn parts(&mut self, syntax: &[Expr], text: &str) -> Vec<Term> {
        syntax.iter().map(|part| self.part(part, text)).collect()
    }

    fn varying_part(&mut self, syntax: &Expr, text: &str) -> Option<Term> {
        Some(match syntax {
            Expr::Name(name) => match self.extents.get(name.id.as_str()) {
                Some(&dimension) => Term::Extent(dimension),
                None => self.text(self.provenance.size_rules.derived.get(name.id.as_str())?),
            },
            Expr::UnaryOp(unary) => match unary.op {
                UnaryOp::Not => apply(Operation::Not, [self.part(&unary.operand, text)]),
                UnaryOp::USub => self.text(&format!("0 - ({})", &text[unary.operand.range()])),
                _ => return None,
            },
            Expr::BinOp(binary) => {
                let operands = [
                    self.part(&binary.left, text),
                    self.part(&binary.right, text),
                ];
                apply(arithmetic(binary.op)?, operands)
            }
            Expr::BoolOp(list) if list.op.is_and() => {
                chain(Operation::And, self.parts(&list.values, text))?
            }
            Expr::BoolOp(list) => chain(Operation::Or, self.parts(&list.values, text))?,
            Expr::If(choice) => {
                let parts = [&choice.test, &choice.body, &choice.orelse];
                apply(Operation::If, parts.map(|part| self.part(part, text)))
            }
            Expr::Compare(links) => {
                let sides = std::iter::once(&*links.left).chain(&links.comparators);
                let mut terms = Vec::new();
                for (operator, (left, right)) in links.ops.iter().zip(sides.tuple_windows()) {
                    terms.push(self.comparison(*operator, left, right, text)?);
                }
                chain(Operation::And, terms)?
            }
            Expr::Call(call) => match (function(call, text), &*call.arguments.args) {
                ("min", several @ [_, _, ..]) => chain(Operation::Min, self.parts(several, text))?,
                ("max", several @ [_, _, ..]) => chain(Operation::Max, self.parts(several, text))?,
                ("floor", [number]) => apply(Operation::Floor, [self.part(number, text)]),
                ("ceil", [number]) => self.text(&format!("-floor(-({}))", &text[number.range()])),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn comparison(
        &mut self,
        operator: CmpOp,
        left: &Expr,
        right: &Expr,
        text: &str,
    ) -> Option<Term> {
        let term = match operator {
            CmpOp::In | CmpOp::NotIn => self.membership(&text[left.range()], right, text)?,
            CmpOp::Eq | CmpOp::NotEq => apply(
                Operation::Equal,
                [self.part(left, text), self.part(right, text)],
            ),
            CmpOp::Lt | CmpOp::GtE => apply(
                Operation::Less,
                [self.part(left, text), self.part(right, text)],
            ),
            CmpOp::Gt | CmpOp::LtE => apply(
                Operation::Less,
                [self.part(right, text), self.part(left, text)],
            ),
            _ => return None,
        };
        let is_negated = matches!(
            operator,
            CmpOp::NotIn | CmpOp::NotEq | CmpOp::GtE | CmpOp::LtE
        );
        Some(if is_negated {
            apply(Operation::Not, [term])
        } else {
            term
        })
    }

    /// Whether `item` is in `list`, put without any list that depends on the size.
    fn membership(&mut self, item: &str, list: &Expr, text: &str) -> Option<Term> {
        let of = |part: &Expr| format!("({})", &text[part.range()]);
        let is_in = |part: &Expr| format!("(({item}) in {})", of(part));
        let rewritten = match list {
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                let equalities = elts
                    .iter()
                    .map(|other| format!("({item}) == {} or ", of(other)));
                equalities.collect::<String>() + "False"
            }
            Expr::BinOp(sum) if sum.op == Operator::Add => {
                format!("{} or {}", is_in(&sum.left), is_in(&sum.right))
            }
            Expr::If(choice) => format!(
                "{} if {} else {}",
                is_in(&choice.body),
                of(&choice.test),
                is_in(&choice.orelse)
            ),
            Expr::ListComp(comprehension) => {
                return self.in_comprehension(item, comprehension, text);
            }
            Expr::Call(call) => match (function(call, text), &*call.arguments.args) {
                ("list", [inner]) => is_in(inner),
                ("range", [end]) => in_range(item, "0", &of(end), "1"),
                ("range", [start, end]) => in_range(item, &of(start), &of(end), "1"),
                ("range", [start, end, step]) => in_range(item, &of(start), &of(end), &of(step)),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.text(&rewritten))
    }

    fn in_comprehension(
        &mut self,
        item: &str,
        list: &ast::ExprListComp,
        text: &str,
    ) -> Option<Term> {
        let [generator] = &list.generators[..] else {
            return None;
        };
        let variable = generator.target.as_name_expr()?.id.as_str();
        let element = &text[list.elt.range()];
        let over = &text[generator.iter.range()];
        let filters = generator
            .ifs
            .iter()
            .map(|test| format!(" and ({})", &text[test.range()]))
            .join("");
        if self.varying.contains(variable) {
            return None;
        }
        if element == variable {
            let passes = Term::AnyOf {
                variable: variable.to_owned(),
                over: self.fixed(&format!("[{item}]"))?,
                test: self.text(&format!("True{filters}")).into(),
            };
            return Some(apply(
                Operation::And,
                [self.text(&format!("({item}) in ({over})")), passes],
            ));
        }
        if names_in(item).iter().any(|name| name == variable) {
            return None;
        }
        Some(Term::AnyOf {
            variable: variable.to_owned(),
            over: self.fixed(over)?,
            test: self
                .text(&format!("({item}) == ({element}){filters}"))
                .into(),
        })
    }
}

fn in_range(item: &str, start: &str, end: &str, step: &str) -> String {
    format!(
        "(({item}) - {start}) % {step} == 0 and ({start} <= ({item}) < {end} if {step} > 0 else {start} >= ({item}) > {end})"
    )
}

fn function<'a>(call: &ast::ExprCall, text: &'a str) -> &'a str {
    text[call.func.range()].trim_start_matches("math.")
}

fn arithmetic(operator: Operator) -> Option<Operation> {
    Some(match operator {
        Operator::Add => Operation::Add,
        Operator::Sub => Operation::Subtract,
        Operator::Mult => Operation::Multiply,
        Operator::Div => Operation::Divide,
        Operator::FloorDiv => Operation::Quotient,
        Operator::Mod => Operation::Remainder,
        Operator::BitAnd => Operation::BitAnd,
        _ => return None,
    })
}
