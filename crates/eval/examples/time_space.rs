//! Times reading a problem or T1 file, building and counting its space, and drawing 1,000 samples.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tunelab_eval::{Environment, ProblemFile};
use tunelab_strategies::Generator;

fn main() -> Result<(), Box<dyn Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name a file")?);
    let mut best = Duration::MAX;
    for _ in 0..3 {
        let start = Instant::now();
        let space = ProblemFile::read(&path)?.space(&Environment::default())?;
        let generator = &mut Generator::new(0);
        black_box((
            space.count(),
            (0..1000)
                .map(|_| space.sample(generator))
                .collect::<Vec<_>>(),
        ));
        best = best.min(start.elapsed());
    }
    println!("{best:.1?}");
    Ok(())
}
