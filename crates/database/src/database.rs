//! The database, and the changes that it takes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::Error;
use crate::answers::Answers;
use crate::device::{Layer, Scope};
use crate::section::Setting;
use crate::table::{KernelKey, KernelTable};

/// Measurements by kernel, precision, device and size, and the answers that follow from them.
///
/// It parses from the text of a database file and displays as that text.
#[derive(Clone, Debug, Default)]
pub struct Database {
    pub(crate) tables: BTreeMap<KernelKey, Answered>,
}

/// A table with its answers, which are worked out when they are first asked for.
#[derive(Clone, Debug)]
pub(crate) struct Answered {
    pub(crate) table: KernelTable,
    answers: OnceLock<Answers>,
}

impl Answered {
    pub(crate) fn answers(&self) -> &Answers {
        self.answers.get_or_init(|| Answers::new(&self.table))
    }

    fn edit(&mut self) -> &mut KernelTable {
        self.answers.take();
        &mut self.table
    }
}

impl From<KernelTable> for Answered {
    fn from(table: KernelTable) -> Self {
        Self {
            table,
            answers: OnceLock::new(),
        }
    }
}

impl PartialEq for Database {
    fn eq(&self, other: &Self) -> bool {
        self.tables().eq(other.tables())
    }
}

/// What to do with results from a kernel whose source or parameters differ from those held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnRevision {
    /// Fail.
    #[default]
    Refuse,
    /// Drop what is held for the kernel in that precision.
    Replace,
    /// Take the two sources as one kernel. The parameters must still be the same.
    Mix,
}

impl OnRevision {
    /// Inputs that come together have no order in which one could replace another.
    pub(crate) fn among_inputs(self) -> Self {
        if self == Self::Replace {
            Self::Refuse
        } else {
            self
        }
    }
}

/// Part of a database. What is `None` selects everything, and texts must be exact.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The kernel's name.
    pub kernel: Option<String>,
    /// The precision.
    pub precision: Option<String>,
    /// The device's name.
    pub name: Option<String>,
    /// The problem size.
    pub size: Option<Vec<u64>>,
}

impl Selection {
    fn has_kernel(&self, kernel: &KernelKey) -> bool {
        selects(&self.kernel, &kernel.name) && selects(&self.precision, &kernel.precision)
    }

    fn has_setting(&self, setting: &Setting) -> bool {
        selects(&self.name, &setting.device.name) && selects(&self.size, &setting.size)
    }

    /// An imported row has no size, and a name only if it is for one device.
    fn has_imported(&self, scope: &Scope) -> bool {
        if self.size.is_some() {
            return false;
        }
        match &self.name {
            Some(name) => scope.layer == Layer::Device && *name == scope.device.name,
            None => true,
        }
    }

    /// Moves the selected results into a table of their own.
    fn take_from(&self, table: &mut KernelTable) -> KernelTable {
        let sections = table
            .sections
            .extract_if(.., |setting, _| self.has_setting(setting));
        let imported = table
            .imported
            .extract_if(.., |scope, _| self.has_imported(scope));
        let mut part = KernelTable {
            sections: sections.collect(),
            imported: imported.collect(),
            parameters: table.parameters.clone(),
            origin: table.origin.clone(),
            needs: table.needs.clone(),
            conditions: table.conditions.clone(),
        };
        table.forget_unused_needs();
        part.forget_unused_needs();
        part
    }
}

impl Database {
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&KernelKey, &KernelTable)> {
        self.tables
            .iter()
            .map(|(kernel, answered)| (kernel, &answered.table))
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// Both databases in one. Merging the same results again changes nothing.
    pub fn merge(mut self, other: Self, on_revision: OnRevision) -> Result<Self, Error> {
        for (kernel, Answered { table, .. }) in other.tables {
            self.add_table(kernel, table, on_revision)?;
        }
        Ok(self)
    }

    pub(crate) fn add_table(
        &mut self,
        kernel: KernelKey,
        new: KernelTable,
        on_revision: OnRevision,
    ) -> Result<(), Error> {
        let Some(held) = self.tables.get_mut(&kernel) else {
            self.tables.insert(kernel, new.into());
            return Ok(());
        };
        let old = held.edit();
        let Some(change) = change_of_revision(old, &new, on_revision) else {
            return old
                .join(new)
                .map_err(|cause| Error::Unfit(format!("{kernel}: {cause}")));
        };
        if on_revision != OnRevision::Replace {
            return Err(Error::Revision(kernel.to_string(), change));
        }
        *old = new;
        Ok(())
    }

    /// Takes out what is selected, and returns it.
    pub fn remove(&mut self, selection: &Selection) -> Self {
        let mut removed = Self::default();
        for (kernel, answered) in &mut self.tables {
            if selection.has_kernel(kernel) {
                let part = selection.take_from(answered.edit());
                removed.tables.insert(kernel.clone(), part.into());
            }
        }
        self.drop_empty_tables();
        removed.drop_empty_tables();
        removed
    }

    fn drop_empty_tables(&mut self) {
        self.tables.retain(|_, answered| !answered.table.is_empty());
    }

    /// For people: each kernel, and under it the devices and sizes that it has results for.
    pub fn contents(&self) -> String {
        let mut lines = Vec::new();
        for (kernel, table) in self.tables() {
            lines.push(kernel.to_string());
            lines.extend(measured_devices(table));
            for scope in table.imported.keys() {
                lines.push(format!("  {scope}: imported"));
            }
        }
        if lines.is_empty() {
            "nothing".to_owned()
        } else {
            lines.join("\n")
        }
    }
}

fn selects<T: PartialEq>(wanted: &Option<T>, value: &T) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted == value)
}

/// Why two tables are of different revisions of their kernel, if they are.
fn change_of_revision(
    old: &KernelTable,
    new: &KernelTable,
    on_revision: OnRevision,
) -> Option<String> {
    if old.parameters != new.parameters {
        return Some(format!(
            "its parameters were {} and are {}",
            old.parameters.join(", "),
            new.parameters.join(", ")
        ));
    }
    let have_sources = !old.origin.sources.is_empty() && !new.origin.sources.is_empty();
    if have_sources && old.origin.backend != new.origin.backend {
        let backend = old.origin.backend.as_str().max(&new.origin.backend);
        return Some(format!(
            "only one of the two is for {backend}, so give it another name"
        ));
    }
    let old = &old.origin.sources;
    let new = &new.origin.sources;
    let is_rewritten = have_sources && old.is_disjoint(new);
    if is_rewritten && on_revision != OnRevision::Mix {
        return Some(format!(
            "the hash of its source was {} and is {}",
            old.iter().join(" or "),
            new.iter().join(" or ")
        ));
    }
    None
}

/// A line for each device, with the number of its measurements and their sizes.
fn measured_devices(table: &KernelTable) -> Vec<String> {
    let mut lines = Vec::new();
    let by_device = table
        .sections
        .iter()
        .chunk_by(|(setting, _)| &setting.device);
    for (device, sections) in &by_device {
        let mut rows = 0;
        let mut sizes = Vec::new();
        for (setting, section) in sections {
            rows += section.rows.len();
            if !setting.size.is_empty() {
                sizes.push(setting.size.iter().join("x"));
            }
        }
        let at = if sizes.is_empty() { "" } else { " at " };
        lines.push(format!(
            "  {device}: {rows} measured{at}{}",
            sizes.join(", ")
        ));
    }
    lines
}
