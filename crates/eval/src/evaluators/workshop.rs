//! What the evaluators of one problem's sizes share.

use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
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
    pub(super) folders: Arc<Builds<VariantFolder>>,
    /// The command at the problem's own size, whose evaluator is made first.
    pub(super) own_command: Arc<OnceLock<CommandTemplate>>,
}
