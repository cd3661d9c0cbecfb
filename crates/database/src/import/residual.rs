//! What is left of a rule once a configuration's values are put in.

use tunelab_space::{Assignment, Expression};

use crate::condition::{Condition, Operation, Step, is_exact};

/// A longer condition counts as unknown.
const MAX_STEPS: usize = 256;

/// A part of a rule.
pub(super) enum Term {
    /// It is the same at every size.
    Fixed(Expression),
    Extent(usize),
    Apply(Operation, Vec<Self>),
    /// Whether `test` holds with any of the values in `over` for `variable`.
    AnyOf {
        variable: String,
        over: Expression,
        test: Box<Self>,
    },
}

impl Term {
    /// What must hold of a size. Each side of an `and` is a condition of its own.
    pub(super) fn conditions(&self, scope: &Assignment) -> Vec<Condition> {
        if let Self::Apply(Operation::And, sides) = self {
            return sides
                .iter()
                .flat_map(|side| side.conditions(scope))
                .collect();
        }
        let steps = self.steps(scope);
        if truth(&steps) == Some(true) {
            return Vec::new();
        }
        vec![Condition::new(steps).unwrap_or_else(Condition::unknown)]
    }

    fn steps(&self, scope: &Assignment) -> Vec<Step> {
        let steps = match self {
            Self::Fixed(expression) => {
                let value = expression.evaluate(scope).ok();
                let number = value
                    .and_then(|value| value.as_float())
                    .filter(|number| is_exact(*number));
                number.map(|number| vec![Step::Number(number.into())])
            }
            Self::Extent(dimension) => Some(vec![Step::Extent(*dimension)]),
            Self::Apply(operation, operands) => {
                let operands = operands.iter().map(|operand| operand.steps(scope));
                Some(applied(*operation, operands.collect()))
            }
            Self::AnyOf {
                variable,
                over,
                test,
            } => any_of(variable, over, test, scope),
        };
        let steps = steps.filter(|steps| steps.len() <= MAX_STEPS);
        steps.unwrap_or_else(|| vec![Step::Apply(Operation::Unknown)])
    }
}

fn any_of(variable: &str, over: &Expression, test: &Term, scope: &Assignment) -> Option<Vec<Step>> {
    let mut inner = scope.clone();
    let mut steps = vec![Step::Number(0.0.into())];
    for value in over.evaluate_list(scope).ok()? {
        inner.insert(variable.to_owned(), value);
        let alternative = test.steps(&inner);
        if truth(&alternative) != Some(false) {
            steps = applied(Operation::Or, vec![steps, alternative]);
        }
        if steps.len() > MAX_STEPS {
            return None;
        }
    }
    // Membership is a bool, whatever its filter gave.
    match truth(&steps) {
        Some(holds) => Some(vec![Step::Number(f64::from(holds).into())]),
        None => Some([steps, vec![Step::Apply(Operation::Not); 2]].concat()),
    }
}

/// An operation on its operands. A branch that is never taken is left out.
fn applied(operation: Operation, mut operands: Vec<Vec<Step>>) -> Vec<Step> {
    let chosen = match (operation, operands.first().and_then(|first| truth(first))) {
        (Operation::And, Some(false)) | (Operation::Or, Some(true)) => 0,
        (Operation::And | Operation::If, Some(true)) | (Operation::Or, Some(false)) => 1,
        (Operation::If, Some(false)) => 2,
        _ => return [operands.concat(), vec![Step::Apply(operation)]].concat(),
    };
    operands.swap_remove(chosen)
}

/// Whether steps hold, if they are one number.
fn truth(steps: &[Step]) -> Option<bool> {
    match steps {
        [Step::Number(number)] => Some(**number != 0.0),
        _ => None,
    }
}
