//! The simplex method of Nelder and Mead (1965), as `argmin` implements it.

use argmin::core::Executor;
use argmin::solver::neldermead::NelderMead;
use tunelab_search::{Factory, Setup, options};

use crate::solver::ArgminStrategy;

options! {
    struct NelderMeadOptions {
        /// The length of the first simplex's edges, where each parameter's values span 1.
        edge: f64 = 0.5, within 0.001..=1.0;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "argmin's Nelder-Mead simplex method, restarted whenever it converges.";
    let create = |setup: &Setup, options: NelderMeadOptions| {
        Ok(ArgminStrategy::new(setup, move |cube, start| {
            let solver = NelderMead::new(first_simplex(&start, options.edge));
            Executor::new(cube, solver).run()?;
            Ok(())
        }))
    };
    Factory::new("nelder-mead", summary, create)
}

/// `start`, and for each axis a vertex that lies `edge` from it towards the cube's middle.
fn first_simplex(start: &[f64], edge: f64) -> Vec<Vec<f64>> {
    let mut simplex = vec![start.to_vec(); start.len() + 1];
    for (axis, vertex) in simplex[1..].iter_mut().enumerate() {
        vertex[axis] += edge.copysign(0.5 - start[axis]);
    }
    simplex
}
