//! Writes the kernel of some statements.

use itertools::Itertools;
use tunelab_eval::{Generated, GeneratorInput};

use crate::binding::{LAYOUT, MatrixBinding, Transfer};
use crate::constants::{choice, integer};
use crate::statements::{Statement, Token, parse};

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

#[derive(Default)]
struct KernelArguments {
    /// What the problem file calls each.
    names: Vec<String>,
    declarations: Vec<String>,
}

impl KernelArguments {
    fn add(&mut self, name: &str, declaration: &str) {
        self.names.push(name.to_owned());
        self.declarations.push(declaration.to_owned());
    }
}

pub(crate) fn tuned(input: &GeneratorInput<'_>) -> Result<Generated, String> {
    let is_shared = choice(input, "BINDING", ["unique", "handle"])? == "handle";
    let fusion = Fusion::new(input, is_shared)?;
    let width = integer(input, "SIMD_WIDTH")?;
    if ![1, 2, 4, 8, 16].contains(&width) {
        return Err(format!("SIMD_WIDTH must be 1, 2, 4, 8 or 16, not {width}"));
    }
    let fetching = choice(input, "FETCHING", ["strided", "contiguous"])?;
    let each = if fetching == "contiguous" {
        "for (uint index = get_global_id(d) * STRETCH(extent, d), index##_end = min(index + STRETCH(extent, d), extent); \
         index < index##_end; index++)"
    } else {
        "for (uint index = get_global_id(d); index < extent; index += get_global_size(d))"
    };
    let whole = fusion.element(width);
    let single = fusion.element(1);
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
pub(crate) fn reference(input: &GeneratorInput<'_>) -> Result<Generated, String> {
    let is_shared = true;
    let fusion = Fusion::new(input, is_shared)?;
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

    /// The number of the binding for one mention of a matrix.
    fn bind(&mut self, matrix: &'a str) -> Result<usize, String> {
        let known = self
            .bindings
            .iter()
            .position(|binding| binding.matrix == matrix);
        if self.is_shared
            && let Some(known) = known
        {
            return Ok(known);
        }
        let number = self.bindings.len();
        self.bindings
            .push(MatrixBinding::new(self.input, matrix, number)?);
        Ok(number)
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
                if !is_held[operand] {
                    code += &self.bindings[operand].transfer(Transfer::Load, width, &vector);
                    is_held[operand] = true;
                }
            }
            code += &format!(
                "LANES({width}) {} = {};\n",
                lane(bound.target),
                bound.value(lane)
            );
            is_held[bound.target] = true;
            let later = &self.statements[number + 1..];
            let is_assigned_again = later.iter().any(|later| later.target == bound.target);
            if !is_assigned_again {
                code += &self.bindings[bound.target].transfer(Transfer::Store, width, &vector);
            }
        }
        code
    }

    /// Sizes and layouts are arguments, so that one build serves many sizes.
    fn arguments(&self) -> KernelArguments {
        let mut arguments = KernelArguments::default();
        arguments.add("M", "uint rows");
        arguments.add("N", "uint columns");
        for name in &self.input.scalars {
            arguments.add(name, &format!("REAL scalar_{name}"));
        }
        for MatrixBinding { matrix, symbol, .. } in &self.bindings {
            let of_matrix = self.bindings.iter().filter(|other| other.matrix == *matrix);
            let restrict = if of_matrix.count() == 1 {
                "restrict "
            } else {
                ""
            };
            arguments.add(matrix, &format!("global REAL* {restrict}{symbol}"));
            for part in LAYOUT {
                let declaration = format!("uint {symbol}_{}", part.to_lowercase());
                arguments.add(&format!("{matrix}_{part}"), &declaration);
            }
        }
        arguments
    }

    fn kernel(&self, preamble: &str, body: &str) -> Generated {
        let arguments = self.arguments();
        let source = format!(
            "#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define LANES(width) _Pragma(\"unroll\") for (uint lane = 0; lane < width; lane++)
{preamble}
kernel void maxpy({}) {{\n{body}\n}}\n",
            arguments.declarations.join(", ")
        );
        Generated::new(source).with_arguments(arguments.names)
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
