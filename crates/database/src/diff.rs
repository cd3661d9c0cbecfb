//! What differs between two databases.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};

use crate::Database;
use crate::answers::Choice;
use crate::database::Answered;
use crate::section::Section;
use crate::table::KernelTable;
use crate::value::describe;

impl Database {
    /// For people: a line for each difference from `self` to `new`, first in results and then in answers.
    ///
    /// A line starts with `+` for what is added, `-` for what is removed and `~` for what has changed.
    pub fn diff(&self, new: &Self) -> Vec<String> {
        let empty = Answered::from(KernelTable::default());
        let mut lines = Vec::new();
        for (kernel, tables) in pair(&self.tables, &new.tables) {
            let mut changes = Vec::new();
            if let EitherOrBoth::Both(old, new) = tables {
                if old.table == new.table {
                    continue;
                }
                changes.extend(revision(&old.table, &new.table));
            }
            lines.push(format!("{} {kernel}", mark(&tables)));
            let (old, new) = tables.or(&empty, &empty);
            changes.extend(results(&old.table, &new.table));
            changes.extend(answers(old, new));
            lines.extend(changes.iter().map(|change| format!("  {change}")));
        }
        lines
    }
}

/// Each key of either map, with what the old and the new one hold for it.
fn pair<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, EitherOrBoth<&'a V>)> {
    let pairs = old
        .iter()
        .merge_join_by(new, |(old_key, _), (new_key, _)| old_key.cmp(new_key));
    pairs.map(|pair| match pair {
        EitherOrBoth::Left((key, old)) => (key, EitherOrBoth::Left(old)),
        EitherOrBoth::Right((key, new)) => (key, EitherOrBoth::Right(new)),
        EitherOrBoth::Both((key, old), (_, new)) => (key, EitherOrBoth::Both(old, new)),
    })
}

fn mark<T>(pair: &EitherOrBoth<T>) -> char {
    match pair {
        EitherOrBoth::Left(_) => '-',
        EitherOrBoth::Right(_) => '+',
        EitherOrBoth::Both(..) => '~',
    }
}

fn differs<T: PartialEq>(pair: &EitherOrBoth<T>) -> bool {
    pair.as_ref().both().is_none_or(|(old, new)| old != new)
}

fn revision(old: &KernelTable, new: &KernelTable) -> Vec<String> {
    let mut changes = Vec::new();
    let mut compare = |fact: &str, read: fn(&KernelTable) -> String| {
        let old = read(old);
        let new = read(new);
        if old != new {
            changes.push(format!("~ {fact}: {old} -> {new}"));
        }
    };
    compare("parameters", |table| table.parameters.join(", "));
    compare("source", |table| table.origin.sources.iter().join(", "));
    compare("needs known for", |table| {
        format!("{} configurations", table.needs.len())
    });
    changes
}

fn results(old: &KernelTable, new: &KernelTable) -> Vec<String> {
    let empty = Section::default();
    let mut changes = Vec::new();
    for (setting, sections) in pair(&old.sections, &new.sections) {
        if differs(&sections) {
            let mark = mark(&sections);
            let (old, new) = sections.or(&empty, &empty);
            changes.push(format!("{mark} results of {setting}: {}", rows(old, new)));
        }
    }
    for (mark, count) in count_marks(&old.imported, &new.imported) {
        changes.push(format!("{mark} imported rows: {count}"));
    }
    changes
}

/// How many keys differ in each way.
fn count_marks<K: Ord, V: PartialEq>(
    old: &BTreeMap<K, V>,
    new: &BTreeMap<K, V>,
) -> BTreeMap<char, usize> {
    let mut counts = BTreeMap::new();
    for (_, values) in pair(old, new) {
        if differs(&values) {
            *counts.entry(mark(&values)).or_default() += 1;
        }
    }
    counts
}

/// `2 added, 1 removed`.
fn rows(old: &Section, new: &Section) -> String {
    let counts = count_marks(&old.rows, &new.rows);
    if counts.is_empty() {
        return "same rows".to_owned();
    }
    let mut parts = Vec::new();
    for (mark, word) in [('+', "added"), ('~', "changed"), ('-', "removed")] {
        if let Some(count) = counts.get(&mark) {
            parts.push(format!("{count} {word}"));
        }
    }
    parts.join(", ")
}

/// The answers that were given and are now other ones. New and lost answers follow from the results.
fn answers(old: &Answered, new: &Answered) -> Vec<String> {
    if old.table.parameters.is_empty() || new.table.parameters.is_empty() {
        return Vec::new();
    }
    let new_answers = best_answers(new);
    let mut changes = Vec::new();
    for (title, old) in best_answers(old) {
        if let Some(new) = new_answers.get(&title)
            && *new != old
        {
            changes.push(format!("~ answer for {title}: {old} -> {new}"));
        }
    }
    changes
}

/// The answer for each scope, and for each of its sizes if it has several, under a title for people.
fn best_answers(answered: &Answered) -> BTreeMap<String, String> {
    let answers = answered.answers();
    let mut best = BTreeMap::new();
    let mut note = |title: String, ranking: &[Choice]| {
        if let Some(first) = ranking.first() {
            let values = &answers.entries[first.entry].values;
            best.insert(title, describe(&answered.table.parameters, values));
        }
    };
    for (node, known) in answers.nodes() {
        if known.by_size.anchors.len() > 1 {
            for anchor in &known.by_size.anchors {
                let size = anchor.size.iter().join("x");
                note(format!("{} at {size}", node.scope), &anchor.ranking);
            }
        }
        note(node.scope.to_string(), &known.ranking);
    }
    best
}
