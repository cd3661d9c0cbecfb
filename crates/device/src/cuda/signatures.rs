//! Has the compiler say what a kernel takes, which the driver cannot.
//!
//! An empty kernel is instantiated for a list of the parameters' types and sizes. Its mangled name spells them out,
//! with every typedef and template argument resolved.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use tunelab_records::Status;

use crate::element::Element;
use crate::fault::Fault;
use crate::signature::{KernelParameter, Passing};

/// It stands before the problem's definitions, so that none of them reaches it.
pub(super) const PRELUDE: &str = "\
template <class T, unsigned long BYTES> struct tunelab_item;
template <class... T> struct tunelab_list;
template <class F> struct tunelab_kernel;
template <class... T> struct tunelab_kernel<void (*)(T...)> {
    typedef tunelab_list<tunelab_item<T, sizeof(T)>...> tunelab_items;
};
template <class T> __global__ void tunelab_probe() {}
#line 1
";
const ITEM: &str = "tunelab_item<";
/// The types of libraries such as CUTLASS are nested more deeply than the demangler's default allows.
const MAX_NESTING: u32 = 1024;

pub(super) fn probe_of_kernel(entry: &str) -> String {
    format!("tunelab_probe<tunelab_kernel<decltype(&{entry})>::tunelab_items>")
}

pub(super) fn probe_of_symbol(symbol: &str) -> String {
    format!("tunelab_probe<tunelab_list<tunelab_item<decltype({symbol}), sizeof({symbol})>>>")
}

/// The parameters that a kernel's probe with this mangled name lists. C++ keeps no names for them.
pub(super) fn parameters(probe: &str) -> Result<Vec<KernelParameter>, Fault> {
    let unreadable = || {
        Fault::new(
            Status::Compile,
            format!("error: cannot read the signature {probe}"),
        )
    };
    let spelt = demangle(probe).ok_or_else(unreadable)?;
    let mut parameters = Vec::new();
    for item in spelt.split(ITEM).skip(1) {
        let (written, size) = item.rsplit_once(',').ok_or_else(unreadable)?;
        // All items but the last end in a comma of the list's own.
        let (written, size) = match size.trim() {
            "" => written.rsplit_once(',').ok_or_else(unreadable)?,
            _ => (written, size),
        };
        let digits: String = size.matches(char::is_numeric).collect();
        parameters.push(parameter(
            written,
            digits.parse().map_err(|_| unreadable())?,
        ));
    }
    Ok(parameters)
}

/// The variable `name`, from the mangled name of its probe.
pub(super) fn symbol(name: &str, probe: &str) -> Result<KernelParameter, Fault> {
    let mut listed = parameters(probe)?;
    let unlisted = || Fault::new(Status::Compile, format!("error: `{name}` has no type"));
    let mut variable = listed.pop().ok_or_else(unlisted)?;
    variable.name = name.to_owned();
    Ok(variable)
}

fn demangle(name: &str) -> Option<String> {
    let parsing = ParseOptions::default().recursion_limit(MAX_NESTING);
    let spelling = DemangleOptions::new().recursion_limit(MAX_NESTING);
    let symbol = Symbol::new_with_options(name, &parsing).ok()?;
    symbol.demangle_with_options(&spelling).ok()
}

/// `written` is a type as the demangler spells it, such as `float const*` or `float [3][3]`.
fn parameter(written: &str, bytes: usize) -> KernelParameter {
    let mut name = written.trim();
    while name.ends_with(']')
        && let Some((element, _)) = name.rsplit_once('[')
    {
        name = element.trim_end();
    }
    let mut passing = Passing::Value;
    if let Some(target) = name.strip_suffix('*') {
        passing = Passing::Global;
        name = target;
    }
    let mut is_const = false;
    while let Some((rest, qualifier @ ("const" | "volatile"))) = name.rsplit_once(' ') {
        is_const |= qualifier == "const";
        name = rest;
    }
    KernelParameter {
        name: String::new(),
        type_name: name.to_owned(),
        passing,
        is_const,
        element: Element::named_in_cuda(name),
        bytes: Some(bytes),
    }
}
