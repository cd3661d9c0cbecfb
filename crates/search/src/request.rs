//! What a strategy can ask of a configuration, and which of that a problem serves.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tunelab_records::{Demand, Size};
use tunelab_space::{Configuration, describe};

/// The most launches of one request.
const MAX_LAUNCHES: usize = 100_000;

/// A configuration, and what is wanted of it. Asking again for what is known costs nothing.
///
/// ```
/// # let space = tunelab_search::Space::builder().parameter("tile", [8, 16]).build()?;
/// # let configuration = space.repair(&[0]);
/// let request = tunelab_search::Request::new(configuration).launches(8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Request {
    /// What is to be measured.
    pub configuration: Configuration,
    /// How.
    pub demand: Demand,
}

impl Request {
    /// Asks for one result, timed by the problem's own rule.
    pub fn new(configuration: Configuration) -> Self {
        Self {
            configuration,
            demand: Demand::default(),
        }
    }

    /// Asks for so many more timed launches. A configuration that has been compiled is not compiled again.
    pub fn launches(mut self, launches: usize) -> Self {
        self.demand.launches = Some(launches);
        self
    }

    /// Asks for the result at the size with this place in [`Setup::sizes`](crate::Setup::sizes).
    pub fn size(mut self, size: usize) -> Self {
        self.demand.size = Some(size);
        self
    }

    /// Asks only for the status and what the compiler tells, such as `registers` and `spill_bytes`.
    pub fn compile_only(mut self) -> Self {
        self.demand.compile_only = true;
        self
    }
}

/// The requests that a problem serves, besides plain ones and those for its [sizes](crate::Setup::sizes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Offers {
    /// Whether it serves [`Request::launches`].
    pub launches: bool,
    /// Whether it serves [`Request::compile_only`].
    pub compile_only: bool,
    /// The most launches that a plain evaluation takes.
    pub plain_launches: usize,
}

impl Default for Offers {
    fn default() -> Self {
        Self::new(false, false, 1)
    }
}

impl Offers {
    /// See the fields.
    pub fn new(launches: bool, compile_only: bool, plain_launches: usize) -> Self {
        Self {
            launches,
            compile_only,
            plain_launches,
        }
    }

    /// The most launches that serving `demand` takes.
    pub(crate) fn most_launches(self, demand: Demand) -> usize {
        match demand.compile_only {
            true => 0,
            false => demand.launches.unwrap_or(self.plain_launches),
        }
    }

    /// Says why `demand` cannot be served, and what can.
    pub(crate) fn check(self, sizes: &[Size], demand: Demand) -> Result<(), String> {
        let asked = match demand {
            Demand {
                launches: Some(_),
                compile_only: true,
                ..
            } => {
                return Err("it asked for `launches` and `compile_only` in one request".to_owned());
            }
            Demand {
                launches: Some(count),
                ..
            } if !(1..=MAX_LAUNCHES).contains(&count) => {
                return Err(format!(
                    "it asked for {count} launches, and a request can have 1 to {MAX_LAUNCHES}"
                ));
            }
            Demand {
                launches: Some(_), ..
            } if !self.launches => "`launches`".to_owned(),
            Demand {
                compile_only: true, ..
            } if !self.compile_only => "`compile_only`".to_owned(),
            Demand {
                size: Some(size), ..
            } if size >= sizes.len() => format!("size number {size}"),
            _ => return Ok(()),
        };
        Err(self.refusal(sizes, &asked))
    }

    /// What is said to a strategy that has `asked` for something that is not offered.
    pub fn refusal(self, sizes: &[Size], asked: &str) -> String {
        let mut offered = vec!["plain evaluations".to_owned()];
        offered.extend(self.launches.then(|| "`launches`".to_owned()));
        offered.extend(self.compile_only.then(|| "`compile_only`".to_owned()));
        let listed = sizes
            .iter()
            .map(|size| format!("({})", describe(&size.values)))
            .join(", ");
        let sizes = match sizes {
            [] => "It has no other size; `cheaper` gives it some".to_owned(),
            _ => format!("Its other sizes are {listed:.400}"),
        };
        format!(
            "it asked for {asked}, but this problem offers only {}. {sizes}",
            offered.join(", ")
        )
    }
}
