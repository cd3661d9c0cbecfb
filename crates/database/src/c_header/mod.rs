//! Writes a database's answers, with the code that chooses among them, as one C header.

use std::collections::HashMap;

use itertools::Itertools;

use crate::answers::{Answers, Choice, Node, PORTFOLIO, SOFTENING};
use crate::matching::{ALIASES, CLBLAST_NAME_BYTES, FOLDED_BYTES, POCL_PREFIX};
use crate::{Database, Error};

impl Database {
    /// A header for C99 and C++ whose `tunelab_lookup` answers as [`lookup`](Self::lookup) does.
    pub fn to_c_header(&self) -> Result<String, Error> {
        if self.is_empty() {
            return Err(Error::Unfit("there is nothing to export".to_owned()));
        }
        let mut data = Definitions::default();
        let tables = self.tables.iter().map(|(kernel, answered)| {
            let (answers, parameters) = (answered.answers(), &answered.table.parameters);
            let parameters = data.counted("char *const", parameters.iter().map(literal).collect());
            let nodes = answers
                .nodes
                .iter()
                .map(|node| data.node(node, answers))
                .collect();
            let (nodes, dimensions) = (
                data.counted("tunelab_node", nodes),
                answers.dimensions.unwrap_or(0),
            );
            let (name, precision) = (literal(&kernel.name), literal(&kernel.precision));
            format!("    {{{name}, {precision}, {parameters}, {nodes}, {dimensions}}},\n")
        });
        let tables: String = tables.collect();
        let aliases = ALIASES.map(|(alias, usual)| {
            format!("{{{}, {}}}", literal(alias), literal(usual.to_lowercase()))
        });
        Ok(format!(
            "/* Tuned configurations, written by `tunelab db export --format c`. Format version 1. */\n\
             #ifndef TUNELAB_DATABASE_H\n#define TUNELAB_DATABASE_H\n\n{types}\n\
             #define TUNELAB_FOLDED_BYTES {FOLDED_BYTES}\n\
             #define TUNELAB_CLBLAST_NAME_BYTES {CLBLAST_NAME_BYTES}\n\
             #define TUNELAB_POCL_PREFIX \"{POCL_PREFIX}\"\n\
             #define TUNELAB_PORTFOLIO {PORTFOLIO}\n\
             #define TUNELAB_SOFTENING {SOFTENING}\n\n\
             static const char *const tunelab_aliases[][2] = {{\n    {aliases}\n}};\n{data}\
             static const tunelab_table tunelab_tables[] = {{\n{tables}}};\n\n{lookup}\n#endif\n",
            types = include_str!("types.h"),
            aliases = aliases.join(",\n    "),
            data = data.text,
            lookup = include_str!("lookup.h"),
        ))
    }
}

/// A C string. Question marks are escaped since they can form trigraphs.
pub(crate) fn literal(text: impl AsRef<[u8]>) -> String {
    let escaped = text.as_ref().iter().map(|&byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.format(""))
}

/// Constant arrays, each defined once.
#[derive(Default)]
struct Definitions {
    text: String,
    names: HashMap<(&'static str, String), String>,
}

impl Definitions {
    /// A pointer to an array of these items.
    fn array(&mut self, element: &'static str, items: impl IntoIterator<Item = String>) -> String {
        let separator = if ["tunelab_node", "tunelab_anchor"].contains(&element) {
            ",\n    "
        } else {
            ", "
        };
        let (items, number) = (items.into_iter().join(separator), self.names.len());
        if items.is_empty() {
            return "NULL".to_owned();
        }
        let name = self
            .names
            .entry((element, items))
            .or_insert_with_key(|(_, items)| {
                self.text += &format!("static const {element} tunelab_{number}[] = {{{items}}};\n");
                format!("tunelab_{number}")
            });
        name.clone()
    }

    /// The same, followed by its length.
    fn counted(&mut self, element: &'static str, items: Vec<String>) -> String {
        let count = items.len();
        format!("{}, {count}", self.array(element, items))
    }

    fn choices<'a>(
        &mut self,
        choices: impl IntoIterator<Item = &'a Choice>,
        answers: &Answers,
    ) -> String {
        let entries = choices.into_iter().map(|choice| {
            let entry = &answers.entries[choice.entry];
            let numbers = entry
                .values
                .iter()
                .map(|value| match value.as_int().unwrap_or(0) {
                    i64::MIN => format!("{} - 1", i64::MIN + 1),
                    number => number.to_string(),
                });
            let values = self.array("long long", numbers);
            let texts = self.array(
                "char *const",
                entry.values.iter().map(|value| literal(value.to_string())),
            );
            let (known, needs) = (
                u8::from(entry.amounts.is_some()),
                entry.amounts.unwrap_or_default(),
            );
            let needs = needs.iter().map(unsigned).join(", ");
            self.array(
                "tunelab_entry",
                [format!("{{{values}, {texts}, {known}, {{{needs}}}}}")],
            )
        });
        let entries = entries.collect();
        self.counted("tunelab_entry *const", entries)
    }

    fn node(&mut self, node: &Node, answers: &Answers) -> String {
        let anchors = node.anchors.iter().map(|anchor| {
            let size = self.array("unsigned long long", anchor.size.iter().map(unsigned));
            let speeds = self.array(
                "unsigned short",
                anchor.portfolio.iter().map(|(_, speed)| speed.to_string()),
            );
            format!(
                "{{{size}, {speeds}, {}}}",
                self.choices(&anchor.ranking, answers)
            )
        });
        let anchors = anchors.collect();
        let members = node
            .anchors
            .iter()
            .take(1)
            .flat_map(|anchor| &anchor.portfolio)
            .map(|(choice, _)| choice);
        format!(
            "{{TUNELAB_{}, {{{}}}, {{{}}}, {}, {}, {}}}",
            node.scope.layer.to_string().to_uppercase(),
            node.scope.device.fields().map(literal).join(", "),
            node.folded.iter().map(literal).join(", "),
            self.choices(&node.ranking, answers),
            self.choices(members, answers),
            self.counted("tunelab_anchor", anchors),
        )
    }
}

fn unsigned(number: &u64) -> String {
    format!("{number}u")
}
