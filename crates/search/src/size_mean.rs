//! Makes one loss of those at many sizes, for strategies that know nothing of sizes.

use std::f64::consts::LN_2;

use tunelab_records::Size;

pub(crate) struct SizeMean(Vec<Seen>);

/// Losses are kept as logarithms.
struct Seen {
    share: f64,
    first: Option<f64>,
    worst: f64,
}

impl SizeMean {
    pub(crate) fn new(sizes: &[Size]) -> Self {
        let unseen = |share| Seen {
            share,
            first: None,
            worst: f64::NEG_INFINITY,
        };
        Self(Size::shares(sizes).into_iter().map(unseen).collect())
    }

    /// `None` if the configuration works at no size. A size at which nothing has worked yet has no say.
    pub(crate) fn of(&mut self, losses: &[Option<f64>]) -> Option<f64> {
        losses.iter().flatten().next()?;
        let mut sum = 0.0;
        for (seen, loss) in self.0.iter_mut().zip(losses) {
            // A maximised result is a negative loss.
            let own = loss.map(|loss| loss.signum() * libm::log(loss.abs().max(1e-30)));
            seen.first = seen.first.or(own);
            seen.worst = own.map_or(seen.worst, |own| own.max(seen.worst));
            if let Some(first) = seen.first {
                sum += seen.share * (own.unwrap_or(seen.worst + LN_2) - first);
            }
        }
        Some(libm::exp(sum.clamp(-700.0, 700.0)))
    }
}
