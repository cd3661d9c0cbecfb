//! Checks the keys of `[kernel]` and `[reference]` against each other.

use itertools::Itertools;
use tunelab_records::RecordError;

use crate::keys::ProgramSpec;
use crate::place::{Place, unknown};

/// Refuses keys in the wrong one of the two tables, and names that do not match between them.
pub(super) fn check_keys(
    kernel: &ProgramSpec,
    reference: Option<&ProgramSpec>,
    place: &Place,
) -> Result<(), RecordError> {
    let has_reference = reference.is_some();
    let none = ProgramSpec::default();
    let reference = reference.unwrap_or(&none);
    place.at("kernel").at("exempt").require(
        kernel.exempt.is_empty() || !has_reference,
        "`exempt` is for problems without a [reference]; with one, only the arguments with `output = true` are checked",
    )?;
    let misplaced = [
        ("kernel", "expected", !kernel.expected.is_empty()),
        ("kernel", "depends_on", !kernel.depends_on.is_empty()),
        (
            "kernel",
            "relative_tolerance",
            has_reference && kernel.relative_tolerance.is_some(),
        ),
        (
            "kernel",
            "absolute_tolerance",
            has_reference && kernel.absolute_tolerance.is_some(),
        ),
        ("kernel", "partial", kernel.partial),
        ("reference", "exempt", !reference.exempt.is_empty()),
        ("reference", "language", reference.language.is_some()),
        ("reference", "argument", !reference.argument.is_empty()),
        ("reference", "timeout_s", reference.timeout_s.is_some()),
        (
            "reference",
            "compile_timeout_s",
            reference.compile_timeout_s.is_some(),
        ),
    ];
    for (table, key, is_there) in misplaced {
        let other = if table == "kernel" {
            "reference"
        } else {
            "kernel"
        };
        let cause = format!("`{key}` belongs in [{other}], not in [{table}]");
        place.at(table).at(key).require(!is_there, cause)?;
    }
    let language = kernel.dialect().traits().name;
    place.at("reference").at("source").require(
        reference
            .stated_dialect()
            .is_none_or(|own| own.traits().name == language),
        format!("the reference must be in the kernel's language, which is {language}"),
    )?;
    let (table, checking) = if has_reference {
        ("reference", reference)
    } else {
        ("kernel", kernel)
    };
    let tolerances = [
        ("relative_tolerance", checking.relative_tolerance),
        ("absolute_tolerance", checking.absolute_tolerance),
    ];
    for (key, tolerance) in tolerances {
        let is_sound = tolerance.is_none_or(|tolerance| tolerance.is_finite() && tolerance >= 0.0);
        let cause = format!("`{key}` must be a finite number from 0 up");
        place.at(table).at(key).require(is_sound, cause)?;
    }
    let names = kernel
        .argument
        .iter()
        .map(|argument| &argument.name)
        .collect_vec();
    for (number, name) in names.iter().enumerate() {
        let at_name = place.at("kernel").at("argument").at(number).at("name");
        at_name.require(
            !names[..number].contains(name),
            format!("two arguments are named `{name}`"),
        )?;
        at_name.require(!name.contains('/'), "an argument's name cannot hold a `/`")?;
    }
    let buffers = kernel
        .argument
        .iter()
        .filter(|argument| argument.is_buffer());
    let buffers = buffers.map(|argument| &argument.name).collect_vec();
    if let Some(name) = kernel.exempt.iter().find(|name| !buffers.contains(name)) {
        return Err(place.at("kernel").at("exempt").error(unknown(
            "buffer to exempt",
            name,
            buffers,
        )));
    }
    match reference.expected.keys().find(|name| !names.contains(name)) {
        Some(name) => Err(place
            .at("reference")
            .at("expected")
            .at(name)
            .error(unknown("argument", name, names))),
        None => Ok(()),
    }
}

/// Refuses a constant or a parameter that cannot become a definition.
pub(super) fn check_names<'a>(
    mut names: impl Iterator<Item = &'a String>,
    place: &Place,
) -> Result<(), RecordError> {
    match names.find(|name| !is_identifier(name)) {
        Some(name) => Err(place
            .at("space")
            .at("parameters")
            .at(name)
            .error(format!("`{name}` cannot be a name in C"))),
        None => Ok(()),
    }
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '_')
}
