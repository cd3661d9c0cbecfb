//! Reads the `[[kernel.argument]]` tables, and refuses keys that do not go together.

use tunelab_device::Scalar;
use tunelab_records::RecordError;
use tunelab_space::Assignment;

use super::arguments::{Buffer, Declared, Kind};
use super::contents::Contents;
use super::element_type::ElementType;
use super::fields::Fields;
use super::key_checks::is_identifier;
use super::setting::Setting;
use crate::dialect::Dialect;
use crate::formula::Formula;
use crate::keys::{ArgumentSpec, FillSpec};
use crate::place::Place;

/// The kernel's arguments.
pub(super) fn declare(setting: &Setting<'_>, file: &Place) -> Result<Vec<Declared>, RecordError> {
    let specs = &setting.kernel.argument;
    let mut declared = Vec::new();
    for (number, spec) in specs.iter().enumerate() {
        let place = file.at("kernel").at("argument").at(number);
        check_keys(spec, setting, &place)?;
        check_dialect(spec, setting.dialect, &place)?;
        let mut fields = specs.iter().flat_map(|other| other.fields.iter().flatten());
        let is_pointed_to = fields.any(|field| field.buffer.as_ref() == Some(&spec.name));
        declared.push(Declared {
            name: spec.name.clone(),
            reinterpret: spec.reinterpret,
            symbol: spec.symbol.clone(),
            is_indirect: spec.symbol.is_some() || is_pointed_to,
            buffers_before: specs[..number]
                .iter()
                .filter(|earlier| earlier.is_buffer())
                .count(),
            kind: kind(spec, number, setting, file, &place)?,
            place,
        });
    }
    Ok(declared)
}

fn kind(
    spec: &ArgumentSpec,
    number: usize,
    setting: &Setting<'_>,
    file: &Place,
    place: &Place,
) -> Result<Kind, RecordError> {
    let scope = setting.scope;
    if let Some(sampler) = spec.sampler {
        return Ok(Kind::Sampler(sampler));
    }
    if let Some(fields) = &spec.fields {
        return Fields::new(fields, setting, &place.at("fields")).map(Kind::Struct);
    }
    let written = spec
        .kind
        .as_ref()
        .ok_or_else(|| place.error("the key `type` is missing"))?;
    let element = ElementType::new(written, setting.space, setting.dialect, place)?;
    if let Some(lanes) = &spec.value {
        for each in element.all() {
            place.at("value").require(
                [1, each.lanes].contains(&lanes.len()),
                format!("{} values do not make a {each}", lanes.len()),
            )?;
        }
        return Ok(Kind::Scalar(
            element,
            Formula::list(lanes, scope, &place.at("value"))?,
        ));
    }
    let sizes = match &spec.length {
        Some(length) if spec.local => {
            return Ok(Kind::Local(
                element,
                Formula::new(length, scope, place.at("length"))?,
            ));
        }
        Some(length) => vec![Formula::new(length, scope, place.at("length"))?],
        None => image_sizes(spec, &element, scope, place)?,
    };
    let at_expected = file.at("reference").at("expected").at(&spec.name);
    let expected = setting.reference.expected.get(&spec.name);
    let expected = expected.map(|fill| Contents::new(fill, scope, at_expected));
    let shared = setting.reference.tolerance();
    Ok(Kind::Buffer(Box::new(Buffer {
        element,
        sizes,
        is_image: spec.image.is_some(),
        normalized: spec.normalized,
        fill: first_contents(spec, number as u64, scope, place)?,
        is_output: spec.output || expected.is_some(),
        expected: expected.transpose()?,
        tolerance: spec.tolerance.unwrap_or(shared),
        has_own_tolerance: spec.tolerance.is_some_and(|own| own != shared),
        restore: spec.restore.unwrap_or(true),
    })))
}

fn image_sizes(
    spec: &ArgumentSpec,
    pixel: &ElementType,
    scope: &Assignment,
    place: &Place,
) -> Result<Vec<Formula>, RecordError> {
    for each in pixel.all() {
        let is_channel = each.scalar.bytes() <= 4 && each.scalar != Scalar::Bf16;
        place.at("type").require(
            is_channel && [1, 2, 4].contains(&each.lanes),
            format!("a pixel has 1, 2 or 4 channels of up to 32 bits, so it cannot be {each}"),
        )?;
        let is_small_integer = each.scalar.bytes() <= 2 && !each.scalar.is_float();
        place.at("normalized").require(
            is_small_integer || !spec.normalized,
            "only integers of 8 or 16 bits can be `normalized`",
        )?;
    }
    let sizes = spec.image.as_deref().unwrap_or_default();
    let at_image = place.at("image");
    at_image.require(
        (1..=3).contains(&sizes.len()),
        "`image` needs one, two or three sizes",
    )?;
    Formula::list(sizes, scope, &at_image)
}

fn is_random(spec: &ArgumentSpec) -> bool {
    matches!(&spec.fill, Some(FillSpec::Written(word)) if word.to_string().eq_ignore_ascii_case("random"))
}

fn check_keys(
    spec: &ArgumentSpec,
    setting: &Setting<'_>,
    place: &Place,
) -> Result<(), RecordError> {
    let name = &spec.name;
    let is_output = spec.output || setting.reference.expected.contains_key(name);
    place.require(
        spec.is_buffer() || (spec.fill.is_none() && !is_output),
        format!(
            "argument `{name}` needs a `length`, and no `local`, to have a `fill` or be an output"
        ),
    )?;
    let kinds = [
        spec.value.is_some(),
        spec.length.is_some(),
        spec.fields.is_some(),
        spec.image.is_some(),
        spec.sampler.is_some(),
    ];
    let is_one_kind = kinds.iter().filter(|is_there| **is_there).count() == 1;
    place.require(
        is_one_kind && (spec.length.is_some() || !spec.local),
        format!("argument `{name}` needs either a `value` or a `length`, or else `fields`, `image` or `sampler`"),
    )?;
    place.at("type").require(
        spec.kind.is_none() || (spec.fields.is_none() && spec.sampler.is_none()),
        "a struct or a sampler has no `type`",
    )?;
    place.at("normalized").require(
        spec.image.is_some() || !spec.normalized,
        "`normalized` needs an `image`",
    )?;
    place.at("restore").require(
        spec.is_buffer() || spec.restore.is_none(),
        "only a global buffer can be restored",
    )?;
    if let Some(symbol) = &spec.symbol {
        let at_symbol = place.at("symbol");
        at_symbol.require(
            symbol.split("::").all(is_identifier),
            format!("`{symbol}` cannot name a variable"),
        )?;
        at_symbol.require(
            !is_output,
            "a symbol is only filled, so it cannot be an output",
        )?;
    }
    let has_random_keys = spec.seed.is_some() || spec.range.is_some();
    place.require(
        is_random(spec) || !has_random_keys,
        "`seed` and `range` need a random fill",
    )?;
    let is_ordered = spec
        .range
        .is_none_or(|(low, high)| low < high && (high - low).is_finite());
    place.at("range").require(
        is_ordered,
        "a `range` goes from a lower to a higher finite number",
    )
}

fn check_dialect(spec: &ArgumentSpec, dialect: Dialect, place: &Place) -> Result<(), RecordError> {
    match dialect {
        Dialect::OpenCl => place.at("symbol").require(
            spec.symbol.is_none(),
            "only CUDA has symbols; in OpenCL, a `constant` pointer takes a buffer",
        ),
        Dialect::Cuda => {
            place.at("local").require(
                !spec.local,
                "CUDA has no local arguments; give the launch its `shared_memory`",
            )?;
            place.require(
                spec.image.is_none() && spec.sampler.is_none(),
                "images and samplers are for OpenCL only",
            )
        }
    }
}

/// `seed` is the default for a random fill.
fn first_contents(
    spec: &ArgumentSpec,
    seed: u64,
    scope: &Assignment,
    place: &Place,
) -> Result<Contents, RecordError> {
    if is_random(spec) {
        return Ok(Contents::Random {
            seed: spec.seed.unwrap_or(seed),
            range: spec.range,
        });
    }
    match &spec.fill {
        Some(fill) => Contents::new(fill, scope, place.at("fill")),
        None => Ok(Contents::Zeros),
    }
}
