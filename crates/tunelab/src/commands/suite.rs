//! `tunelab suite`.

use std::io::Write;

use clap::{Args, Subcommand};
use itertools::Itertools;
use tunelab_tasks::Caller;
use tunelab_tasks::suites::{self, ListedSpace};

use crate::error::CommandError;
use crate::output::{columns, write_json};

/// Lists and fetches public sets of recordings, which experiments name with `suite`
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
    /// Shows each space's kind and licence, and once it is fetched, its size and difficulty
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
    let row = |ListedSpace { entry, contents }: &ListedSpace| {
        let mut row = vec![
            format!("{}/{}", entry.suite, entry.name),
            entry.kind.clone(),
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
