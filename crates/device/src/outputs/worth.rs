//! Whether a reference proves anything, and what it leaves unproved.

use itertools::Itertools;

use super::criterion::Criterion;

/// Why wrong kernels would pass these criteria as verified, if they would.
pub fn refusal_of(criteria: &[&Criterion]) -> Option<String> {
    let catches_empty_kernel = criteria.iter().any(|each| each.catches_empty_kernel);
    let is_not_finite = |each: &&&Criterion| {
        each.non_finite == each.output.numbers && (each.is_changed || !catches_empty_kernel)
    };
    let names = criteria
        .iter()
        .map(|each| format!("`{}`", each.output.name))
        .join(", ");
    let cause = if let Some(criterion) = criteria.iter().find(is_not_finite) {
        format!(
            "all that it expects in `{}` is NaN or infinite, which wrong kernels give too; check the inputs' \
             values, and whether its type can hold the results",
            criterion.output.name
        )
    } else if criteria.is_empty() || catches_empty_kernel {
        return None;
    } else if criteria.iter().any(|each| each.is_changed) {
        format!(
            "whatever it changes in {names} is within the tolerance, NaN or infinite, so a kernel that does \
             nothing useful would pass; tighten the tolerance, or change what the arguments are filled with"
        )
    } else {
        format!(
            "it leaves every output ({names}) as it was, so a kernel that does nothing would pass; check which \
             arguments are outputs, their types, and what they are filled with"
        )
    };
    Some(format!("the reference proves nothing: {cause}"))
}

/// What makes the check of one output weaker than it looks.
pub fn doubt_of(criterion: &Criterion) -> Option<String> {
    let name = &criterion.output.name;
    let (non_finite, numbers) = (criterion.non_finite, criterion.output.numbers);
    if !criterion.is_changed {
        None
    } else if 2 * non_finite > numbers {
        Some(format!(
            "{non_finite} of the {numbers} numbers expected in `{name}` are NaN or infinite, and wrong kernels can \
             match those; check the inputs' values"
        ))
    } else {
        criterion.is_loose.then(|| {
            format!(
                "the reference changes the numbers in `{name}` by so little that a kernel which leaves out part of \
                 the work can pass; fill `{name}` with smaller numbers"
            )
        })
    }
}
