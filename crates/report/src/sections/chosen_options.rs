//! Options that a search chose on training problems, as they fare on the others.

use itertools::Itertools;
use tunelab_records::journal::OptionSearch;

use super::against::against_each;
use super::block::PageBlock;
use crate::figure::{Chart, ChartAxis, Figure, Series, Style};
use crate::name::{option_text, value_text};
use crate::study::Study;
use crate::table::{Cell, ReportTable, row};
use crate::words::{counted, file_stem, listed, p_value, printable};

/// A started strategy whose options were searched.
struct Tuned<'a> {
    study: &'a Study<'a>,
    strategy: usize,
    search: &'a OptionSearch,
}

fn all_tuned<'a>(study: &'a Study<'a>) -> impl Iterator<Item = Tuned<'a>> {
    study.in_order().into_iter().filter_map(move |strategy| {
        let search = study.strategies[strategy].plan.search.as_ref()?;
        Some(Tuned {
            study,
            strategy,
            search,
        })
    })
}

pub(super) fn blocks(study: &Study) -> Vec<PageBlock> {
    let mut blocks = Vec::new();
    for tuned in all_tuned(study) {
        blocks.push(PageBlock::Verdict(tuned.verdict()));
        blocks.push(PageBlock::Text(tuned.origin()));
        if tuned.search.folds.is_empty() {
            blocks.push(PageBlock::Table(tuned.table()));
            blocks.push(PageBlock::Figures(vec![tuned.figure()]));
        } else {
            blocks.push(PageBlock::Table(tuned.folds()));
        }
    }
    blocks
}

/// The lines that follow a printed ranking.
pub(crate) fn chosen_options_text(study: &Study) -> Vec<String> {
    let lines = all_tuned(study).flat_map(|tuned| [tuned.origin(), tuned.verdict()]);
    lines.map(|line| printable(&line)).collect()
}

impl Tuned<'_> {
    fn origin(&self) -> String {
        let search = self.search;
        if !search.folds.is_empty() {
            return format!(
                "For {}, {} chose options {} times, each time with one family of problems left out. Each family was run with the options that were chosen without it.",
                self.study.name(self.strategy),
                search.searcher,
                search.folds.len()
            );
        }
        let plan = self.study.strategies[self.strategy].plan;
        let mut settings = search
            .values
            .keys()
            .map(|option| format!("{option} = {}", option_text(plan, option)));
        let mut text = format!(
            "For {}, {} chose {} among {}, with {} each on {}.",
            self.study.name(self.strategy),
            search.searcher,
            settings.join(", "),
            counted(search.candidates.len(), "candidate"),
            counted(search.repeats, "repeat"),
            listed(&search.problems)
        );
        let failed = search
            .candidates
            .iter()
            .filter(|tried| tried.area.is_none())
            .count();
        if failed > 0 {
            text += &format!(" The strategy failed with {failed} of them.");
        }
        text
    }

    fn verdict(&self) -> String {
        let study = self.study;
        let name = study.name(self.strategy);
        let defaults = study.find(&self.search.defaults);
        let Some(line) = against_each(study, self.strategy, defaults.as_slice()).pop() else {
            return format!(
                "This report has no runs of {} to hold {name} against.",
                self.search.defaults
            );
        };
        let options = |strategy: usize| &study.strategies[strategy].plan.options;
        if self.search.folds.is_empty() && options(self.strategy) == options(line.other) {
            return format!("The search found nothing better than the defaults of {name}.");
        }
        let finding = match line.is_above() {
            Some(true) => "beat its defaults",
            Some(false) => "lose to its defaults",
            None => "cannot be told from its defaults",
        };
        let difference = Cell::Difference(line.difference.mean.unbounded_estimate());
        let test = line.adjusted.map_or("too few repeats".to_owned(), p_value);
        format!(
            "On {} with fresh seeds, the chosen options of {name} {finding}: {} in AUC ({test}).",
            counted(study.common().count(), "test problem"),
            difference.shown()
        )
    }

    fn stem(&self) -> String {
        let entrant = &self.study.strategies[self.strategy];
        format!("chosen-{}", file_stem(&entrant.plan.label, entrant.number))
    }

    fn table(&self) -> ReportTable {
        let study = self.study;
        let mut plans = study.results.plan().strategies.iter();
        let defaults = plans.find(|plan| plan.label == self.search.defaults);
        let rows = self.search.values.iter().map(|(option, values)| {
            row![
                &**option,
                option_text(study.strategies[self.strategy].plan, option),
                defaults.map(|plan| option_text(plan, option)),
                values.iter().map(value_text).join(", ")
            ]
        });
        let caption = format!(
            "The options of {} that were searched.",
            study.name(self.strategy)
        );
        ReportTable::new(
            self.stem(),
            caption,
            ["Option", "Chosen", "Default", "Among"],
            rows,
        )
    }

    fn folds(&self) -> ReportTable {
        let options = self.search.values.keys().collect_vec();
        let rows = self.search.folds.iter().filter_map(|(family, fold)| {
            let chosen = fold.chosen()?;
            let mut row = row![&**family, chosen.area.map(Cell::score)];
            row.extend(
                options
                    .iter()
                    .map(|option| chosen.options.get(*option).map(value_text).into()),
            );
            Some(row)
        });
        let headings = ["Left out", "AUC on the others"]
            .into_iter()
            .chain(options.iter().map(|option| option.as_str()));
        let caption = format!(
            "The options of {} that were chosen without each family.",
            self.study.name(self.strategy)
        );
        ReportTable::new(self.stem(), caption, headings, rows)
    }

    fn figure(&self) -> Figure {
        let mut tried = Vec::new();
        let mut bests = Vec::new();
        let mut best = 0.0_f64;
        for (candidate, number) in self.search.candidates.iter().zip(1_u32..) {
            if let Some(area) = candidate.area {
                best = best.max(area);
                tried.push((f64::from(number), area));
                bests.extend([number, number + 1].map(|x| (f64::from(x), best)));
            }
        }
        let lowest = tried.iter().map(|&(_, area)| area).fold(best, f64::min);
        let room = 0.05 * (best - lowest);
        let x = ChartAxis::new("candidate", 0.0, self.search.candidates.len() as f64 + 1.0);
        let y = ChartAxis::new("AUC on the training problems", lowest - room, best + room);
        let series = vec![
            Series::exact("best so far", Style::numbered(0).without_marker(), bests),
            Series::exact("one candidate", Style::DOTS, tried).marked(),
        ];
        let caption = format!(
            "The search for the options of {}. The best candidate was chosen for its score here, which so flatters it.",
            self.study.name(self.strategy)
        );
        let drawing = Chart::new(x, y, series).draw(self.study.size());
        Figure::new(self.stem(), caption, drawing).without_runs()
    }
}
