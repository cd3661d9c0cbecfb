//! Whoever asks for a task.

use tunelab_eval::{Environment, Problem};

use crate::notice::Notice;

/// What every task needs of its caller.
pub struct Caller {
    /// The strategies, processes and devices to use.
    pub environment: Environment,
    /// How the task was asked for, which is kept with live measurements.
    pub(crate) command: String,
    listen: Box<dyn Fn(Notice) + Send + Sync>,
}

impl Caller {
    /// `listen` gets each notice, on any thread. The environment gets the project's own source generators.
    pub fn new(
        mut environment: Environment,
        command: String,
        listen: impl Fn(Notice) + Send + Sync + 'static,
    ) -> Self {
        tunelab_maxpy::register(&mut environment);
        Self {
            environment,
            command,
            listen: Box::new(listen),
        }
    }

    /// Passes a notice on.
    pub fn notify(&self, notice: Notice) {
        (self.listen)(notice);
    }

    /// Says how the columns were read of each table that these problems replay or learn from.
    pub fn notify_of_tables<'a>(&self, problems: impl IntoIterator<Item = &'a Problem>) {
        let tables = problems.into_iter().flat_map(Problem::tables);
        for table in itertools::Itertools::unique_by(tables, |table| &table.roles) {
            self.notify(Notice::Table(table.clone()));
        }
    }
}
