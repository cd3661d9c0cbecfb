//! The database as a library: storing, looking up, defaults, sizes, CLBlast's files and the C header.

mod c_header;
mod clblast;
mod constraints;
mod defaults;
mod made;
mod matching;
mod sizes;
mod storing;
