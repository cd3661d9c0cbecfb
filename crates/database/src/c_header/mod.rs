//! Writes a database's answers, with the code that chooses among them, as one C header.

use std::collections::HashMap;

use itertools::Itertools;

use crate::answers::{Anchor, Answers, Choice, MOST_PREDICTED, Node, ScopeAnswers, TableEntry};
use crate::condition::{MAX_DEPTH, Step};
use crate::database::Answered;
use crate::matching::{ALIASES, CLBLAST_NAME_BYTES, FOLDED_BYTES, POCL_PREFIX};
use crate::table::KernelKey;
use crate::{Database, Error, Value};

impl Database {
    /// A header for C99 and C++ whose `tunelab_lookup` answers as [`lookup`](Self::lookup) does.
    pub fn to_c_header(&self) -> Result<String, Error> {
        if self.is_empty() {
            return Err(Error::Unfit("there is nothing to export".to_owned()));
        }
        let mut data = Definitions::default();
        let mut tables = String::new();
        for (kernel, answered) in &self.tables {
            tables += &data.table(kernel, answered);
        }
        let aliases = ALIASES.map(|(alias, usual)| {
            format!("{{{}, {}}}", literal(alias), literal(usual.to_lowercase()))
        });
        Ok(format!(
            "/* Tuned configurations, written by `tunelab db export --format c`. Format version 1. */\n\
             #ifndef TUNELAB_DATABASE_H\n#define TUNELAB_DATABASE_H\n\n{types}\n\
             #define TUNELAB_FOLDED_BYTES {FOLDED_BYTES}\n\
             #define TUNELAB_CLBLAST_NAME_BYTES {CLBLAST_NAME_BYTES}\n\
             #define TUNELAB_POCL_PREFIX \"{POCL_PREFIX}\"\n\
             #define TUNELAB_MOST_PREDICTED {MOST_PREDICTED}\n\
             #define TUNELAB_DEPTH {MAX_DEPTH}\n\n\
             static const char *const tunelab_aliases[][2] = {{\n    {aliases}\n}};\n{data}\
             static const tunelab_table tunelab_tables[] = {{\n{tables}}};\n\n{condition}\n{lookup}\n#endif\n",
            types = include_str!("types.h"),
            aliases = aliases.join(",\n    "),
            data = data.text,
            condition = include_str!("condition.h"),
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
        let items = items.into_iter().join(separator);
        let number = self.names.len();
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
        let entries = choices
            .into_iter()
            .map(|choice| self.entry(&answers.entries[choice.entry]))
            .collect();
        self.counted("tunelab_entry *const", entries)
    }

    fn entry(&mut self, entry: &TableEntry) -> String {
        let values = self.array("long long", entry.values.iter().map(signed));
        let texts = entry.values.iter().map(|value| literal(value.to_string()));
        let texts = self.array("char *const", texts);
        let has_needs = u8::from(entry.amounts.is_some());
        let amounts = entry.amounts.unwrap_or_default();
        let needs = amounts.iter().map(unsigned).join(", ");
        let mut steps = Vec::new();
        for condition in &entry.conditions {
            steps.extend(condition.steps().iter().map(step));
            steps.push("{';', 1, 0}".to_owned());
        }
        let steps = self.counted("tunelab_step", steps);
        let fields = format!("{{{values}, {texts}, {has_needs}, {{{needs}}}, {steps}}}");
        self.array("tunelab_entry", [fields])
    }

    fn anchor(&mut self, anchor: &Anchor, answers: &Answers) -> String {
        let size = self.array("unsigned long long", anchor.size.iter().map(unsigned));
        let ranking = self.choices(&anchor.ranking, answers);
        format!("{{{size}, {ranking}}}")
    }

    fn node(&mut self, node: &Node, known: &ScopeAnswers, answers: &Answers) -> String {
        let layer = node.scope.layer.to_string().to_uppercase();
        let fields = node.scope.device.fields().map(literal).join(", ");
        let folded = node.folded.iter().map(literal).join(", ");
        let by_size = &known.by_size;
        let anchors = by_size
            .anchors
            .iter()
            .map(|anchor| self.anchor(anchor, answers))
            .collect();
        let ranking = self.choices(&known.ranking, answers);
        let knots = self.counted(
            "size_t",
            by_size.knots.iter().map(usize::to_string).collect(),
        );
        let mut contenders = Vec::new();
        for contender in &by_size.contenders {
            let entry = self.entry(&answers.entries[contender.entry]);
            let slopes = self.array("long", contender.curve.slopes.iter().map(i64::to_string));
            contenders.push(format!("{{{entry}, {}LL, {slopes}}}", contender.curve.base));
        }
        let contenders = self.counted("tunelab_contender", contenders);
        let anchors = self.counted("tunelab_anchor", anchors);
        format!(
            "{{TUNELAB_{layer}, {{{fields}}}, {{{folded}}}, {ranking}, {anchors}, {knots}, {contenders}}}"
        )
    }

    /// A line of `tunelab_tables`.
    fn table(&mut self, kernel: &KernelKey, answered: &Answered) -> String {
        let answers = answered.answers();
        let name = literal(&kernel.name);
        let precision = literal(&kernel.precision);
        let parameters = answered.table.parameters.iter().map(literal).collect();
        let parameters = self.counted("char *const", parameters);
        let nodes = answers
            .nodes()
            .map(|(node, known)| self.node(node, known, answers))
            .collect();
        let nodes = self.counted("tunelab_node", nodes);
        let dimensions = answers.dimensions.unwrap_or(0);
        format!("    {{{name}, {precision}, {parameters}, {nodes}, {dimensions}}},\n")
    }
}

fn step(step: &Step) -> String {
    match *step {
        Step::Number(number) => format!("{{'n', 0, {:?}}}", *number),
        Step::Extent(dimension) => format!("{{'s', 0, {dimension}}}"),
        Step::Apply(operation) => {
            format!("{{'{}', {}, 0}}", operation.letter(), operation.operands())
        }
    }
}

fn unsigned(number: &u64) -> String {
    format!("{number}u")
}

/// C has no literal for the lowest `long long`. What is no integer becomes 0.
fn signed(value: &Value) -> String {
    match value.as_int().unwrap_or(0) {
        i64::MIN => format!("{} - 1", i64::MIN + 1),
        number => number.to_string(),
    }
}
