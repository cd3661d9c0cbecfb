//! Replaces the stored scores of the strategies in a result folder of `experiments/standard.toml`.

use std::error::Error;

use itertools::Itertools;
use tunelab_records::journal::Results;
use tunelab_report::StoredScore;

fn main() -> Result<(), Box<dyn Error>> {
    let mut scores = Vec::new();
    for folder in std::env::args().skip(1) {
        scores.extend(StoredScore::of_results(&Results::read(folder.as_ref())?));
    }
    let renewed = scores.iter().map(|new| new.strategy.clone()).collect_vec();
    let kept = StoredScore::all()
        .iter()
        .filter(|old| !renewed.contains(&old.strategy));
    scores.extend(kept.cloned());
    scores.sort_by(|one, other| one.strategy.cmp(&other.strategy));

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/stored_scores.csv");
    let mut table = csv::Writer::from_path(path)?;
    scores.iter().try_for_each(|score| table.serialize(score))?;
    Ok(table.flush()?)
}
