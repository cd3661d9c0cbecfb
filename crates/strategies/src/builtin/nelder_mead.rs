//! The simplex method of Nelder and Mead (1965), as `argmin` implements it.

use argmin::core::Executor;
use argmin::solver::neldermead::NelderMead;

use crate::{ArgminStrategy, Factory, options};

options! {
    struct NelderMeadOptions {
        /// The length of the first simplex's edges, where each parameter's values span 1.
        edge: f64 = 0.5, within 0.001..=1.0;
    }
}

pub(super) fn factory() -> Factory {
    let summary = "argmin's Nelder-Mead simplex method, restarted whenever it converges.";
    Factory::new(
        "nelder-mead",
        summary,
        |setup, options: NelderMeadOptions| {
            Ok(ArgminStrategy::new(setup, move |cube, start| {
                let mut simplex = vec![start.clone(); start.len() + 1];
                for (axis, vertex) in simplex[1..].iter_mut().enumerate() {
                    vertex[axis] += options.edge.copysign(0.5 - start[axis]);
                }
                Executor::new(cube, NelderMead::new(simplex))
                    .run()
                    .map(drop)
            }))
        },
    )
}
