//! The languages that kernels are written in, and all that a problem needs to know of each.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use tunelab_device::Api;

/// It has no `PartialEq`, so that the compiler shows every place that a new one concerns.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    #[default]
    #[serde(alias = "OpenCL")]
    OpenCl,
    #[serde(alias = "CUDA")]
    Cuda,
}

pub(crate) struct Traits {
    pub(crate) name: &'static str,
    /// That of its files.
    pub(crate) ending: &'static str,
    /// The API that runs it.
    pub(crate) api: Api,
    /// Whether a launch needs the size of its work-groups, which the driver otherwise chooses.
    pub(crate) needs_block: bool,
    /// Whether a launch, and not an argument, gives the bytes of dynamic shared memory.
    pub(crate) has_shared_memory: bool,
    pub(crate) has_pointers_in_structs: bool,
    /// Whether a vector of three takes the room of four.
    pub(crate) pads_three_lanes: bool,
    /// In bytes, of a struct's field.
    pub(crate) most_alignment: usize,
    /// Whether its compiler tells a variant's registers, spills and shared memory.
    pub(crate) reports_resources: bool,
}

impl Dialect {
    const ALL: [Self; 2] = [Self::OpenCl, Self::Cuda];

    pub(crate) fn traits(self) -> Traits {
        match self {
            Self::OpenCl => Traits {
                name: "OpenCL",
                ending: "cl",
                api: Api::OpenCl,
                needs_block: false,
                has_shared_memory: false,
                has_pointers_in_structs: false,
                pads_three_lanes: true,
                most_alignment: usize::MAX,
                reports_resources: false,
            },
            Self::Cuda => Traits {
                name: "CUDA",
                ending: "cu",
                api: Api::Cuda,
                needs_block: true,
                has_shared_memory: true,
                has_pointers_in_structs: true,
                pads_three_lanes: false,
                most_alignment: 16,
                reports_resources: true,
            },
        }
    }

    /// The one that a file's ending tells. Sources of any dialect can end as the default's do.
    pub(crate) fn of_file(file: &Path) -> Option<Self> {
        let ending = file.extension()?;
        let mut telling = Self::ALL.into_iter().skip(1);
        telling.find(|dialect| ending == dialect.traits().ending)
    }
}
