//! What the evaluators of one problem's sizes share.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use tunelab_device::Fault;
use tunelab_problems::CommandTemplate;

use super::builds::Builds;
use super::compiler::Build;
use super::variant_folder::VariantFolder;
use crate::warnings::Warnings;

#[derive(Clone, Default)]
pub(crate) struct Workshop {
    pub(crate) warnings: Warnings,
    /// Where variants run on the host, compilers hold this for reading and a measurement for writing.
    pub(super) cores: Arc<RwLock<()>>,
    pub(super) binaries: Arc<Builds<Build>>,
    /// By the same keys, so that a variant is not compiled again for each size.
    pub(super) failed_builds: Arc<Mutex<HashMap<String, Fault>>>,
    pub(super) folders: Arc<Builds<VariantFolder>>,
    /// The command at the problem's own size, whose evaluator is made first.
    pub(super) own_command: Arc<OnceLock<CommandTemplate>>,
}
