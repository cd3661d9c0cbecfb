//! Reads the numbers of a CSV table, in which a point or a comma can also separate thousands.

use tunelab_space::Value;

use crate::read_options::DecimalMark;

/// What a table shows, and its user says, about its numbers.
pub(super) struct Notation {
    separator: u8,
    given: Option<DecimalMark>,
    shown: Marks,
}

/// The marks that some number proves to be decimal, as `2.5` and `0,125` do.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
}

pub(super) struct ReadColumn {
    pub(super) cells: Vec<Option<Value>>,
    /// The first row whose number can be read in two ways.
    pub(super) doubtful_row: Option<usize>,
}

/// Whether a cell is a number in some notation.
pub(super) fn is_numeric(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
        && cell.contains(|c: char| c.is_ascii_digit())
        && cell
            .chars()
            .all(|c| c.is_ascii_digit() || c.is_whitespace() || "+-.,'’eE".contains(c))
}

/// Whether a cell begins like `1,333` or `12 000`.
pub(super) fn has_thousands(cell: &str) -> bool {
    let mut groups = cell
        .trim_start_matches(['-', '+'])
        .split(|c: char| !c.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    is_numeric(cell)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.next().is_some_and(|group| group.len() == 3)
        && !cell.contains(['e', 'E'])
}

pub(super) fn describe_doubt(cell: &str, heading: &str) -> String {
    format!(
        "`{cell}` under `{heading}` is ambiguous, since a point or a comma can also separate thousands; name the \
         decimal mark with --decimal point or --decimal comma"
    )
}

/// The only mark of a number that has one.
fn mark_of(cell: &str) -> Option<DecimalMark> {
    if !cell.contains(['.', ',']) || !is_numeric(cell) {
        None
    } else if cell.contains('.') {
        cell.parse::<f64>().ok().map(|_| DecimalMark::Point)
    } else {
        cell.replace(',', ".")
            .parse::<f64>()
            .ok()
            .map(|_| DecimalMark::Comma)
    }
}

impl Marks {
    fn shown_by<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut marks = Self::default();
        for cell in cells {
            match mark_of(cell) {
                Some(_) if has_thousands(cell) => {}
                Some(DecimalMark::Point) => marks.point = true,
                Some(DecimalMark::Comma) => marks.comma = true,
                None => {}
            }
        }
        marks
    }

    /// Whether `mark` is the decimal one, if these marks tell.
    fn confirm(self, mark: DecimalMark) -> Option<bool> {
        match (self.point, self.comma) {
            (false, false) => None,
            (true, true) => Some(false),
            (point, _) => Some(point == (mark == DecimalMark::Point)),
        }
    }
}

impl Notation {
    pub(super) fn new<'a>(
        separator: u8,
        given: Option<DecimalMark>,
        cells: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self {
            separator,
            given,
            shown: Marks::shown_by(cells),
        }
    }

    pub(super) fn read(&self, texts: &[&str]) -> ReadColumn {
        let cells = texts
            .iter()
            .map(|text| (!text.is_empty()).then(|| self.value(text)))
            .collect();
        let doubtful_row = if self.given.is_some() {
            None
        } else {
            self.find_doubt(texts)
        };
        ReadColumn {
            cells,
            doubtful_row,
        }
    }

    fn value(&self, text: &str) -> Value {
        if let Ok(whole) = text.parse::<i64>() {
            return whole.into();
        }
        if !is_numeric(text) {
            return Value::from_text(text);
        }
        let plain = match self.given {
            Some(DecimalMark::Point) => without_thousands(text, '.'),
            Some(DecimalMark::Comma) => without_thousands(text, ','),
            // Between decimal points, a quoted `16,16` is a pair.
            None if self.separator == b',' && self.shown.point => Some(text.to_owned()),
            None => Some(text.replace(',', ".")),
        };
        let number = plain
            .as_deref()
            .map(Value::from_text)
            .filter(|value| value.as_str().is_none());
        number.unwrap_or_else(|| text.into())
    }

    /// A number such as `1.250` is a fraction only if its column, or else the table, bears that out.
    fn find_doubt(&self, texts: &[&str]) -> Option<usize> {
        let own = Marks::shown_by(texts.iter().copied());
        let largest_whole = texts
            .iter()
            .filter_map(|text| text.parse::<u64>().ok())
            .filter(|&n| n > 0)
            .max();
        let usual = if self.separator == b';' {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        };
        texts.iter().position(|text| {
            let Some(mark) = mark_of(text).filter(|_| has_thousands(text)) else {
                return false;
            };
            if self.value(text).as_str().is_some() {
                return false;
            }
            if let Some(is_decimal) = own.confirm(mark) {
                return !is_decimal;
            }
            // A program that writes `1.250` does not write `750` in the same column, unless it groups digits.
            let is_mixed = largest_whole
                .is_some_and(|whole| whole < 1000 && (whole >= 100 || text.ends_with('0')));
            match self.shown.confirm(mark) {
                Some(is_decimal) => !is_decimal || is_mixed,
                None => {
                    mark != usual || is_mixed || (self.separator != b',' && largest_whole.is_some())
                }
            }
        })
    }
}

/// The number with a decimal point and no grouping, unless its groups are not of three digits.
fn without_thousands(text: &str, decimal: char) -> Option<String> {
    let (whole, fraction) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
    let mut groups = whole.split(|c: char| c.is_whitespace() || ".,'’".contains(c));
    let mut plain = groups.next()?.to_owned();
    for group in groups {
        if group.len() != 3 || !has_thousands(whole) {
            return None;
        }
        plain.push_str(group);
    }
    Some(plain + &fraction.replace(decimal, "."))
}
