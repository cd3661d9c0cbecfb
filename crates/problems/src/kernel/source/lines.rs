//! A source's lines as the preprocessor sees them: continued ones joined, and comments gone.

use std::iter::Peekable;

/// One logical line.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Line {
    /// The line of the file on which its code begins, from 1.
    pub(super) number: usize,
    pub(super) code: String,
}

impl Line {
    /// A preprocessor directive's name, and the rest of its line.
    pub(super) fn directive(&self) -> Option<(&str, &str)> {
        let rest = self
            .code
            .strip_prefix('#')
            .or_else(|| self.code.strip_prefix("%:"))?;
        let (name, rest) = leading_word(rest.trim_start());
        Some((name, rest.trim()))
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The name that a text begins with, which can be empty, and what follows it.
pub(super) fn leading_word(text: &str) -> (&str, &str) {
    text.split_at(
        text.find(|character| !is_in_word(character))
            .unwrap_or(text.len()),
    )
}

/// The names and numbers in a text.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_in_word(character))
        .filter(|word| !word.is_empty())
}

/// A text in which each word that `replacement` knows is replaced.
pub(crate) fn replace_words(text: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let mut replaced = String::new();
    for piece in text.split_inclusive(|character| !is_in_word(character)) {
        let (word, rest) = leading_word(piece);
        replaced += &replacement(word).unwrap_or_else(|| word.to_owned());
        replaced += rest;
    }
    replaced
}

/// The lines that hold any code.
pub(super) fn logical_lines(text: &str) -> Vec<Line> {
    let mut characters = joined(text).peekable();
    let mut lines = Vec::new();
    let mut line = Line {
        number: 0,
        code: String::new(),
    };
    let mut open_quote = None;
    while let Some((character, number)) = characters.next() {
        if line.code.is_empty() {
            line.number = number;
        }
        let next = characters.peek().map(|&(next, _)| next);
        match (character, open_quote) {
            ('\n', _) => {
                open_quote = None;
                if !line.code.is_empty() {
                    lines.push(Line {
                        number: line.number,
                        code: std::mem::take(&mut line.code),
                    });
                }
            }
            ('\\', Some(_)) if next != Some('\n') => {
                line.code.push(character);
                line.code
                    .extend(characters.next().map(|(escaped, _)| escaped));
            }
            (_, Some(quote)) => {
                line.code.push(character);
                if character == quote {
                    open_quote = None;
                }
            }
            ('/', None) if next == Some('/') => {
                while characters.next_if(|&(next, _)| next != '\n').is_some() {}
            }
            ('/', None) if next == Some('*') => {
                skip_block_comment(&mut characters);
                if !line.code.is_empty() {
                    line.code.push(' ');
                }
            }
            ('"' | '\'', None) => {
                open_quote = Some(character);
                line.code.push(character);
            }
            _ if character.is_whitespace() && line.code.is_empty() => {}
            _ => line.code.push(character),
        }
    }
    lines
}

/// Each character with the number of its line, less each backslash that ends a line and that line's end.
fn joined(text: &str) -> impl Iterator<Item = (char, usize)> {
    // The empty line at the end closes a last line that is continued.
    text.lines()
        .chain([""])
        .zip(1..)
        .flat_map(|(line, number)| {
            let (kept, end) = match line.trim_end().strip_suffix('\\') {
                Some(continued) => (continued, None),
                None => (line, Some('\n')),
            };
            kept.chars()
                .chain(end)
                .map(move |character| (character, number))
        })
}

/// Goes on from the star that opens a comment to behind its end.
fn skip_block_comment(characters: &mut Peekable<impl Iterator<Item = (char, usize)>>) {
    characters.next();
    while let Some((character, _)) = characters.next() {
        if character == '*' && characters.next_if(|&(next, _)| next == '/').is_some() {
            return;
        }
    }
}
