//! Reads statements such as `C = alpha*A + beta*exp(B)`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;
use tunelab_eval::GeneratorInput;
use tunelab_space::suggestion;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?<name>[A-Za-z_]\w*)(?<call>\s*\()?|(?<sign>[<>=!]=|&&|\|\||[-+*/(),?:<>!])|\S";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(super) enum Token<'a> {
    /// A mention of a matrix.
    Matrix(&'a str),
    /// OpenCL C that stands as it is.
    Code(String),
}

pub(super) struct Statement<'a> {
    pub(super) target: &'a str,
    pub(super) value: Vec<Token<'a>>,
}

impl<'a> Statement<'a> {
    /// The matrices that it reads, once for each mention.
    pub(super) fn operands(&self) -> impl Iterator<Item = &'a str> {
        self.value.iter().filter_map(|token| {
            if let Token::Matrix(name) = token {
                Some(*name)
            } else {
                None
            }
        })
    }
}

/// Statements are apart by `;` or line breaks, and assign with `=`, `+=`, `-=`, `*=` or `/=`.
pub(super) fn parse<'a>(
    text: &'a str,
    input: &GeneratorInput<'_>,
) -> Result<Vec<Statement<'a>>, String> {
    let written = text
        .split([';', '\n'])
        .map(str::trim)
        .filter(|statement| !statement.is_empty());
    let parsed =
        written.map(|text| statement(text, input).map_err(|cause| format!("in `{text}`: {cause}")));
    let statements: Vec<_> = parsed.try_collect()?;
    if statements.is_empty() {
        Err("there is no statement".to_owned())
    } else {
        Ok(statements)
    }
}

fn statement<'a>(text: &'a str, input: &GeneratorInput<'_>) -> Result<Statement<'a>, String> {
    let (left, right) = text
        .split_once('=')
        .ok_or("a statement has the form MATRIX = VALUE")?;
    let target = left.strip_suffix(['+', '-', '*', '/']).unwrap_or(left);
    let (operator, target) = (&left[target.len()..], target.trim());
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
        value.splice(
            ..0,
            [Token::Matrix(target), Token::Code(format!("{operator} ("))],
        );
        value.push(Token::Code(")".to_owned()));
    }
    Ok(Statement { target, value })
}

fn tokens<'a>(text: &'a str, input: &GeneratorInput<'_>) -> Result<Vec<Token<'a>>, String> {
    let token = |found: regex_lite::Captures<'a>| match found.name("name").map(|name| name.as_str())
    {
        // Without the cast, `1/2` would be 0 and `0.5` would make single precision double.
        None if found.name("number").is_some() => Ok(Token::Code(format!("(REAL){}", &found[0]))),
        None if found.name("sign").is_some() => Ok(Token::Code(found[0].to_owned())),
        None => Err(format!("`{}` cannot be part of a value", &found[0])),
        Some(function) if found.name("call").is_some() => Ok(Token::Code(format!("{function}("))),
        Some(name) if input.buffers.contains(&name) => Ok(Token::Matrix(name)),
        Some(name) if input.scalars.contains(&name) => Ok(Token::Code(format!("scalar_{name}"))),
        Some(name) if input.values.contains_key(name) => Ok(Token::Code(format!("(REAL){name}"))),
        Some(name) => Err(format!(
            "unknown name `{name}`{}",
            suggestion(name, input.buffers.iter().chain(&input.scalars).copied())
        )),
    };
    if text.contains("**") {
        return Err("for a power, write pow(x, y)".to_owned());
    }
    TOKEN.captures_iter(text).map(token).collect()
}
