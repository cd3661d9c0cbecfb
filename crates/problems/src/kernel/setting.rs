//! What a kernel's arguments and programs are made from.

use tunelab_space::{Assignment, Space};

use super::generator::Generators;
use crate::dialect::Dialect;
use crate::keys::ProgramSpec;

pub(super) struct Setting<'a> {
    /// A reference takes from the kernel the sources, folders and options that it does not name itself.
    pub(super) kernel: &'a ProgramSpec,
    pub(super) reference: &'a ProgramSpec,
    pub(super) dialect: Dialect,
    pub(super) space: &'a Space,
    /// The constants, with some configuration.
    pub(super) scope: &'a Assignment,
    /// The texts among the constants and the parameters' values, which can name headers.
    pub(super) texts: &'a [String],
    pub(super) generators: &'a Generators,
}
