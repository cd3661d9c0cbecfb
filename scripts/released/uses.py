"""Writes, for one public item, lines of Rust that compile only while it stays as it is."""

from dataclasses import replace

from .crates import Json, tagged
from .syntax import Syntax, angled

NO_GENERICS: Json = {"params": [], "where_predicates": []}


def label(path: str) -> str:
    """A function's name that tells the reader of an error which item broke."""
    return path.split("<")[0].removeprefix("tunelab_").replace("::", "_")


def exactly(expression: str) -> str:
    """A body that returns a tuple of one. A bare value could be coerced, which would hide a change of its type."""
    return f"let it = ({expression},); it"


def call(syntax: Syntax, name: str, callee: str, function: Json, outer: Json = NO_GENERICS) -> str:
    """A function with the released signature that hands its arguments on."""
    if any(function["header"][word] for word in ("is_const", "is_async", "is_unsafe")):
        raise NotImplementedError(f"the qualifier of {callee}")
    generics = function["generics"]
    inputs = function["sig"]["inputs"]
    output = function["sig"]["output"]
    parameters = syntax.parameters(outer, generics)
    types = [syntax.type(described) for _, described in inputs]
    result = syntax.returns(output)
    if inputs and inputs[0][0] == "self" and "borrowed_ref" in inputs[0][1]:
        # A method's result borrows from `self`, which a free function has to spell out.
        receiver = inputs[0][1]["borrowed_ref"]
        borrowing = replace(syntax, elided=receiver["lifetime"] or "'s")
        if borrowing.returns(output) != result:
            result = borrowing.returns(output)
            types[0] = borrowing.type(inputs[0][1])
            if receiver["lifetime"] is None:
                parameters.insert(0, "'s")
    declared = ", ".join(f"a{position}: {text}" for position, text in enumerate(types))
    passed = ", ".join(f"a{position}" for position in range(len(types)))
    explicit = [each.split(":")[0] for each in syntax.parameters(generics) if not each.startswith("'")]
    turbofish = f"::{angled(explicit)}" if explicit else ""
    body = f"{callee}{turbofish}({passed})"
    if output and "impl " not in result:
        body = exactly(body)
        result = f" -> ({result.removeprefix(' -> ')},)"
    return f"fn {name}{angled(parameters)}({declared}){result}{syntax.where(outer, generics)} {{ {body} }}"


def inherent_members(syntax: Syntax, block: Json) -> list[str]:
    owner = syntax.type(block["for"])
    syntax = replace(syntax, self_type=owner)
    lines = []
    for member in map(syntax.crate.item, block["items"]):
        kind, inner = tagged(member["inner"])
        name = f"{label(owner)}_{member['name']}"
        path = f"<{owner}>::{member['name']}"
        if kind == "function":
            lines.append(call(syntax, name, path, inner, block["generics"]))
        else:
            lines.append(constant(syntax, name, path, inner))
    return lines


def constant(syntax: Syntax, name: str, path: str, described: Json) -> str:
    result = replace(syntax, elided="'static").type(described["type"])
    body = exactly(f"const {{ {path} }}")
    return f"fn {name}() -> ({result},) {{ {body} }}"


def implemented_trait(syntax: Syntax, block: Json) -> str:
    """The bound that an `impl` block fulfils, with its associated types."""
    syntax = replace(syntax, self_type=syntax.type(block["for"]))
    trait = block["trait"]
    # A bound cannot elide a lifetime.
    borrowing = replace(syntax, elided="'any")
    arguments = borrowing.arguments(trait["args"]["angle_bracketed"]) if trait["args"] else []
    binder = "for<'any> " if "'any" in angled(arguments) else ""
    for member in map(syntax.crate.item, block["items"]):
        if "assoc_type" in member["inner"]:
            arguments.append(f"{member['name']} = {syntax.type(member['inner']['assoc_type']['type'])}")
    return binder + syntax.name(trait["id"]) + angled(arguments)


def generic_arguments(generics: Json) -> str:
    return angled([parameter["name"] for parameter in generics["params"]])


def same_type(syntax: Syntax, paths: list[str], generics: Json) -> str:
    types = [path + generic_arguments(generics) for path in paths]
    head = f"fn {label(paths[0])}_paths{angled(syntax.parameters(generics))}"
    return f"{head}(it: ({', '.join(types)},)) -> [{types[0]}; {len(types)}] {{ it.into() }}"


def alias(syntax: Syntax, path: str, described: Json) -> str:
    generics = described["generics"]
    head = f"fn {label(path)}{angled(syntax.parameters(generics))}"
    return f"{head}(it: ({path}{generic_arguments(generics)},)) -> ({syntax.type(described['type'])},) {{ it }}"


def fields(syntax: Syntax, path: str, owner: str, generics: Json, item: Json) -> list[str]:
    """Reads the public fields of a struct or a variant, and builds one if a user can."""
    syntax = replace(syntax, self_type=owner)
    shape, contents = tagged(tagged(item["inner"])[1]["kind"])
    if contents is None:
        numbers = []
    elif shape == "tuple":
        numbers = contents
    else:
        numbers = contents["fields"] + [None] * contents["has_stripped_fields"]
    public = [syntax.crate.item(number) for number in numbers if number is not None]
    types = {field["name"]: syntax.type(field["inner"]["struct_field"]) for field in public}
    names = [f"a{position}" for position in range(len(types))]
    bound = [f"{field}: {name}" for field, name in zip(types, names, strict=True)]
    parameters = angled(syntax.parameters(generics))
    is_constructible = None not in numbers and "non_exhaustive" not in item["attrs"]
    lines = []
    if types or ("variant" in item["inner"] and not is_constructible):
        pattern = f"{path} {{ {', '.join([*bound, '..'])} }}"
        borrowed = ", ".join(f"&{text}" for text in types.values())
        checks = f" let it = ({', '.join(names)},); let _: ({borrowed},) = it;" if types else ""
        lines.append(f"fn {label(path)}_fields{parameters}(it: &{owner}) {{ if let {pattern} = it {{{checks} }} }}")
    if is_constructible:
        declared = ", ".join(f"{name}: {text}" for name, text in zip(names, types.values(), strict=True))
        if contents is None:
            built = path
        elif shape == "tuple":
            built = f"{path}({', '.join(names)})"
        else:
            built = f"{path} {{ {', '.join(bound)} }}"
        lines.append(f"fn {label(path)}_built{parameters}({declared}) -> {owner} {{ {built} }}")
    return lines


def variants(syntax: Syntax, path: str, item: Json) -> list[str]:
    enum = item["inner"]["enum"]
    generics = enum["generics"]
    owner = path + generic_arguments(generics)
    lines = []
    patterns = []
    for variant in map(syntax.crate.item, enum["variants"]):
        lines += fields(syntax, f"{path}::{variant['name']}", owner, generics, variant)
        patterns.append(f"{path}::{variant['name']} {{ .. }} => {{}}")
    if "non_exhaustive" not in item["attrs"] and not enum["has_stripped_variants"]:
        head = f"fn {label(path)}_matched{angled(syntax.parameters(generics))}"
        lines.append(f"{head}(it: {owner}) {{ match it {{ {' '.join(patterns)} }} }}")
    return lines


def method_stub(syntax: Syntax, member: Json) -> str:
    function = member["inner"]["function"]
    generics = function["generics"]
    inputs = ", ".join(f"{name}: {syntax.type(described)}" for name, described in function["sig"]["inputs"])
    head = f"fn {member['name']}{angled(syntax.parameters(generics))}"
    return f"    {head}({inputs}){syntax.returns(function['sig']['output'])}{syntax.where(generics)} {{ todo!() }}"


def trait(syntax: Syntax, paths: list[str], described: Json) -> list[str]:
    """Implements a trait with its required methods only, and again with all of them."""
    path = paths[0]
    supertraits = syntax.bounds(described["bounds"])
    members = [syntax.crate.item(number) for number in described["items"]]
    required = [member for member in members if not member["inner"]["function"]["has_body"]]
    implied = " + ".join([*paths, supertraits] if supertraits else paths)
    lines = [f"fn {label(path)}_implies(it: impl {path}) -> impl {implied} {{ it }}"]
    if described["is_dyn_compatible"]:
        lines.append(f"fn {label(path)}_object(_: &dyn {path}) {{}}")
    # Nothing is known of `T`, so the type has no trait but those that the release asked for.
    where = f" where Self: {supertraits}" if supertraits else ""
    for suffix, methods in [("least", required), ("most", members)]:
        user = f"{label(path)}_{suffix}<T>"
        lines.append(f"struct {user}(T);")
        lines.append(f"impl<T> {path} for {user}{where} {{")
        lines += [method_stub(syntax, method) for method in methods]
        lines.append("}")
    return lines
