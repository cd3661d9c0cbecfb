//! CLBlast's database headers.

mod names;
#[cfg(feature = "import")]
mod read;
#[cfg(feature = "import")]
mod syntax;
mod write;

#[cfg(feature = "import")]
pub(crate) use read::read_tables;
