//! Figures as PDF, with their fonts embedded as publishers ask.

use std::io;
use std::sync::{Arc, LazyLock};

use svg2pdf::usvg::fontdb::{Database, Source};
use svg2pdf::usvg::{Options, Tree};
use svg2pdf::{ConversionOptions, PageOptions};

use super::canvas::has_letter;

/// The font that figures are laid out with, which does not depend on the computer.
static OWN_FONT: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_font_source(Source::Binary(Arc::new(dejavu::sans::regular())));
    Arc::new(fonts)
});

/// The computer's fonts too, for letters that the first lacks.
static ALL_FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| {
    let mut fonts = Database::clone(&OWN_FONT);
    fonts.load_system_fonts();
    Arc::new(fonts)
});

/// A figure of a report as PDF, from its SVG.
pub fn pdf_of(svg: &str) -> io::Result<Vec<u8>> {
    let fonts = if svg.chars().all(has_letter) {
        &OWN_FONT
    } else {
        &ALL_FONTS
    };
    let options = Options {
        fontdb: Arc::clone(fonts),
        ..Options::default()
    };
    let tree = Tree::from_str(svg, &options).map_err(io::Error::other)?;
    svg2pdf::to_pdf(
        &tree,
        ConversionOptions::default(),
        PageOptions { dpi: options.dpi },
    )
    .map_err(|error| io::Error::other(error.to_string()))
}
