//! Fuses element-wise statements on matrices into one OpenCL kernel, as ATIDLAS's maxpy template does.
//!
//! It uses only the public hook, [`Environment::add_generator`].

mod binding;
mod constants;
mod kernel;
mod statements;

use tunelab_eval::Environment;

/// Lets problem files name `maxpy` and `maxpy-reference` as their generators.
pub fn register(environment: &mut Environment) {
    environment
        .add_generator("maxpy", kernel::tuned)
        .add_generator("maxpy-reference", kernel::reference);
}
