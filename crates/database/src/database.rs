//! The database, and the changes that it takes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::answers::Answers;
use crate::device::Layer;
use crate::table::{Kernel, Table};
use crate::{Device, Error};

/// Measurements by kernel, precision, device and size, and the answers that follow from them.
///
/// It parses from the text of a database file and displays as that text.
#[derive(Clone, Debug, Default)]
pub struct Database {
    pub(crate) tables: BTreeMap<Kernel, Answered>,
}

/// A table with its answers, which are worked out when they are first asked for.
#[derive(Clone, Debug)]
pub(crate) struct Answered {
    pub(crate) table: Table,
    answers: OnceLock<Answers>,
}

impl Answered {
    pub(crate) fn answers(&self) -> &Answers {
        self.answers.get_or_init(|| Answers::new(&self.table))
    }

    fn edit(&mut self) -> &mut Table {
        self.answers.take();
        &mut self.table
    }
}

impl From<Table> for Answered {
    fn from(table: Table) -> Self {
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
    fn has_kernel(&self, kernel: &Kernel) -> bool {
        self.kernel.iter().all(|name| *name == kernel.name)
            && self
                .precision
                .iter()
                .all(|precision| *precision == kernel.precision)
    }

    fn has_device(&self, device: &Device) -> bool {
        self.name.iter().all(|name| *name == device.name)
    }
}

impl Database {
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&Kernel, &Table)> {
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
        kernel: Kernel,
        new: Table,
        on_revision: OnRevision,
    ) -> Result<(), Error> {
        let title = kernel.to_string();
        let old = match self.tables.entry(kernel) {
            Entry::Occupied(entry) => entry.into_mut().edit(),
            Entry::Vacant(entry) => {
                entry.insert(new.into());
                return Ok(());
            }
        };
        let sources = [&old.origin.sources, &new.origin.sources];
        let is_rewritten =
            sources.iter().all(|known| !known.is_empty()) && sources[0].is_disjoint(sources[1]);
        let change = if old.parameters != new.parameters {
            format!(
                "its parameters were {} and are {}",
                old.parameters.join(", "),
                new.parameters.join(", ")
            )
        } else if is_rewritten && on_revision != OnRevision::Mix {
            let [old, new] = sources.map(|hashes| hashes.iter().join(" or "));
            format!("the hash of its source was {old} and is {new}")
        } else {
            return old
                .join(new)
                .map_err(|cause| Error::Unfit(format!("{title}: {cause}")));
        };
        if on_revision != OnRevision::Replace {
            return Err(Error::Revision(title, change));
        }
        *old = new;
        Ok(())
    }

    /// Takes out what is selected, and returns it.
    pub fn remove(&mut self, selection: &Selection) -> Self {
        let mut removed = Self::default();
        for (kernel, answered) in self
            .tables
            .iter_mut()
            .filter(|(kernel, _)| selection.has_kernel(kernel))
        {
            let table = answered.edit();
            let sections = table.sections.extract_if(.., |setting, _| {
                selection.has_device(&setting.device)
                    && selection.size.iter().all(|size| *size == setting.size)
            });
            let imported = table.imported.extract_if(.., |scope, _| {
                let is_named = scope.layer == Layer::Device && selection.has_device(&scope.device);
                selection.size.is_none() && (selection.name.is_none() || is_named)
            });
            let mut part = Table {
                sections: sections.collect(),
                imported: imported.collect(),
                parameters: table.parameters.clone(),
                origin: table.origin.clone(),
                needs: table.needs.clone(),
            };
            table.forget_unused_needs();
            part.forget_unused_needs();
            removed.tables.insert(kernel.clone(), part.into());
        }
        for database in [&mut *self, &mut removed] {
            database.tables.retain(|_, Answered { table, .. }| {
                table.sections.len() + table.imported.len() > 0
            });
        }
        removed
    }

    /// For people: each kernel, and under it the devices and sizes that it has results for.
    pub fn contents(&self) -> String {
        let mut lines = Vec::new();
        for (kernel, table) in self.tables() {
            lines.push(kernel.to_string());
            for (device, sections) in &table
                .sections
                .iter()
                .chunk_by(|(setting, _)| &setting.device)
            {
                let (sizes, rows): (Vec<_>, Vec<_>) = sections
                    .map(|(setting, section)| (setting.size.iter().join("x"), section.rows.len()))
                    .unzip();
                let sizes = sizes.iter().filter(|size| !size.is_empty()).join(", ");
                let at = if sizes.is_empty() { "" } else { " at " };
                lines.push(format!(
                    "  {device}: {} measured{at}{sizes}",
                    rows.iter().sum::<usize>()
                ));
            }
            lines.extend(
                table
                    .imported
                    .keys()
                    .map(|scope| format!("  {scope}: imported")),
            );
        }
        if lines.is_empty() {
            "nothing".to_owned()
        } else {
            lines.join("\n")
        }
    }
}
