//! Runs commands inside another program, such as Python.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;

/// What a command would write to standard error.
pub enum Notice {
    /// A line to keep.
    Line(String),
    /// A line that replaces the last one of its kind.
    Progress(String),
}

/// Takes notices in place of standard error.
pub type Listener = Arc<dyn Fn(Notice) + Send + Sync>;

/// What takes the place of the process for one command.
#[derive(Clone)]
pub struct Embedding {
    /// The words that start this command line in a new process.
    pub program: Vec<String>,
    /// The words that follow them.
    pub arguments: Vec<String>,
    /// With a listener, signals are left to the program too. It ends a command by the environment's `stop`.
    pub listener: Option<Listener>,
}

thread_local! {
    /// That of the command which this thread executes.
    pub(crate) static EMBEDDING: RefCell<Option<Embedding>> = const { RefCell::new(None) };
}

pub(crate) fn listener() -> Option<Listener> {
    EMBEDDING.with_borrow(|embedding| embedding.as_ref()?.listener.clone())
}

/// The words that start this command line again, with the same strategies.
pub(crate) fn program() -> io::Result<Vec<String>> {
    if let Some(embedding) = EMBEDDING.with_borrow(Clone::clone) {
        return Ok(embedding.program);
    }
    let path = std::env::current_exe()?.into_os_string().into_string();
    let path = path.map_err(|path| io::Error::other(format!("{path:?} is not UTF-8")))?;
    Ok(vec![path])
}

/// The arguments of the running command.
pub(crate) fn arguments() -> Vec<String> {
    if let Some(embedding) = EMBEDDING.with_borrow(Clone::clone) {
        return embedding.arguments;
    }
    let words = std::env::args_os().skip(1);
    words.map(|word| word.to_string_lossy().into()).collect()
}
