//! The report as one HTML page that needs no other file and runs no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::sections::{PageBlock, ReportSection};
use crate::table::{Cell, ReportTable};
use crate::words::printable;

/// Figures are drawn for print; a screen shows each of their points as this many pixels.
const ZOOM: f64 = 1.9;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(crate) fn page(title: &str, subtitle: &str, sections: &[ReportSection]) -> String {
    let anchor = |section: &ReportSection| section.title.to_lowercase().replace(' ', "-");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (printable(title)) " · tunelab" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { (printable(title)) }
                    p { (printable(subtitle)) }
                    nav {
                        @for section in sections {
                            a href={ "#" (anchor(section)) } { (section.title) }
                        }
                    }
                }
                main {
                    @for section in sections {
                        section id=(anchor(section)) {
                            h2 { (section.title) }
                            (blocks(&section.blocks))
                        }
                    }
                }
            }
        }
    };
    page.into_string()
}

fn blocks(content: &[PageBlock]) -> Markup {
    html! {
        @for block in content {
            @match block {
                PageBlock::Verdict(text) => p.verdict { (printable(text)) },
                PageBlock::Text(text) => p { (printable(text)) },
                PageBlock::References(entries) => pre { (entries) },
                PageBlock::Caveats(texts) if texts.is_empty() => {},
                PageBlock::Caveats(texts) => ul.caveats {
                    @for text in texts { li { (text) } }
                },
                PageBlock::Table(content) => (table(&content.abridged())),
                PageBlock::Figures(figures) if figures.is_empty() => {},
                PageBlock::Figures(figures) => .figures {
                    @for figure in figures {
                        figure {
                            @let pixels = (figure.width() * ZOOM).round();
                            div style={ "width:" (pixels) "px" } { (PreEscaped(figure.to_svg())) }
                            figcaption { (figure.caption) }
                        }
                    }
                },
                PageBlock::Folded(title, inner) => details { summary { (title) } (blocks(inner)) },
            }
        }
    }
}

fn table(table: &ReportTable) -> Markup {
    let classes: Vec<_> = (0..table.headings.len())
        .map(|column| (!table.is_flush_left(column)).then_some("number"))
        .collect();
    html! {
        figure.table {
            .scroll {
                table {
                    thead {
                        tr {
                            @for (heading, class) in table.headings.iter().zip(&classes) {
                                th class=[class] { (heading.value_text()) }
                            }
                        }
                    }
                    tbody {
                        @for row in &table.rows {
                            tr {
                                @for (content, class) in row.iter().zip(&classes) {
                                    td class=[class] { (cell(content)) }
                                }
                            }
                        }
                    }
                }
            }
            figcaption { (table.full_caption()) }
        }
    }
}

fn cell(cell: &Cell) -> Markup {
    html! {
        @if let Cell::Best(_) = cell { strong { (cell.value_text()) } } @else { (cell.value_text()) }
        @if let Some(interval) = cell.interval_text() { "\u{a0}" small { (interval) } }
    }
}
