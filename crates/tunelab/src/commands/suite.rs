//! `tunelab suite`.

use std::io::Write;

use clap::{Args, Subcommand};
use itertools::Itertools;
use tunelab_eval::SuiteSpace;
use tunelab_tasks::Caller;
use tunelab_tasks::suites::{self, Contents, ListedSpace};

use crate::error::CommandError;
use crate::output::{columns, write_json};

/// Lists and fetches sets of recordings, which experiments name with `suite`
#[derive(Args)]
#[command(after_help = "Examples:
  tunelab suite list
  tunelab suite fetch hub
  tunelab suite fetch 'hub/gemm-*' --mirror /data/mirror")]
pub(super) struct Suite {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Lists the spaces with their kinds and licences. Fetched spaces also show their size and difficulty
    List {
        /// Suites, or some of their spaces [default: all]
        #[arg(value_name = "SUITE")]
        choices: Vec<String>,
        /// Prints them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Gets recordings from their own repositories into the cache, and checks them
    Fetch {
        /// Suites such as `hub`, or some of their spaces, as in `hub/gemm-*`
        #[arg(value_name = "SUITE", required = true)]
        choices: Vec<String>,
        /// A URL or a folder that has each file as REPOSITORY/COMMIT/PATH [default: TUNELAB_MIRROR, or else GitHub]
        #[arg(long)]
        mirror: Option<String>,
    },
}

impl Suite {
    pub(super) fn execute(
        self,
        caller: &Caller,
        output: &mut dyn Write,
    ) -> Result<(), CommandError> {
        match self.action {
            Action::List {
                choices,
                json: true,
            } => write_json(output, &suites::list(&choices, caller)?)?,
            Action::List { choices, .. } => {
                writeln!(output, "{}", table(&suites::list(&choices, caller)?))?
            }
            Action::Fetch { choices, mirror } => {
                let mirror = mirror
                    .or(std::env::var("TUNELAB_MIRROR").ok())
                    .filter(|text| !text.is_empty());
                let spaces = suites::fetch(&choices, mirror.as_deref(), caller)?;
                writeln!(output, "spaces in the cache: {}", spaces.len())?;
                for credit in spaces
                    .iter()
                    .map(|space| format!("{}, {}", space.credit, space.licence))
                    .unique()
                {
                    writeln!(output, "data: {credit}")?;
                }
            }
        }
        Ok(())
    }
}

/// What sets a space apart from most.
fn features(entry: &SuiteSpace, contents: Option<&Contents>) -> impl Iterator<Item = String> {
    let counts = contents.map(|it| [(it.objectives, "objectives"), (it.sizes, "sizes")]);
    let several = counts.into_iter().flatten().filter(|(count, _)| *count > 1);
    several
        .map(|(count, what)| format!("{count} {what}"))
        .chain(entry.held_out.then(|| "test part".to_owned()))
}

fn table(spaces: &[ListedSpace]) -> String {
    let headings = [
        "space",
        "kind",
        "licence",
        "configurations",
        "parameters",
        "failures",
        "random search",
    ];
    let row = |ListedSpace {
                   entry, contents, ..
               }: &ListedSpace| {
        let mut row = vec![
            format!("{}/{}", entry.suite, entry.name),
            [entry.kind.clone()]
                .into_iter()
                .chain(features(entry, contents.as_ref()))
                .join(", "),
            entry.licence.clone(),
        ];
        match contents {
            Some(it) => {
                row.extend(
                    [it.configurations, it.parameters, it.failures].map(|count| count.to_string()),
                );
                row.extend(it.random_auc.map(|auc| format!("{auc:.3}")));
            }
            None => row.push("not fetched".to_owned()),
        }
        row
    };
    let rows = [headings.map(String::from).to_vec()]
        .into_iter()
        .chain(spaces.iter().map(row));
    columns(rows)
        + "\n\nThe last column is the AUC of random search over 100 evaluations. The lower it is, the harder the space."
}
