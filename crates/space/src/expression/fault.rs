//! Why an evaluation gives no result.

/// The most items in one list, and the most bytes in one string.
pub(crate) const MAX_ITEMS: usize = 1 << 20;

/// Where Python raises an exception, or a limit is passed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the result overflows 64 bits")]
    Overflow,
    #[error("division by zero")]
    DivisionByZero,
    #[error("a list or string grows past {MAX_ITEMS} items")]
    TooLarge,
    #[error("the evaluation takes too many steps")]
    TooLong,
    #[error("the expressions up to this one take too many steps together")]
    AllowanceSpent,
    #[error("{0}")]
    Undefined(&'static str),
}

pub(super) const INACTIVE: Fault = Fault::Undefined(
    "an inactive parameter has no value to compute with; write `(NAME or 0)` or `NAME is None or …`",
);
pub(super) const NOT_A_NUMBER: Fault = Fault::Undefined("a string stands where a number is needed");
pub(super) const NOT_AN_INTEGER: Fault =
    Fault::Undefined("an integer is needed (`/` gives a float, `//` an integer)");
