//! Reads the numbers of a CSV table, in which a point or a comma can also separate thousands.

use std::cell::LazyCell;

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

/// What one column shows about its numbers.
struct ColumnSurvey {
    shown: Marks,
    /// The largest whole number above 0.
    largest_whole: Option<u64>,
}

pub(super) struct ReadColumn {
    pub(super) cells: Vec<Option<Value>>,
    /// The first row whose number can be read in two ways.
    pub(super) doubtful_row: Option<usize>,
}

/// Whether a cell is a number in some notation.
pub(super) fn is_numeric(cell: &str) -> bool {
    let starts_like_number = cell.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    let can_be_in_number =
        |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-.,'’eE".contains(c);
    starts_like_number
        && cell.contains(|c: char| c.is_ascii_digit())
        && cell.chars().all(can_be_in_number)
}

/// Whether a cell begins like `1,333` or `12 000`.
pub(super) fn has_thousands(cell: &str) -> bool {
    // This sees every cell of a table, so what rules most of them out comes first.
    if cell.len() < "1,333".len() {
        return false;
    }
    let unsigned = cell.trim_start_matches(['-', '+']);
    let first_group = leading_digits(unsigned);
    if !(1..=3).contains(&first_group) || unsigned.starts_with('0') {
        return false;
    }
    let mut rest = unsigned[first_group..].chars();
    let has_second_group = rest.next().is_some() && leading_digits(rest.as_str()) == 3;
    has_second_group && is_numeric(cell) && !cell.contains(['e', 'E'])
}

/// How many digits a text starts with, counted no further than four.
fn leading_digits(text: &str) -> usize {
    text.bytes().take(4).take_while(u8::is_ascii_digit).count()
}

pub(super) fn describe_doubt(cell: &str, heading: &str) -> String {
    format!(
        "`{cell}` under `{heading}` is ambiguous, since a point or a comma can also separate thousands; name the \
         decimal mark with --decimal point or --decimal comma"
    )
}

/// The only mark of a number that has one.
fn mark_of(cell: &str) -> Option<DecimalMark> {
    if !is_numeric(cell) {
        return None;
    }
    if cell.contains('.') && cell.parse::<f64>().is_ok() {
        return Some(DecimalMark::Point);
    }
    if cell.contains(',') && cell.replace(',', ".").parse::<f64>().is_ok() {
        return Some(DecimalMark::Comma);
    }
    None
}

impl Marks {
    fn shown_by<'a>(cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut marks = Self::default();
        for cell in cells {
            // Once a mark is proven, the other numbers that have it need not be parsed.
            let may_show_more =
                (!marks.point && cell.contains('.')) || (!marks.comma && cell.contains(','));
            if !may_show_more || has_thousands(cell) {
                continue;
            }
            match mark_of(cell) {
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
            (true, false) => Some(mark == DecimalMark::Point),
            (false, true) => Some(mark == DecimalMark::Comma),
        }
    }
}

impl ColumnSurvey {
    fn of(texts: &[&str]) -> Self {
        let wholes = texts.iter().filter_map(|text| text.parse::<u64>().ok());
        Self {
            shown: Marks::shown_by(texts.iter().copied()),
            largest_whole: wholes.filter(|&whole| whole > 0).max(),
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
        let is_plain = self.given.is_none() && !text.contains(',');
        if is_plain || !is_numeric(text) {
            return Value::from_text(text);
        }
        let plain = match self.given {
            Some(DecimalMark::Point) => without_thousands(text, '.'),
            Some(DecimalMark::Comma) => without_thousands(text, ','),
            // Between decimal points, a quoted `16,16` is a pair.
            None if self.separator == b',' && self.shown.point => Some(text.to_owned()),
            None => Some(text.replace(',', ".")),
        };
        match plain.as_deref().map(Value::from_text) {
            None | Some(Value::Str(_)) => text.into(),
            Some(number) => number,
        }
    }

    /// A number such as `1.250` is a fraction only if its column, or else the table, bears that out.
    fn find_doubt(&self, texts: &[&str]) -> Option<usize> {
        // Most columns have no such number, and are spared the survey.
        let survey = LazyCell::new(|| ColumnSurvey::of(texts));
        texts
            .iter()
            .position(|text| has_thousands(text) && self.is_ambiguous(text, &survey))
    }

    /// Whether a cell that begins like `1,333` can be read in two ways.
    fn is_ambiguous(&self, text: &str, column: &ColumnSurvey) -> bool {
        let Some(mark) = mark_of(text) else {
            return false;
        };
        if self.value(text).as_str().is_some() {
            return false;
        }
        if let Some(is_decimal) = column.shown.confirm(mark) {
            return !is_decimal;
        }
        // A program that writes `1.250` does not write `750` in the same column, unless it groups digits.
        let is_mixed = column
            .largest_whole
            .is_some_and(|whole| whole < 1000 && (whole >= 100 || text.ends_with('0')));
        if is_mixed {
            return true;
        }
        if let Some(is_decimal) = self.shown.confirm(mark) {
            return !is_decimal;
        }
        let has_whole_numbers = column.largest_whole.is_some();
        mark != self.usual_mark() || (self.separator != b',' && has_whole_numbers)
    }

    fn usual_mark(&self) -> DecimalMark {
        if self.separator == b';' {
            DecimalMark::Comma
        } else {
            DecimalMark::Point
        }
    }
}

/// The number with a decimal point and no grouping, unless its groups are not of three digits.
fn without_thousands(text: &str, decimal: char) -> Option<String> {
    let end_of_whole = text.find([decimal, 'e', 'E']).unwrap_or(text.len());
    let (whole, fraction) = text.split_at(end_of_whole);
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
