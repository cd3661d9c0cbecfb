//! What is left of constraints once some parameters have values.
//!
//! Terms are folded and stored once, so two partial configurations with the same future hold the
//! same terms.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::interval::Interval;
use crate::allowance::Allowance;
use crate::expression::evaluate::reading_steps;
use crate::expression::fault::Fault;
use crate::expression::operators::{Binary, Comparison, Unary};
use crate::parameter::Parameter;
use crate::value::Value;

/// Weights of the work counter, in proportion to the memory or time that each thing takes.
const NEW_TERM_WORK: u64 = 150;
pub(super) const SUBSTITUTION_WORK: u64 = 10;
/// How much of that work is one step of an allowance.
pub(super) const WORK_A_STEP: u64 = 4;

const UNSET: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Int(i64),
    Float(u64),
    None,
    /// Python would raise an exception here.
    Fault,
    Stored(u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Text(Arc<str>),
    Parameter(usize),
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Compare(Comparison, Term, Term),
    And(Term, Term),
    Or(Term, Term),
    If(Term, Term, Term),
    /// A function that cannot be looked into, with the positions known so far of what it reads.
    Opaque(usize, Arc<[u32]>),
}

/// The first and the last level whose parameter a term reads.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub(super) first: u32,
    pub(super) last: u32,
}

impl Levels {
    const NONE: Self = Self {
        first: UNSET,
        last: 0,
    };

    fn join(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
        }
    }
}

struct Stored {
    shape: Shape,
    interval: Option<Interval>,
    levels: Levels,
    /// The number of the latest substitution into the term, and what that gave.
    substituted_in: u32,
    substituted: Term,
}

/// Gets positions for all parameters, of which it may look only at those it declared.
pub(super) type OpaqueFunction<'a> = Box<dyn Fn(&[u32]) -> Option<Value> + 'a>;

struct Opaque<'a> {
    reads: Vec<usize>,
    function: OpaqueFunction<'a>,
}

/// Gives one parameter a position.
#[derive(Clone, Copy, Default)]
struct Substitution {
    /// Counts from 1.
    number: u32,
    parameter: usize,
    position: u32,
}

pub(super) struct Terms<'a> {
    pub(super) parameters: &'a [Parameter],
    domains: &'a [Vec<u32>],
    level_of: Vec<u32>,
    stored: Vec<Stored>,
    known: FxHashMap<Shape, Term>,
    opaque: Vec<Opaque<'a>>,
    substitution: Substitution,
    pub(super) work: u64,
    /// For the work that a term's shape does not bound: opaque functions and long strings.
    pub(super) allowance: &'a Allowance,
}

impl<'a> Terms<'a> {
    /// Parameters will be set in the given order, each to positions of its domain.
    pub(super) fn new(
        parameters: &'a [Parameter],
        domains: &'a [Vec<u32>],
        order: &[usize],
        allowance: &'a Allowance,
    ) -> Self {
        let mut level_of = vec![UNSET; parameters.len()];
        for (&parameter, level) in order.iter().zip(0..) {
            level_of[parameter] = level;
        }
        Self {
            parameters,
            domains,
            level_of,
            stored: Vec::new(),
            known: FxHashMap::default(),
            opaque: Vec::new(),
            substitution: Substitution::default(),
            work: 0,
            allowance,
        }
    }

    pub(super) fn levels(&self, term: Term) -> Levels {
        match term {
            Term::Stored(id) => self.stored[id as usize].levels,
            _ => Levels::NONE,
        }
    }

    fn interval(&self, term: Term) -> Option<Interval> {
        match term {
            Term::Int(value) => Some(Interval::point(value)),
            Term::Stored(id) => self.stored[id as usize].interval,
            Term::Float(_) | Term::None | Term::Fault => None,
        }
    }

    fn shape(&self, term: Term) -> Option<&Shape> {
        if let Term::Stored(id) = term {
            Some(&self.stored[id as usize].shape)
        } else {
            None
        }
    }

    fn value(&self, term: Term) -> Option<Value> {
        match (term, self.shape(term)) {
            (Term::Int(value), _) => Some(Value::Int(value)),
            (Term::Float(bits), _) => Some(Value::Float(f64::from_bits(bits))),
            (Term::None, _) => Some(Value::None),
            (_, Some(Shape::Text(text))) => {
                self.allowance.spend(reading_steps(text) as u64);
                Some(Value::Str(text.clone()))
            }
            _ => None,
        }
    }

    /// The term's truth value, if that is decided.
    pub(super) fn truth(&self, term: Term) -> Option<bool> {
        match self.interval(term) {
            Some(interval) => interval.truth(),
            None => self.value(term).map(|value| value.is_true()),
        }
    }

    fn store(&mut self, shape: Shape, interval: Option<Interval>) -> Term {
        if let Some(Interval { low, high }) = interval
            && low == high
        {
            return Term::Int(low);
        }
        if let Some(&term) = self.known.get(&shape) {
            return term;
        }
        let levels = self.levels_of(&shape);
        let term = Term::Stored(self.stored.len() as u32);
        self.work += NEW_TERM_WORK;
        self.known.insert(shape.clone(), term);
        self.stored.push(Stored {
            shape,
            interval,
            levels,
            substituted_in: 0,
            substituted: term,
        });
        term
    }

    fn levels_of(&self, shape: &Shape) -> Levels {
        let of = |term: Term| self.levels(term);
        let at = |parameter: usize| Levels {
            first: self.level_of[parameter],
            last: self.level_of[parameter],
        };
        match *shape {
            Shape::Text(_) => Levels::NONE,
            Shape::Parameter(parameter) => at(parameter),
            Shape::Unary(_, a) => of(a),
            Shape::Binary(_, a, b)
            | Shape::Compare(_, a, b)
            | Shape::And(a, b)
            | Shape::Or(a, b) => of(a).join(of(b)),
            Shape::If(a, b, c) => of(a).join(of(b)).join(of(c)),
            Shape::Opaque(function, ref positions) => {
                let mut levels = Levels::NONE;
                for (&read, &position) in self.opaque[function].reads.iter().zip(positions.iter()) {
                    if position == UNSET {
                        levels = levels.join(at(read));
                    }
                }
                levels
            }
        }
    }

    pub(super) fn constant(&mut self, value: &Value) -> Term {
        match *value {
            Value::Bool(flag) => Term::Int(flag.into()),
            Value::Int(number) => Term::Int(number),
            Value::Float(number) => Term::Float(number.to_bits()),
            Value::None => Term::None,
            Value::Str(_) if self.allowance.is_spent() => Term::Fault,
            Value::Str(ref text) => {
                self.allowance.spend(2 * text.len() as u64);
                self.store(Shape::Text(text.clone()), None)
            }
        }
    }

    fn outcome(&mut self, result: Result<Value, Fault>) -> Term {
        result.map_or(Term::Fault, |value| self.constant(&value))
    }

    pub(super) fn parameter(&mut self, parameter: usize) -> Term {
        let shape = Shape::Parameter(parameter);
        if let Some(&term) = self.known.get(&shape) {
            return term;
        }
        let values = self.parameters[parameter].values();
        let points = self.domains[parameter]
            .iter()
            .map(|&at| values[at as usize].as_int().map(Interval::point));
        let interval = points.reduce(|a, b| Some(a?.hull(b?))).flatten();
        self.store(shape, interval)
    }

    pub(super) fn unary(&mut self, operator: Unary, operand: Term) -> Term {
        if operand == Term::Fault {
            return Term::Fault;
        }
        if let Some(value) = self.value(operand) {
            return self.outcome(operator.apply(&value));
        }
        let interval = self
            .interval(operand)
            .and_then(|interval| interval.unary(operator));
        self.store(Shape::Unary(operator, operand), interval)
    }

    pub(super) fn binary(&mut self, operator: Binary, left: Term, right: Term) -> Term {
        if left == Term::Fault || right == Term::Fault {
            return Term::Fault;
        }
        if let Some((left, right)) = self.value(left).zip(self.value(right)) {
            return self.outcome(operator.apply(&left, &right));
        }
        if let Some(gathered) = self.gather_constants(operator, left, right) {
            return gathered;
        }
        let interval = self.binary_interval(operator, left, right);
        self.store(Shape::Binary(operator, left, right), interval)
    }

    fn binary_interval(&self, operator: Binary, left: Term, right: Term) -> Option<Interval> {
        self.interval(left)?.binary(operator, self.interval(right)?)
    }

    /// Rewrites a sum or product as `rest ∘ constant`, so that `(2 * x) * 4` and `(4 * x) * 2` are
    /// one term.
    ///
    /// Only integers that cannot overflow in either form may be regrouped.
    fn gather_constants(&mut self, operator: Binary, left: Term, right: Term) -> Option<Term> {
        let (outer, neutral) = match operator {
            Binary::Add | Binary::Subtract => (Binary::Add, 0),
            Binary::Multiply => (Binary::Multiply, 1),
            _ => return None,
        };
        self.binary_interval(operator, left, right)?;
        let split = |term: Term| match (term, self.shape(term)) {
            (Term::Int(constant), _) => (Term::Int(neutral), constant),
            (_, Some(&Shape::Binary(inner, rest, Term::Int(constant)))) if inner == outer => {
                (rest, constant)
            }
            _ => (term, neutral),
        };
        let (left, left_constant) = split(left);
        let (right, right_constant) = split(right);
        let constant = operator.on_integers(left_constant, right_constant).ok()?;
        let constant = Term::Int(constant.as_int()?);
        let mut join = |operator: Binary, left: Term, right: Term| match (left, right) {
            (term, Term::Int(other)) if other == neutral => Some(term),
            (Term::Int(other), term) if other == neutral && operator == outer => Some(term),
            _ => {
                let interval = self.binary_interval(operator, left, right)?;
                Some(self.store(Shape::Binary(operator, left, right), Some(interval)))
            }
        };
        let rest = join(operator, left, right)?;
        join(outer, rest, constant)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, left: Term, right: Term) -> Term {
        if left == Term::Fault || right == Term::Fault {
            return Term::Fault;
        }
        if let Some((left, right)) = self.value(left).zip(self.value(right)) {
            return self.outcome(comparison.apply(&left, &right).map(Value::Bool));
        }
        let interval = self
            .interval(left)
            .zip(self.interval(right))
            .map(|(a, b)| a.compare(comparison, b));
        self.store(Shape::Compare(comparison, left, right), interval)
    }

    pub(super) fn and(&mut self, left: Term, right: Term) -> Term {
        match self.truth(left) {
            Some(true) => right,
            None if left != Term::Fault => {
                let interval = self
                    .interval(left)
                    .and(self.interval(right))
                    .map(|b| b.hull(Interval::point(0)));
                self.store(Shape::And(left, right), interval)
            }
            _ => left,
        }
    }

    pub(super) fn or(&mut self, left: Term, right: Term) -> Term {
        match self.truth(left) {
            Some(false) => right,
            None if left != Term::Fault => {
                let interval = self
                    .interval(left)
                    .zip(self.interval(right))
                    .map(|(a, b)| a.when_true().hull(b));
                self.store(Shape::Or(left, right), interval)
            }
            _ => left,
        }
    }

    pub(super) fn choose(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        if test == Term::Fault {
            return Term::Fault;
        }
        match self.truth(test) {
            Some(true) => then,
            Some(false) => otherwise,
            None => {
                let branches = self
                    .interval(then)
                    .zip(self.interval(otherwise))
                    .map(|(a, b)| a.hull(b));
                self.store(
                    Shape::If(test, then, otherwise),
                    self.interval(test).and(branches),
                )
            }
        }
    }

    pub(super) fn opaque(&mut self, reads: Vec<usize>, function: OpaqueFunction<'a>) -> Term {
        let unset = vec![UNSET; reads.len()];
        self.opaque.push(Opaque { reads, function });
        self.call(self.opaque.len() - 1, unset)
    }

    fn call(&mut self, function: usize, known: Vec<u32>) -> Term {
        self.work += SUBSTITUTION_WORK * known.len() as u64;
        if known.contains(&UNSET) {
            return self.store(Shape::Opaque(function, known.into()), None);
        }
        let Opaque { reads, function } = &self.opaque[function];
        let mut positions = vec![0; self.parameters.len()];
        for (&parameter, position) in reads.iter().zip(known) {
            positions[parameter] = position;
        }
        function(&positions).map_or(Term::Fault, |value| self.constant(&value))
    }

    /// Chooses what [`substitute`](Self::substitute) sets. All earlier parameters must be set
    /// already.
    pub(super) fn set(&mut self, parameter: usize, position: u32) {
        self.substitution = Substitution {
            number: self.substitution.number + 1,
            parameter,
            position,
        };
    }

    pub(super) fn substitute(&mut self, term: Term) -> Term {
        let Term::Stored(id) = term else { return term };
        let Substitution {
            number, parameter, ..
        } = self.substitution;
        let stored = &self.stored[id as usize];
        if stored.substituted_in == number {
            return stored.substituted;
        }
        if stored.levels.first != self.level_of[parameter] {
            return term;
        }
        let result = self.rebuild(stored.shape.clone());
        self.work += SUBSTITUTION_WORK;
        let stored = &mut self.stored[id as usize];
        stored.substituted_in = number;
        stored.substituted = result;
        result
    }

    fn rebuild(&mut self, shape: Shape) -> Term {
        let Substitution {
            parameter,
            position,
            ..
        } = self.substitution;
        match shape {
            Shape::Text(_) | Shape::Parameter(_) => {
                self.constant(&self.parameters[parameter].values()[position as usize])
            }
            Shape::Unary(operator, operand) => {
                let operand = self.substitute(operand);
                self.unary(operator, operand)
            }
            Shape::Binary(operator, left, right) => {
                let left = self.substitute(left);
                let right = self.substitute(right);
                self.binary(operator, left, right)
            }
            Shape::Compare(comparison, left, right) => {
                let left = self.substitute(left);
                let right = self.substitute(right);
                self.compare(comparison, left, right)
            }
            Shape::And(left, right) => {
                let left = self.substitute(left);
                let right = self.substitute(right);
                self.and(left, right)
            }
            Shape::Or(left, right) => {
                let left = self.substitute(left);
                let right = self.substitute(right);
                self.or(left, right)
            }
            Shape::If(test, then, otherwise) => {
                let then = self.substitute(then);
                let otherwise = self.substitute(otherwise);
                let test = self.substitute(test);
                self.choose(test, then, otherwise)
            }
            Shape::Opaque(function, known) => {
                let places = self.opaque[function].reads.iter().zip(known.iter());
                let known = places
                    .map(|(&read, &known)| if read == parameter { position } else { known })
                    .collect();
                self.call(function, known)
            }
        }
    }
}
