"""Assembles the program that uses every public item of a release, one file for each crate."""

import re
import sys
from collections import Counter, defaultdict

from . import uses
from .crates import Crate, Json, Release, tagged
from .syntax import Syntax, Unnameable, angled

MAIN = """\
//! Uses every public item of the last release. If this does not compile, a promise is broken.
#![cfg(feature = "parquet")]
#![allow(warnings, clippy::all)]
"""

# A macro's syntax cannot be derived, so each has a use of all its forms here.
MACRO_USES = {
    "options": """\
mod {label} {{
    {path}! {{
        /// Documented.
        #[derive(PartialEq)]
        pub struct Declared {{
            /// With a range,
            /// on two lines.
            starts: usize = 5, within 1..;
            /// Without one.
            names: Vec<String> = Vec::new();
        }}
    }}
    fn traits(it: Declared) -> impl tunelab_strategies::Options + Clone + Default + std::fmt::Debug {{ it }}
    fn fields(Declared {{ starts, names }}: Declared) -> (usize, Vec<String>) {{ (starts, names) }}
}}""",
}

HELD_AUTO_TRAITS = {"Send", "Sync", "Unpin"}


def item_uses(syntax: Syntax, item: Json, paths: list[str]) -> list[str]:
    kind, inner = tagged(item["inner"])
    path = paths[0]
    match kind:
        case "module":
            return [f"use {each} as _;" for each in paths]
        case "function":
            return [uses.call(syntax, uses.label(each) + "_called", each, inner) for each in paths]
        case "constant":
            return [uses.constant(syntax, uses.label(each), each, inner) for each in paths]
        case "macro":
            return [MACRO_USES[item["name"]].format(label=uses.label(each), path=each) for each in paths]
        case "trait":
            return uses.trait(syntax, paths, inner)
        case "type_alias":
            members = [uses.alias(syntax, path, inner)]
        case "enum":
            members = uses.variants(syntax, path, item)
        case "struct":
            owner = path + uses.generic_arguments(inner["generics"])
            members = uses.fields(syntax, path, owner, inner["generics"], item)
        case _:
            raise NotImplementedError(f"the {kind} {path}")
    return [uses.same_type(syntax, paths, inner["generics"]), *members]


def is_held(block: Json) -> bool:
    if block["blanket_impl"] or block["is_negative"]:
        return False
    name = block["trait"]["path"] if block["trait"] else None
    if block["is_synthetic"]:
        return name in HELD_AUTO_TRAITS
    # Stable Rust cannot name this one.
    return name != "StructuralPartialEq"


def impl_uses(syntax: Syntax) -> list[str]:
    """Calls all methods, and asks each type for all its traits at once."""
    lines = []
    bounds: dict[tuple[str, str], list[str]] = defaultdict(list)
    parameters: dict[tuple[str, str], set[str]] = defaultdict(set)
    for item in syntax.crate.own_items():
        block = item["inner"].get("impl")
        if block is None or not is_held(block):
            continue
        try:
            owner = syntax.type(block["for"])
        except Unnameable:
            continue
        if block["trait"] is None:
            lines += uses.inherent_members(syntax, block)
            continue
        try:
            bound = uses.implemented_trait(syntax, block)
        except Unnameable as error:
            print(f"not held: {block['trait']['path']} for {owner}, which names {error}", file=sys.stderr)
            continue
        group = (owner, syntax.where(block["generics"]))
        bounds[group].append(bound)
        parameters[group].update(syntax.parameters(block["generics"]))
    taken: Counter[str] = Counter()
    for group in sorted(bounds):
        owner, where = group
        name = re.sub(r"\W", "", uses.label(owner))
        taken[name] += 1
        head = f"fn {name}_traits_{taken[name]}{angled(sorted(parameters[group]))}"
        lines.append(f"{head}(it: {owner}) -> impl {' + '.join(sorted(bounds[group]))}{where} {{ it }}")
    return sorted(lines)


def crate_uses(release: Release, crate: Crate) -> list[str]:
    syntax = Syntax(release, crate)
    lines = []
    for origin, paths in sorted(release.paths.items(), key=lambda entry: entry[1]):
        definition = release.definitions.get(origin)
        if definition is None:
            lines += [f"use {path} as _;" for path in paths if path.startswith(f"{crate.name}::")]
        elif definition.crate is crate:
            lines += item_uses(syntax, definition.item, paths)
    return lines + impl_uses(syntax)


def files(release: Release) -> dict[str, list[str]]:
    main = MAIN.split("\n")
    modules = {}
    for crate in release.crates:
        module = f"uses_{crate.name.removeprefix('tunelab_')}"
        main += ["#[rustfmt::skip]", f"mod {module};"]
        modules[f"{module}.rs"] = crate_uses(release, crate)
    return {"main.rs": main} | modules
