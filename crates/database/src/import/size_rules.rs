//! Finds what a problem's rules ask of the size, so that a lookup has no expressions to deal with.
//!
//! A rule that cannot be followed to the size's extents becomes unknown, and then allows only measured sizes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use tunelab_records::Provenance;
use tunelab_space::{Binary, Comparison, Expression, Form, Outline, Unary};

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

    /// Translates a rule, a derived constant or a rewritten part.
    fn text(&mut self, text: &str) -> Term {
        self.texts += usize::from(self.fixed(text).is_none());
        self.part(text)
    }

    fn part(&mut self, text: &str) -> Term {
        if let Some(expression) = self.fixed(text) {
            return Term::Fixed(expression);
        }
        if self.texts > MAX_TEXTS || self.nesting >= MAX_NESTING {
            return unknown();
        }
        self.nesting += 1;
        let term = outline(text).and_then(|outline| self.varying_part(outline));
        self.nesting -= 1;
        term.unwrap_or_else(unknown)
    }

    fn parts<'t>(&mut self, texts: impl IntoIterator<Item = &'t String>) -> Vec<Term> {
        texts.into_iter().map(|text| self.part(text)).collect()
    }

    fn varying_part(&mut self, Outline { form, parts }: Outline) -> Option<Term> {
        Some(match (form, &parts[..]) {
            (Form::Name(name), _) => match self.extents.get(name.as_str()) {
                Some(&dimension) => Term::Extent(dimension),
                None => self.text(self.provenance.size_rules.derived.get(&name)?),
            },
            (Form::Unary(Unary::Not), _) => apply(Operation::Not, self.parts(&parts)),
            (Form::Unary(Unary::Minus), [number]) => self.text(&format!("0 - {number}")),
            (Form::Binary(operator), _) => apply(arithmetic(operator)?, self.parts(&parts)),
            (Form::And, _) => chain(Operation::And, self.parts(&parts))?,
            (Form::Or, _) => chain(Operation::Or, self.parts(&parts))?,
            (Form::If, [then, test, otherwise]) => {
                apply(Operation::If, self.parts([test, then, otherwise]))
            }
            (Form::Compare(links), _) => {
                let pairs = links.into_iter().zip(parts.iter().tuple_windows());
                let terms = pairs.map(|(link, (left, right))| self.comparison(link, left, right));
                chain(Operation::And, terms.collect::<Option<_>>()?)?
            }
            (Form::Call(function), arguments) => match (function.as_str(), arguments) {
                ("min", [_, _, ..]) => chain(Operation::Min, self.parts(arguments))?,
                ("max", [_, _, ..]) => chain(Operation::Max, self.parts(arguments))?,
                ("floor", [_]) => apply(Operation::Floor, self.parts(arguments)),
                ("ceil", [number]) => self.text(&format!("-floor(-{number})")),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn comparison(&mut self, link: Comparison, left: &str, right: &str) -> Option<Term> {
        use Comparison::*;

        let term = match link {
            In | NotIn => self.membership(left, outline(right)?)?,
            Equal | NotEqual => apply(Operation::Equal, [self.part(left), self.part(right)]),
            Less | GreaterOrEqual => apply(Operation::Less, [self.part(left), self.part(right)]),
            Greater | LessOrEqual => apply(Operation::Less, [self.part(right), self.part(left)]),
        };
        let is_negated = matches!(link, NotIn | NotEqual | GreaterOrEqual | LessOrEqual);
        Some(if is_negated {
            apply(Operation::Not, [term])
        } else {
            term
        })
    }

    /// Whether `item` is in `list`, put without any list that depends on the size.
    fn membership(&mut self, item: &str, list: Outline) -> Option<Term> {
        let is_in = |part: &String| format!("({item} in {part})");
        let rewritten = match (list.form, &list.parts[..]) {
            (Form::List, others) => {
                others
                    .iter()
                    .map(|other| format!("{item} == {other} or "))
                    .join("")
                    + "False"
            }
            (Form::Binary(Binary::Add), sides) => sides.iter().map(is_in).join(" or "),
            (Form::If, [then, test, otherwise]) => {
                format!("{} if {test} else {}", is_in(then), is_in(otherwise))
            }
            (Form::Comprehension(variable), [over, filters @ .., element]) => {
                return self.in_comprehension(item, variable, over, filters, element);
            }
            (Form::Call(function), arguments) => match (function.as_str(), arguments) {
                ("list", [inner]) => is_in(inner),
                ("range", [end]) => in_range(item, "0", end, "1"),
                ("range", [start, end]) => in_range(item, start, end, "1"),
                ("range", [start, end, step]) => in_range(item, start, end, step),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.text(&rewritten))
    }

    fn in_comprehension(
        &mut self,
        item: &str,
        variable: String,
        over: &str,
        filters: &[String],
        element: &str,
    ) -> Option<Term> {
        let filters = filters.iter().map(|test| format!(" and {test}")).join("");
        if self.varying.contains(&variable) {
            return None;
        }
        if matches!(outline(element)?.form, Form::Name(name) if name == variable) {
            let passes = Term::AnyOf {
                variable,
                over: self.fixed(&format!("[{item}]"))?,
                test: self.text(&format!("True{filters}")).into(),
            };
            return Some(apply(
                Operation::And,
                [self.text(&format!("{item} in {over}")), passes],
            ));
        }
        if names_in(item).contains(&variable) {
            return None;
        }
        Some(Term::AnyOf {
            variable,
            over: self.fixed(over)?,
            test: self.text(&format!("{item} == {element}{filters}")).into(),
        })
    }
}

fn outline(text: &str) -> Option<Outline> {
    Some(Expression::parse(text).ok()?.outline())
}

fn in_range(item: &str, start: &str, end: &str, step: &str) -> String {
    format!(
        "(({item}) - {start}) % {step} == 0 and ({start} <= ({item}) < {end} if {step} > 0 else {start} >= ({item}) > {end})"
    )
}

fn arithmetic(operator: Binary) -> Option<Operation> {
    Some(match operator {
        Binary::Add => Operation::Add,
        Binary::Subtract => Operation::Subtract,
        Binary::Multiply => Operation::Multiply,
        Binary::Divide => Operation::Divide,
        Binary::FloorDivide => Operation::Quotient,
        Binary::Modulo => Operation::Remainder,
        Binary::BitAnd => Operation::BitAnd,
        _ => return None,
    })
}
