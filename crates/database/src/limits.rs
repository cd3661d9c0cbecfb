//! What a configuration needs of a device, and what a device has.

use serde::{Deserialize, Serialize};

/// What a device can launch. What is `None` or empty does not limit anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of local memory that one work-group may use.
    pub local_memory: Option<u64>,
    /// Work-items in one work-group.
    pub work_group_size: Option<u64>,
    /// Work-items along each of the three dimensions of one work-group.
    pub work_item_sizes: Vec<u64>,
}

/// What launching a configuration takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Needs {
    /// Bytes of local memory.
    pub local_memory: u64,
    /// The shape of the work-group in each of its launches.
    pub work_groups: Vec<Vec<u64>>,
}

/// Local memory, work-items in all, and work-items along each dimension.
pub(crate) type Amounts = [u64; 5];

impl Needs {
    pub(crate) fn amounts(&self) -> Amounts {
        let along =
            |dimension: usize| self.largest(|shape| shape.get(dimension).copied().unwrap_or(1));
        let items = self.largest(|shape| shape.iter().copied().fold(1, u64::saturating_mul));
        [self.local_memory, items, along(0), along(1), along(2)]
    }

    /// The most that any of the launches has of something.
    fn largest(&self, amount: impl Fn(&[u64]) -> u64) -> u64 {
        let amounts = self.work_groups.iter().map(|shape| amount(shape));
        amounts.max().unwrap_or(1)
    }
}

impl Limits {
    /// `None` if nothing is limited.
    pub(crate) fn amounts(&self) -> Option<Amounts> {
        let along = |dimension: usize| self.work_item_sizes.get(dimension).copied();
        let stated = [
            self.local_memory,
            self.work_group_size,
            along(0),
            along(1),
            along(2),
        ];
        if stated.iter().all(Option::is_none) {
            return None;
        }
        Some(stated.map(|limit| limit.unwrap_or(u64::MAX)))
    }
}

#[cfg(feature = "import")]
impl From<tunelab_space::Limits> for Limits {
    fn from(limits: tunelab_space::Limits) -> Self {
        let tunelab_space::Limits {
            local_memory,
            work_group_size,
            work_item_sizes,
            ..
        } = limits;
        Self {
            local_memory,
            work_group_size,
            work_item_sizes,
        }
    }
}

pub(crate) fn is_within(needed: &Amounts, available: &Amounts) -> bool {
    needed
        .iter()
        .zip(available)
        .all(|(needed, available)| needed <= available)
}
