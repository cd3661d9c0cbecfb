//! Writes the kernel of some statements.

use itertools::Itertools;
use tunelab_eval::{Generated, GeneratorInput};

use super::statements::{Statement, Token, parse};

/// The constants `X_START1` and so on place a matrix `X` in its buffer.
const LAYOUT: [&str; 5] = ["START1", "START2", "STRIDE1", "STRIDE2", "LD"];

/// One set of kernel arguments for a matrix.
struct MatrixBinding<'a> {
    matrix: &'a str,
    /// What its arguments and its value are called in the source.
    symbol: String,
    layout: [i64; 5],
}

/// A statement whose mentions are numbers of bindings.
struct BoundStatement<'a> {
    statement: Statement<'a>,
    operands: Vec<usize>,
    target: usize,
}

struct Fusion<'a> {
    input: &'a GeneratorInput<'a>,
    bindings: Vec<MatrixBinding<'a>>,
    statements: Vec<BoundStatement<'a>>,
    /// Whether all mentions of a matrix share one binding, so that it is loaded and stored at most once.
    is_shared: bool,
}

pub(super) fn tuned(input: &GeneratorInput<'_>) -> Result<Generated, String> {
    let fusion = Fusion::new(input, choice(input, "BINDING", ["unique", "handle"])?)?;
    let width = integer(input, "SIMD_WIDTH")?;
    if ![1, 2, 4, 8, 16].contains(&width) {
        return Err(format!("SIMD_WIDTH must be 1, 2, 4, 8 or 16, not {width}"));
    }
    let each = if choice(input, "FETCHING", ["strided", "contiguous"])? {
        "for (uint index = get_global_id(d) * STRETCH(extent, d), index##_end = min(index + STRETCH(extent, d), extent); \
         index < index##_end; index++)"
    } else {
        "for (uint index = get_global_id(d); index < extent; index += get_global_size(d))"
    };
    let (whole, single) = (fusion.element(width), fusion.element(1));
    let preamble = format!(
        "#define STRETCH(extent, d) (uint)((extent + get_global_size(d) - 1) / get_global_size(d))
#define EACH(index, extent, d) {each}
__attribute__((reqd_work_group_size(LOCAL_SIZE_0, LOCAL_SIZE_1, 1)))"
    );
    let body = format!(
        "const uint vectors = rows / {width}, tail = rows % {width};
EACH(column, columns, 1) {{
EACH(vector, vectors, 0) {{
const uint row = vector * {width};
{whole}}}
EACH(rest, tail, 0) {{
const uint row = vectors * {width} + rest;
{single}}}
}}"
    );
    Ok(fusion.kernel(&preamble, &body))
}

/// One work-item for each element, and each statement straight from memory to memory.
pub(super) fn reference(input: &GeneratorInput<'_>) -> Result<Generated, String> {
    let fusion = Fusion::new(input, true)?;
    let element = |binding: usize| format!("*{}", fusion.bindings[binding].address("row"));
    let statements = fusion
        .statements
        .iter()
        .map(|bound| format!("{} = {};", element(bound.target), bound.value(element)));
    let body = format!(
        "const uint row = get_global_id(0), column = get_global_id(1);\n{}",
        statements.format("\n")
    );
    Ok(fusion.kernel("", &body))
}

fn integer(input: &GeneratorInput<'_>, name: &str) -> Result<i64, String> {
    let value = input
        .values
        .get(name)
        .and_then(|value| value.as_int())
        .filter(|&value| value >= 0);
    value.ok_or_else(|| format!("maxpy needs `{name}`, an integer from 0 up"))
}

/// Whether the value of `name` is the second of two words.
fn choice(input: &GeneratorInput<'_>, name: &str, words: [&str; 2]) -> Result<bool, String> {
    let word = input
        .values
        .get(name)
        .and_then(|value| value.as_str())
        .filter(|word| words.contains(word));
    word.map(|word| word == words[1]).ok_or_else(|| {
        format!(
            "maxpy needs `{name}`, either `{}` or `{}`",
            words[0], words[1]
        )
    })
}

impl<'a> Fusion<'a> {
    fn new(input: &'a GeneratorInput<'a>, is_shared: bool) -> Result<Self, String> {
        let text = input
            .values
            .get("STATEMENTS")
            .and_then(|text| text.as_str())
            .ok_or("maxpy needs the constant `STATEMENTS`")?;
        let mut fusion = Self {
            input,
            bindings: Vec::new(),
            statements: Vec::new(),
            is_shared,
        };
        for statement in parse(text, input)? {
            let operands = statement
                .operands()
                .map(|matrix| fusion.bind(matrix))
                .try_collect()?;
            let target = fusion.bind(statement.target)?;
            fusion.statements.push(BoundStatement {
                statement,
                operands,
                target,
            });
        }
        Ok(fusion)
    }

    fn bind(&mut self, matrix: &'a str) -> Result<usize, String> {
        if let Some(known) = self
            .bindings
            .iter()
            .position(|binding| self.is_shared && binding.matrix == matrix)
        {
            return Ok(known);
        }
        let mut layout = [0; 5];
        for (value, part) in layout.iter_mut().zip(LAYOUT) {
            *value = integer(self.input, &format!("{matrix}_{part}"))?;
        }
        let [start, _, stride, across, ld] = layout;
        if stride == 0
            || across == 0
            || start + (integer(self.input, "M")? - 1).saturating_mul(stride) >= ld
        {
            return Err(format!(
                "the strides of `{matrix}` must be at least 1, and a column must fit into {matrix}_LD"
            ));
        }
        self.bindings.push(MatrixBinding {
            matrix,
            symbol: format!("m{}", self.bindings.len()),
            layout,
        });
        Ok(self.bindings.len() - 1)
    }

    /// The code for `width` elements from `row` down. It computes lane by lane, so any scalar C works in a statement.
    fn element(&self, width: i64) -> String {
        let lane = |binding: usize| format!("{}_held.at[lane]", self.bindings[binding].symbol);
        let vector = if width == 1 {
            "REAL".to_owned()
        } else {
            format!("JOIN(REAL, {width})")
        };
        let names = self
            .bindings
            .iter()
            .map(|binding| format!("{}_held", binding.symbol))
            .join(", ");
        let mut code = format!("union {{ {vector} whole; REAL at[{width}]; }} {names};\n");
        let mut is_held = vec![false; self.bindings.len()];
        for (number, bound) in self.statements.iter().enumerate() {
            for &operand in &bound.operands {
                if !std::mem::replace(&mut is_held[operand], true) {
                    code += &self.bindings[operand].transfer(width, &vector, false);
                }
            }
            code += &format!(
                "LANES({width}) {} = {};\n",
                lane(bound.target),
                bound.value(lane)
            );
            is_held[bound.target] = true;
            if self.statements[number + 1..]
                .iter()
                .all(|later| later.target != bound.target)
            {
                code += &self.bindings[bound.target].transfer(width, &vector, true);
            }
        }
        code
    }

    /// Sizes and layouts are arguments, so that one build serves many sizes.
    fn kernel(&self, preamble: &str, body: &str) -> Generated {
        let mut arguments = vec![
            ("M".to_owned(), "uint rows".to_owned()),
            ("N".to_owned(), "uint columns".to_owned()),
        ];
        arguments.extend(
            self.input
                .scalars
                .iter()
                .map(|name| ((*name).to_owned(), format!("REAL scalar_{name}"))),
        );
        for MatrixBinding { matrix, symbol, .. } in &self.bindings {
            let is_alone = self
                .bindings
                .iter()
                .filter(|other| other.matrix == *matrix)
                .count()
                == 1;
            arguments.push((
                (*matrix).to_owned(),
                format!(
                    "global REAL* {}{symbol}",
                    if is_alone { "restrict " } else { "" }
                ),
            ));
            arguments.extend(LAYOUT.map(|part| {
                (
                    format!("{matrix}_{part}"),
                    format!("uint {symbol}_{}", part.to_lowercase()),
                )
            }));
        }
        let (names, declarations): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        let source = format!(
            "#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define LANES(width) _Pragma(\"unroll\") for (uint lane = 0; lane < width; lane++)
{preamble}
kernel void maxpy({}) {{\n{body}\n}}\n",
            declarations.join(", ")
        );
        Generated::new(source).with_arguments(names)
    }
}

impl BoundStatement<'_> {
    /// The right-hand side, with `mention` giving the code for each binding.
    fn value(&self, mention: impl Fn(usize) -> String) -> String {
        let mut operands = self.operands.iter().map(|&binding| mention(binding));
        let parts = self.statement.value.iter().filter_map(|token| match token {
            Token::Matrix(_) => operands.next(),
            Token::Code(code) => Some(code.clone()),
        });
        parts.collect_vec().join(" ")
    }
}

impl MatrixBinding<'_> {
    fn address(&self, row: &str) -> String {
        let (name, stride) = (&self.symbol, self.layout[2]);
        let step = if stride == 1 {
            String::new()
        } else {
            format!(" * {name}_stride1")
        };
        format!(
            "({name} + {name}_start1 + (size_t)({row}){step} + ({name}_start2 + (size_t)column * {name}_stride2) * {name}_ld)"
        )
    }

    /// Loads or stores `width` elements in the widest way that the layout allows.
    fn transfer(&self, width: i64, vector: &str, is_store: bool) -> String {
        let [start, first_column, stride, across, ld] = self.layout;
        let (held, first) = (format!("{}_held", self.symbol), self.address("row"));
        let is_aligned = [start + first_column * ld, across * ld]
            .iter()
            .all(|offset| offset % width == 0);
        let assign = |memory: String, held: String| {
            if is_store {
                format!("{memory} = {held};\n")
            } else {
                format!("{held} = {memory};\n")
            }
        };
        match (stride == 1, is_aligned) {
            (true, true) => assign(
                format!("*(global {vector}*){first}"),
                format!("{held}.whole"),
            ),
            (true, false) if is_store => format!("vstore{width}({held}.whole, 0, {first});\n"),
            (true, false) => format!("{held}.whole = vload{width}(0, {first});\n"),
            _ => format!(
                "LANES({width}) {}",
                assign(
                    format!("*{}", self.address("row + lane")),
                    format!("{held}.at[lane]")
                )
            ),
        }
    }
}
