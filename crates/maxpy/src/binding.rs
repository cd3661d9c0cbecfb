//! Where a matrix lies in its buffer, and the code that loads and stores its elements.

use tunelab_eval::GeneratorInput;

use crate::constants::integer;

/// The constants `X_START1` and so on place a matrix `X` in its buffer.
pub(crate) const LAYOUT: [&str; 5] = ["START1", "START2", "STRIDE1", "STRIDE2", "LD"];

/// One set of kernel arguments for a matrix.
pub(crate) struct MatrixBinding<'a> {
    pub(crate) matrix: &'a str,
    /// What its arguments and its value are called in the source.
    pub(crate) symbol: String,
    layout: MatrixLayout,
}

/// The values of [`LAYOUT`].
struct MatrixLayout {
    first_row: i64,
    first_column: i64,
    row_stride: i64,
    column_stride: i64,
    leading_dimension: i64,
}

#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Load,
    Store,
}

impl MatrixLayout {
    fn read(input: &GeneratorInput<'_>, matrix: &str) -> Result<Self, String> {
        let constant = |part: &str| integer(input, &format!("{matrix}_{part}"));
        let layout = Self {
            first_row: constant("START1")?,
            first_column: constant("START2")?,
            row_stride: constant("STRIDE1")?,
            column_stride: constant("STRIDE2")?,
            leading_dimension: constant("LD")?,
        };
        let has_strides = layout.row_stride > 0 && layout.column_stride > 0;
        if !has_strides || !layout.holds_column(integer(input, "M")?) {
            return Err(format!(
                "the strides of `{matrix}` must be at least 1, and a column must fit into {matrix}_LD"
            ));
        }
        Ok(layout)
    }

    fn holds_column(&self, rows: i64) -> bool {
        let span = (rows - 1).saturating_mul(self.row_stride);
        self.first_row.saturating_add(span) < self.leading_dimension
    }

    /// Whether every column starts at a multiple of `width` elements.
    fn is_aligned(&self, width: i64) -> bool {
        let start = self.first_row + self.first_column * self.leading_dimension;
        let step = self.column_stride * self.leading_dimension;
        start % width == 0 && step % width == 0
    }
}

impl<'a> MatrixBinding<'a> {
    pub(crate) fn new(
        input: &GeneratorInput<'_>,
        matrix: &'a str,
        number: usize,
    ) -> Result<Self, String> {
        Ok(Self {
            matrix,
            symbol: format!("m{number}"),
            layout: MatrixLayout::read(input, matrix)?,
        })
    }

    pub(crate) fn address(&self, row: &str) -> String {
        let name = &self.symbol;
        let step = if self.layout.row_stride == 1 {
            String::new()
        } else {
            format!(" * {name}_stride1")
        };
        format!(
            "({name} + {name}_start1 + (size_t)({row}){step} + ({name}_start2 + (size_t)column * {name}_stride2) * {name}_ld)"
        )
    }

    /// Loads or stores `width` elements in the widest way that the layout allows.
    pub(crate) fn transfer(&self, transfer: Transfer, width: i64, vector: &str) -> String {
        let held = format!("{}_held", self.symbol);
        if self.layout.row_stride != 1 {
            let memory = format!("*{}", self.address("row + lane"));
            let each_lane = transfer.assignment(&memory, &format!("{held}.at[lane]"));
            return format!("LANES({width}) {each_lane}");
        }
        let first = self.address("row");
        if self.layout.is_aligned(width) {
            let memory = format!("*(global {vector}*){first}");
            return transfer.assignment(&memory, &format!("{held}.whole"));
        }
        match transfer {
            Transfer::Load => format!("{held}.whole = vload{width}(0, {first});\n"),
            Transfer::Store => format!("vstore{width}({held}.whole, 0, {first});\n"),
        }
    }
}

impl Transfer {
    fn assignment(self, memory: &str, held: &str) -> String {
        match self {
            Self::Load => format!("{held} = {memory};\n"),
            Self::Store => format!("{memory} = {held};\n"),
        }
    }
}
