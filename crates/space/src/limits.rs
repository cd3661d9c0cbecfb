//! What a device can launch.

use serde::{Deserialize, Serialize};

/// A device's capacity. What is `None` or empty does not limit anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Bytes of local memory (LDS) that one work-group may use.
    pub local_memory: Option<u64>,
    /// Work-items in one work-group.
    pub work_group_size: Option<u64>,
    /// Work-items along each dimension of one work-group.
    pub work_item_sizes: Vec<u64>,
}

impl Limits {
    /// The most local memory that NVIDIA's OpenCL driver reports on top of what a kernel needs.
    pub const DRIVER_BYTES: u64 = 64;

    /// The stricter of each limit.
    pub fn intersect(&self, other: &Self) -> Self {
        let stricter = |left: Option<u64>, right: Option<u64>| left.into_iter().chain(right).min();
        let dimensions = self.work_item_sizes.len().max(other.work_item_sizes.len());
        let along =
            |limits: &Self, dimension: usize| limits.work_item_sizes.get(dimension).copied();
        Self {
            local_memory: stricter(self.local_memory, other.local_memory),
            work_group_size: stricter(self.work_group_size, other.work_group_size),
            work_item_sizes: (0..dimensions)
                .filter_map(|d| stricter(along(self, d), along(other, d)))
                .collect(),
        }
    }
}
