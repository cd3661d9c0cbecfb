//! Reads statements such as `C = alpha*A + beta*exp(B)`.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use tunelab_eval::GeneratorInput;
use tunelab_space::suggestion;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?<name>[A-Za-z_]\w*)(?<call>\s*\()?|(?<sign>[<>=!]=|&&|\|\||[-+*/(),?:<>!])|\S";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(crate) enum Token<'a> {
    /// A mention of a matrix.
    Matrix(&'a str),
    /// OpenCL C that stands as it is.
    Code(String),
}

pub(crate) struct Statement<'a> {
    pub(crate) target: &'a str,
    pub(crate) value: Vec<Token<'a>>,
}

impl<'a> Statement<'a> {
    /// The matrices that it reads, once for each mention.
    pub(crate) fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.value.iter().filter_map(|token| match token {
            Token::Matrix(name) => Some(*name),
            Token::Code(_) => None,
        })
    }
}

/// Statements are apart by `;` or line breaks, and assign with `=`, `+=`, `-=`, `*=` or `/=`.
pub(crate) fn parse<'a>(
    text: &'a str,
    input: &GeneratorInput<'_>,
) -> Result<Vec<Statement<'a>>, String> {
    let mut statements = Vec::new();
    for written in text.split([';', '\n']).map(str::trim) {
        if written.is_empty() {
            continue;
        }
        let parsed =
            statement(written, input).map_err(|cause| format!("in `{written}`: {cause}"))?;
        statements.push(parsed);
    }
    if statements.is_empty() {
        return Err("there is no statement".to_owned());
    }
    Ok(statements)
}

fn statement<'a>(text: &'a str, input: &GeneratorInput<'_>) -> Result<Statement<'a>, String> {
    let (left, right) = text
        .split_once('=')
        .ok_or("a statement has the form MATRIX = VALUE")?;
    let target = left.strip_suffix(['+', '-', '*', '/']).unwrap_or(left);
    let operator = &left[target.len()..];
    let target = target.trim();
    if !input.buffers.contains(&target) {
        return Err(format!(
            "`{target}` is not a matrix{}",
            suggestion(target, input.buffers.iter().copied())
        ));
    }
    if right.trim().is_empty() || right.matches('(').count() != right.matches(')').count() {
        return Err("the value is missing, or a bracket has no partner".to_owned());
    }
    let mut value = tokens(right, input)?;
    if !operator.is_empty() {
        // `A += B` becomes `A = A + (B)`.
        value.insert(0, Token::Matrix(target));
        value.insert(1, Token::Code(format!("{operator} (")));
        value.push(Token::Code(")".to_owned()));
    }
    Ok(Statement { target, value })
}

fn tokens<'a>(text: &'a str, input: &GeneratorInput<'_>) -> Result<Vec<Token<'a>>, String> {
    if text.contains("**") {
        return Err("for a power, write pow(x, y)".to_owned());
    }
    TOKEN
        .captures_iter(text)
        .map(|found| token(&found, input))
        .collect()
}

fn token<'a>(found: &Captures<'a>, input: &GeneratorInput<'_>) -> Result<Token<'a>, String> {
    let text = &found[0];
    if found.name("number").is_some() {
        // Without the cast, `1/2` would be 0 and `0.5` would make single precision double.
        return Ok(Token::Code(format!("(REAL){text}")));
    }
    if found.name("sign").is_some() {
        return Ok(Token::Code(text.to_owned()));
    }
    let Some(name) = found.name("name") else {
        return Err(format!("`{text}` cannot be part of a value"));
    };
    let name = name.as_str();
    if found.name("call").is_some() {
        Ok(Token::Code(format!("{name}(")))
    } else if input.buffers.contains(&name) {
        Ok(Token::Matrix(name))
    } else if input.scalars.contains(&name) {
        Ok(Token::Code(format!("scalar_{name}")))
    } else if input.values.contains_key(name) {
        Ok(Token::Code(format!("(REAL){name}")))
    } else {
        let known = input.buffers.iter().chain(&input.scalars).copied();
        Err(format!("unknown name `{name}`{}", suggestion(name, known)))
    }
}
