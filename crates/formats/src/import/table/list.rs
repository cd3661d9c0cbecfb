//! A JSON list of objects, such as the results that Kernel Tuner's `tune_kernel` returns.

use indexmap::IndexMap;
use serde_json::Value as Json;
use tunelab_space::Value;

use super::columns::{Column, ColumnTable, TableFault};
use crate::import::fields::parameter_value;
use crate::place::FilePlace;

pub(super) fn to_table(mut items: Vec<Json>) -> Result<ColumnTable, TableFault> {
    // `tune_kernel` returns the results together with their environment.
    if let [Json::Array(results), Json::Object(_)] = &mut items[..] {
        items = std::mem::take(results);
    }
    let mut places = Vec::new();
    let mut columns = IndexMap::<String, Vec<Option<Value>>>::new();
    for (item, number) in items.into_iter().zip(1..) {
        let place = FilePlace::Row(number);
        let fields = match item {
            Json::Object(fields) => fields,
            // Kernel Tuner's stand-in for what its budget did not reach.
            Json::Null => continue,
            _ => {
                return Err(TableFault {
                    place: Some(place),
                    cause: "this is not an object".to_owned(),
                });
            }
        };
        for (heading, json) in flatten(fields) {
            let cell = cell(&heading, &json);
            let cells = columns.entry(heading).or_default();
            cells.resize(places.len(), None);
            cells.push(cell);
        }
        places.push(place);
    }
    let columns = columns.into_iter().map(|(heading, mut cells)| {
        cells.resize(places.len(), None);
        Column::new(&heading, cells)
    });
    Ok(ColumnTable {
        columns: columns.collect(),
        places,
        ..ColumnTable::default()
    })
}

/// Gives the keys of Optuna's `params` the headings that its data frame has for them.
fn flatten(fields: serde_json::Map<String, Json>) -> Vec<(String, Json)> {
    let mut flat = Vec::new();
    for (key, json) in fields {
        match json {
            Json::Object(inner) if key == "params" => {
                for (name, json) in inner {
                    flat.push((format!("{key}_{name}"), json));
                }
            }
            json => flat.push((key, json)),
        }
    }
    flat
}

fn cell(heading: &str, json: &Json) -> Option<Value> {
    match heading {
        "times" => Some(json.to_string().into()),
        // pandas fills these in for the rows that have not failed.
        "__error__" if json.is_null() || json == "?" => None,
        _ => Some(parameter_value(json)),
    }
}
