//! What differs between two databases.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};

use crate::Database;
use crate::database::Answered;
use crate::table::Table;
use crate::value::describe;

impl Database {
    /// For people: a line for each difference from `self` to `new`, first in results and then in answers.
    ///
    /// A line starts with `+` for what is added, `-` for what is removed and `~` for what has changed.
    pub fn diff(&self, new: &Self) -> Vec<String> {
        let empty = Answered::from(Table::default());
        let mut lines = Vec::new();
        for (kernel, tables) in pair(&self.tables, &new.tables) {
            let (mark, is_in_both) = (mark(&tables), tables.is_both());
            let (old, new) = tables.or(&empty, &empty);
            if !is_in_both || old.table != new.table {
                lines.push(format!("{mark} {kernel}"));
                let revision = if is_in_both {
                    revision(&old.table, &new.table)
                } else {
                    Vec::new()
                };
                let changes = [revision, results(&old.table, &new.table), answers(old, new)];
                lines.extend(changes.iter().flatten().map(|change| format!("  {change}")));
            }
        }
        lines
    }
}

fn pair<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, EitherOrBoth<&'a V>)> {
    let pairs = old.iter().merge_join_by(new, |a, b| a.0.cmp(b.0));
    pairs.map(|pair| {
        (
            pair.clone().reduce(|a, _| a).0,
            pair.map_any(|a| a.1, |b| b.1),
        )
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

fn revision(old: &Table, new: &Table) -> Vec<String> {
    let [old, new] = [old, new].map(|table| {
        let known = format!("{} configurations", table.needs.len());
        [
            table.parameters.join(", "),
            table.origin.sources.iter().join(", "),
            known,
        ]
    });
    let facts = ["parameters", "source", "needs known for"]
        .into_iter()
        .zip(old.iter().zip(&new));
    facts
        .filter(|(_, (old, new))| old != new)
        .map(|(fact, (old, new))| format!("~ {fact}: {old} -> {new}"))
        .collect()
}

fn results(old: &Table, new: &Table) -> Vec<String> {
    let none = BTreeMap::new();
    let measured = pair(&old.sections, &new.sections)
        .filter(|(_, pair)| differs(pair))
        .map(|(setting, sections)| {
            let (old, new) = sections
                .clone()
                .map_any(|old| &old.rows, |new| &new.rows)
                .or(&none, &none);
            let counts = pair(old, new)
                .filter(|(_, rows)| differs(rows))
                .counts_by(|(_, rows)| mark(&rows));
            let words = [('+', "added"), ('~', "changed"), ('-', "removed")];
            let counts = words
                .iter()
                .filter_map(|(mark, word)| Some(format!("{} {word}", counts.get(mark)?)))
                .join(", ");
            format!(
                "{} results of {setting}: {}",
                mark(&sections),
                if counts.is_empty() {
                    "same rows"
                } else {
                    &counts
                }
            )
        });
    let imported = pair(&old.imported, &new.imported).filter(|(_, rows)| differs(rows));
    let imported = imported
        .map(|(_, rows)| mark(&rows))
        .sorted()
        .dedup_with_count();
    measured
        .chain(imported.map(|(count, mark)| format!("{mark} imported rows: {count}")))
        .collect()
}

/// The answers that were given and are now other ones. New and lost answers follow from the results.
fn answers(old: &Answered, new: &Answered) -> Vec<String> {
    if [old, new]
        .iter()
        .any(|answered| answered.table.parameters.is_empty())
    {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|answered| {
        let answers = answered.answers();
        let rankings = answers.nodes.iter().flat_map(|node| {
            let sized = node.anchors.iter().filter(|_| node.anchors.len() > 1);
            let sized = sized.map(|anchor| {
                (
                    format!(" at {}", anchor.size.iter().join("x")),
                    &anchor.ranking,
                )
            });
            sized
                .chain([(String::new(), &node.ranking)])
                .map(|(at, ranking)| (format!("{}{at}", node.scope), ranking))
        });
        let best = rankings.filter_map(|(title, ranking)| {
            Some((
                title,
                describe(
                    &answered.table.parameters,
                    &answers.entries[ranking.first()?.entry].values,
                ),
            ))
        });
        best.collect::<BTreeMap<_, _>>()
    });
    let changed = pair(&old, &new)
        .filter_map(|(title, pair)| Some((title, pair.both().filter(|(a, b)| a != b)?)));
    changed
        .map(|(title, (old, new))| format!("~ answer for {title}: {old} -> {new}"))
        .collect()
}
