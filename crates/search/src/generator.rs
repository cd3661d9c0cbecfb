//! Each run's source of randomness.

use std::convert::Infallible;

use rand::{SeedableRng, TryRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// A ChaCha8 generator, which gives the same numbers on every machine. Use it through
/// [`rand::RngExt`].
#[derive(Clone, Debug)]
pub struct Generator(ChaCha8Rng);

impl Generator {
    /// The generator that starts from `seed`.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }
}

impl TryRng for Generator {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}

/// The seed of one run, which no other problem, strategy or repeat in the experiment affects.
pub fn run_seed(experiment_seed: u64, problem: &str, label: &str, repeat: usize) -> u64 {
    let mut hasher = Sha256::new();
    for number in [experiment_seed, repeat as u64, problem.len() as u64] {
        hasher.update(number.to_le_bytes());
    }
    let digest = hasher.chain_update(problem).chain_update(label).finalize();
    u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}
