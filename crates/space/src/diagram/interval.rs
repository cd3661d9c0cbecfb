//! Bounds on integer expressions, which decide constraints before all their values are known.

use crate::expression::operators::{Binary, Comparison, Unary};

/// A promise that an expression never fails and gives an integer from `low` to `high`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Interval {
    pub(super) low: i64,
    pub(super) high: i64,
}

impl Interval {
    pub(super) const TRUTH: Self = Self { low: 0, high: 1 };

    pub(super) fn point(value: i64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub(super) fn truth(self) -> Option<bool> {
        match (self.low, self.high) {
            (0, 0) => Some(false),
            (..=0, 0..) => None,
            _ => Some(true),
        }
    }

    fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::TRUTH, |truth| Self::point(truth.into()))
    }

    /// The bounds of the values that are not zero.
    pub(super) fn when_true(self) -> Self {
        Self {
            low: self.low + i64::from(self.low == 0),
            high: self.high - i64::from(self.high == 0),
        }
    }

    pub(super) fn unary(self, operator: Unary) -> Option<Self> {
        let negated = || Self::point(0).binary(Binary::Subtract, self);
        match operator {
            Unary::Plus => Some(self),
            Unary::Minus => negated(),
            Unary::Invert => Some(Self {
                low: !self.high,
                high: !self.low,
            }),
            Unary::Not => Some(Self::of_truth(self.truth().map(|truth| !truth))),
            Unary::Absolute => negated()?
                .binary(Binary::Maximum, self)?
                .binary(Binary::Maximum, Self::point(0)),
        }
    }

    pub(super) fn binary(self, operator: Binary, right: Self) -> Option<Self> {
        let extremes_at_corners = match operator {
            Binary::Add
            | Binary::Subtract
            | Binary::Multiply
            | Binary::Minimum
            | Binary::Maximum => true,
            Binary::ShiftLeft | Binary::ShiftRight => true,
            Binary::FloorDivide => right.truth() == Some(true),
            Binary::Power => self.low >= 1,
            Binary::Modulo => {
                return (right.low > 0).then(|| Self {
                    low: 0,
                    high: right.high - 1,
                });
            }
            Binary::Divide | Binary::BitAnd | Binary::BitOr | Binary::BitXor => false,
        };
        if !extremes_at_corners {
            return None;
        }
        let at = |left, right| {
            operator
                .on_integers(left, right)
                .ok()?
                .as_int()
                .map(Self::point)
        };
        let along = |left| Some(at(left, right.low)?.hull(at(left, right.high)?));
        Some(along(self.low)?.hull(along(self.high)?))
    }

    pub(super) fn compare(self, comparison: Comparison, right: Self) -> Self {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let least = self.low.cmp(&right.high);
        let most = self.high.cmp(&right.low);
        let truth = comparison.holds(least);
        let is_decided = [Less, Equal, Greater]
            .into_iter()
            .filter(|order| (least..=most).contains(order))
            .all(|order| comparison.holds(order) == truth);
        if is_decided {
            Self::point(truth.into())
        } else {
            Self::TRUTH
        }
    }
}
