//! The text of a database: JSON lines in a fixed order, one measurement to a line.

mod lines;
mod read;
mod write;
