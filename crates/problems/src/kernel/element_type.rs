//! The type of an argument's elements, which a parameter can choose.

use std::fmt;

use tunelab_device::Element;
use tunelab_records::RecordError;
use tunelab_space::{Assignment, Space, Value};

use crate::dialect::Dialect;
use crate::place::Place;

pub(super) enum ElementType {
    Fixed(Element),
    /// A parameter's name, with the type that each of its values names.
    Chosen(String, Vec<(Value, Element)>),
}

impl ElementType {
    /// `written` is a type, or a constant or a parameter that names one.
    pub(super) fn new(
        written: &str,
        space: &Space,
        dialect: Dialect,
        place: &Place,
    ) -> Result<Self, RecordError> {
        let parse =
            |name: &str| element(name, dialect).map_err(|cause| place.at("type").error(cause));
        if let Some(value) = space.constants().get(written) {
            return parse(&value.to_string()).map(Self::Fixed);
        }
        let mut parameters = space.parameters().iter();
        let parameter = parameters.find(|parameter| parameter.name() == written);
        let (Some(parameter), Err(_)) = (parameter, written.parse::<Element>()) else {
            return parse(written).map(Self::Fixed);
        };
        let mut choices = Vec::new();
        for value in parameter.values() {
            choices.push((value.clone(), parse(&value.to_string())?));
        }
        Ok(Self::Chosen(written.to_owned(), choices))
    }

    /// The type for a configuration of the space.
    pub(super) fn of(&self, scope: &Assignment) -> Element {
        match self {
            Self::Fixed(element) => *element,
            Self::Chosen(name, choices) => {
                let chosen = choices
                    .iter()
                    .find(|(value, _)| scope.get(name) == Some(value));
                let (_, element) = chosen.unwrap_or(&choices[0]);
                *element
            }
        }
    }

    /// Every type that it can be.
    pub(super) fn all(&self) -> Vec<Element> {
        match self {
            Self::Fixed(element) => vec![*element],
            Self::Chosen(_, choices) => choices.iter().map(|(_, element)| *element).collect(),
        }
    }

    pub(super) fn parameter(&self) -> Option<&str> {
        match self {
            Self::Fixed(_) => None,
            Self::Chosen(name, _) => Some(name),
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(element) => element.fmt(formatter),
            Self::Chosen(name, _) => write!(formatter, "{{{name}}}"),
        }
    }
}

fn element(name: &str, dialect: Dialect) -> Result<Element, String> {
    let element: Element = name.parse()?;
    if !dialect.traits().pads_three_lanes && element.lanes == 3 {
        return Err(format!(
            "CUDA does not pad a `{name}` as OpenCL does; declare three times as many {}, or three `fields`",
            element.scalar
        ));
    }
    Ok(element)
}
