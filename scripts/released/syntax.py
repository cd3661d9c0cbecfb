"""Turns rustdoc's types, bounds and generics back into Rust that another crate can compile."""

from dataclasses import dataclass, replace

from .crates import Crate, Json, Release, tagged

PRELUDE = set(
    "AsRef Box Clone Copy Default Eq Fn FnMut FnOnce From FromIterator Into IntoIterator Iterator Option Ord "
    "PartialEq PartialOrd Send Sized String Sync TryFrom Unpin Vec".split()
)

# Rustdoc knows where another library defines an item, but not where it exports it.
FOREIGN_PATHS = {
    "core::result::Result": "Result",
    "anyhow::Error": "tunelab_strategies::argmin::core::Error",
    "argmin::core::problem::CostFunction": "tunelab_strategies::argmin::core::CostFunction",
    "indexmap::map::IndexMap": "indexmap::IndexMap",
    "rand_core::Rng": "rand::Rng",
    "rand_core::TryRng": "rand::TryRng",
    "schemars::JsonSchema": "schemars::JsonSchema",
    "serde_core::de::Deserialize": "serde::Deserialize",
    "serde_core::de::DeserializeOwned": "serde::de::DeserializeOwned",
    "serde_core::ser::Serialize": "serde::Serialize",
    "serde_json::map::Map": "serde_json::Map",
    "serde_json::value::Value": "serde_json::Value",
}


class Unnameable(Exception):
    """No public path leads to this item."""


def angled(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


@dataclass(frozen=True)
class Syntax:
    release: Release
    crate: Crate
    self_type: str = "Self"
    # What to write for an elided lifetime.
    elided: str | None = None

    def name(self, number: int) -> str:
        origin = self.crate.origin(number)
        if origin in FOREIGN_PATHS:
            return FOREIGN_PATHS[origin]
        if origin in self.release.paths:
            return self.release.paths[origin][0]
        library, *modules, name = origin.split("::")
        if library not in ("std", "core", "alloc"):
            raise Unnameable(origin)
        return name if name in PRELUDE else f"std::{modules[0]}::{name}"

    def path(self, path: Json) -> str:
        name = self.name(path["id"])
        if path["args"] is None:
            return name
        kind, arguments = tagged(path["args"])
        if kind == "angle_bracketed":
            return name + angled(self.arguments(arguments))
        # A closure's signature has elision of its own.
        inner = replace(self, elided=None)
        inputs = ", ".join(map(inner.type, arguments["inputs"]))
        return f"{name}({inputs}){inner.returns(arguments['output'])}"

    def arguments(self, arguments: Json) -> list[str]:
        parts = []
        for kind, argument in map(tagged, arguments["args"]):
            parts.append(self.lifetime(argument) if kind == "lifetime" else self.type(argument))
        for constraint in arguments["constraints"]:
            name, binding = constraint["name"], constraint["binding"]
            if "equality" in binding:
                parts.append(f"{name} = {self.type(binding['equality']['type'])}")
            else:
                parts.append(f"{name}: {self.bounds(binding['constraint'])}")
        return parts

    def lifetime(self, name: str) -> str:
        return self.elided if self.elided and name == "'_" else name

    def returns(self, output: Json) -> str:
        return f" -> {self.type(output)}" if output else ""

    def type(self, described: Json) -> str:
        kind, inner = tagged(described)
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "generic":
                return self.self_type if inner == "Self" else str(inner)
            case "primitive":
                return str(inner)
            case "tuple":
                comma = "," if len(inner) == 1 else ""
                return f"({', '.join(map(self.type, inner))}{comma})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "borrowed_ref":
                return self.reference(inner)
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "dyn_trait":
                parts = [self.binder(each) + self.path(each["trait"]) for each in inner["traits"]]
                if inner["lifetime"]:
                    parts.append(self.lifetime(inner["lifetime"]))
                return f"dyn {' + '.join(parts)}"
        raise NotImplementedError(f"a type of the kind {kind}")

    def reference(self, reference: Json) -> str:
        lifetime = reference["lifetime"] or self.elided
        target = self.type(reference["type"])
        if target.startswith(("dyn ", "impl ")) and " + " in target:
            target = f"({target})"
        words = [lifetime, "mut" if reference["is_mutable"] else None, target]
        return "&" + " ".join(word for word in words if word)

    def binder(self, bound: Json) -> str:
        names = [parameter["name"] for parameter in bound["generic_params"]]
        return f"for{angled(names)} " if names else ""

    def bounds(self, bounds: list[Json]) -> str:
        parts = []
        for kind, bound in map(tagged, bounds):
            if kind == "outlives":
                parts.append(self.lifetime(bound))
            elif kind == "use":
                parts.append(f"use<{', '.join(self.lifetime(tagged(each)[1]) for each in bound)}>")
            else:
                maybe = "?" if bound["modifier"] == "maybe" else ""
                parts.append(self.binder(bound) + maybe + self.path(bound["trait"]))
        return " + ".join(parts)

    def parameters(self, *generics: Json) -> list[str]:
        """The declarations of generic parameters, lifetimes first."""
        lifetimes = []
        types = []
        for parameter in (parameter for each in generics for parameter in each["params"]):
            name = parameter["name"]
            kind, inner = tagged(parameter["kind"])
            if kind == "lifetime":
                lifetimes.append(f"{name}: {' + '.join(inner['outlives'])}" if inner["outlives"] else name)
            elif not inner["is_synthetic"]:
                types.append(f"{name}: {self.bounds(inner['bounds'])}" if inner["bounds"] else name)
        return lifetimes + types

    def where(self, *generics: Json) -> str:
        parts = []
        for predicate in (predicate for each in generics for predicate in each["where_predicates"]):
            bound = predicate["bound_predicate"]
            parts.append(f"{self.binder(bound)}{self.type(bound['type'])}: {self.bounds(bound['bounds'])}")
        return f" where {', '.join(parts)}" if parts else ""
