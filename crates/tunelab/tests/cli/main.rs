//! The command line, on PoCL and with real processes, files and a Slurm cluster.

mod bad_input;
mod calibration;
mod cluster;
mod commands;
mod database;
mod database_live;
mod devices;
mod experiments;
mod finalists;
mod formats;
mod leaks;
mod live;
mod manual;
mod plugins;
mod problems;
mod project;
mod reports;
mod research;
mod resume;
mod shards;
mod sources;
mod stored;
mod submit;
mod suite;
mod survival;
mod trust;
