//! How the command line was started.

use std::ffi::OsString;
use std::io;

/// How the command line was started.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The words that start it again in a new process, with the same strategies. Without any, that is the
    /// running executable.
    pub program: Vec<String>,
    /// The words that follow them.
    pub arguments: Vec<OsString>,
}

impl Invocation {
    pub(crate) fn program(&self) -> io::Result<Vec<String>> {
        if !self.program.is_empty() {
            return Ok(self.program.clone());
        }
        let path = std::env::current_exe()?.into_os_string().into_string();
        let path = path.map_err(|path| io::Error::other(format!("{path:?} is not UTF-8")))?;
        Ok(vec![path])
    }

    /// The command, quoted for a shell.
    pub(crate) fn command(&self) -> String {
        let words: Vec<_> = self
            .arguments
            .iter()
            .map(|word| word.to_string_lossy())
            .collect();
        let arguments = shlex::try_join(words.iter().map(AsRef::as_ref));
        format!("tunelab {}", arguments.unwrap_or_default())
    }
}
