//! The part of C++ that CLBlast's tables are written in: nested initialisers.

use crate::Error;

/// Twice what a table needs.
const MAX_DEPTH: usize = 16;

pub(super) struct Item<'a> {
    pub(super) line: usize,
    pub(super) content: Content<'a>,
}

pub(super) enum Content<'a> {
    /// A name or a number.
    Word(&'a str),
    Text(String),
    /// What stands between braces. A type before them, as in `Name{"…"}`, is dropped.
    List(Vec<Item<'a>>),
}

/// The value of each definition `… = { … }` in a text.
pub(super) fn initialisers(text: &str) -> Result<Vec<Item<'_>>, Error> {
    let mut scanner = Scanner {
        rest: text,
        line: 1,
    };
    let mut found = Vec::new();
    while let Some(next) = scanner.peek()? {
        if next == '"' {
            scanner.text()?;
            continue;
        }
        scanner.advance(next.len_utf8());
        if next == '=' && scanner.peek()? == Some('{') {
            found.push(scanner.item(0)?);
        }
    }
    Ok(found)
}

struct Scanner<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Scanner<'a> {
    fn fault(&self, cause: impl Into<String>) -> Error {
        Error::Malformed(self.line, cause.into())
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        self.line += passed.matches('\n').count();
        passed
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()))
    }

    /// The next character after spaces, comments and preprocessor lines.
    fn peek(&mut self) -> Result<Option<char>, Error> {
        loop {
            self.take_while(char::is_whitespace);
            if self.rest.starts_with("//") || self.rest.starts_with('#') {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let length = comment
                    .find("*/")
                    .ok_or_else(|| self.fault("this comment has no end"))?;
                self.advance(length + 4);
            } else {
                return Ok(self.rest.chars().next());
            }
        }
    }

    fn item(&mut self, depth: usize) -> Result<Item<'a>, Error> {
        let next = self.peek()?;
        let line = self.line;
        let content = match next {
            Some('"') => Content::Text(self.text()?),
            Some('{') => Content::List(self.list(depth)?),
            Some(other) => {
                let word = self.take_while(|c| c.is_ascii_alphanumeric() || "_:.-".contains(c));
                if word.is_empty() {
                    return Err(self.fault(format!("`{other}` stands where a value belongs")));
                }
                let is_type = matches!(word, "Name" | "Params");
                if is_type && self.peek()? == Some('{') {
                    Content::List(self.list(depth)?)
                } else {
                    Content::Word(word)
                }
            }
            None => return Err(self.fault("the file ends inside a table")),
        };
        Ok(Item { line, content })
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Item<'a>>, Error> {
        if depth == MAX_DEPTH {
            return Err(self.fault(format!("braces are nested more than {MAX_DEPTH} deep")));
        }
        let opened = self.line;
        self.advance(1);
        let mut items = Vec::new();
        while self.peek()? != Some('}') {
            items.push(self.item(depth + 1)?);
            match self.peek()? {
                Some(',') => {
                    self.advance(1);
                }
                Some('}') => {}
                _ => {
                    return Err(self.fault(format!(
                        "a comma is missing, or the end of the list from line {opened}"
                    )));
                }
            }
        }
        self.advance(1);
        Ok(items)
    }

    fn text(&mut self) -> Result<String, Error> {
        self.advance(1);
        let mut bytes = Vec::new();
        loop {
            bytes.extend(self.take_while(|c| !"\"\\\n".contains(c)).bytes());
            let octal = self
                .rest
                .get(1..4)
                .and_then(|digits| u8::from_str_radix(digits, 8).ok());
            let (byte, length) = match (self.rest.as_bytes(), octal) {
                ([b'"', ..], _) => break,
                ([b'\\', escaped @ (b'"' | b'\'' | b'\\' | b'?'), ..], _) => (*escaped, 2),
                ([b'\\', ..], Some(byte)) => (byte, 4),
                ([b'\\', ..], None) => return Err(self.fault("this string has an unknown escape")),
                _ => return Err(self.fault("this string has no end")),
            };
            bytes.push(byte);
            self.advance(length);
        }
        self.advance(1);
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
