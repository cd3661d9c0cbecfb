//! An objective as files have it: `{ minimise = "time" }`, or with lists, `maximise` and `require`.

use std::fmt;

use itertools::Itertools;
use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Objective;

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Key {
    #[serde(alias = "minimize")]
    Minimise,
    #[serde(alias = "maximize")]
    Maximise,
    Require,
    /// Goals in turn, for an order that the two lists cannot keep.
    Goals,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

fn texts<'de, A: MapAccess<'de>>(map: &mut A) -> Result<Vec<String>, A::Error> {
    Ok(match map.next_value()? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    })
}

fn key_of(goal: &Objective) -> &'static str {
    if goal.is_minimised() {
        "minimise"
    } else {
        "maximise"
    }
}

impl Serialize for Objective {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let groups = self
            .goals()
            .chunk_by(|one, other| key_of(one) == key_of(other));
        if !self.has_front() {
            map.serialize_entry(key_of(self), self.name())?;
        } else if groups.clone().count() > 2 {
            map.serialize_entry("goals", self.goals())?;
        } else {
            for group in groups {
                let names = group.iter().map(Self::name).collect_vec();
                map.serialize_entry(key_of(&group[0]), &names)?;
            }
        }
        if self.requirements().next().is_some() {
            map.serialize_entry("require", &self.requirements().collect_vec())?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Objective {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectiveVisitor)
    }
}

struct ObjectiveVisitor;

impl<'de> Visitor<'de> for ObjectiveVisitor {
    type Value = Objective;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a table with `minimise` or `maximise`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Objective, A::Error> {
        let mut goals = Vec::new();
        let mut required = Vec::new();
        while let Some(key) = map.next_key()? {
            match key {
                Key::Minimise => {
                    goals.extend(texts(&mut map)?.into_iter().map(Objective::Minimise))
                }
                Key::Maximise => {
                    goals.extend(texts(&mut map)?.into_iter().map(Objective::Maximise))
                }
                Key::Require => required.extend(texts(&mut map)?),
                Key::Goals => goals.extend(map.next_value::<Vec<Objective>>()?),
            }
        }
        let objective = Objective::all(goals).and_then(|all| all.requiring_as_stored(required));
        objective.map_err(de::Error::custom)
    }
}
