//! Reports on real result folders.

mod community;
mod folder;
mod paired;
mod paper;
mod scores;
mod tools;
