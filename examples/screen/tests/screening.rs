//! What the strategy launches.

use tunelab_search::{Budget, Measurement, Offers, OptionValues, Search, Setup, Space};

#[test]
fn only_variants_with_few_registers_and_no_spills_are_launched() {
    let space = Space::builder().parameter("unroll", 0..20).build().unwrap();
    let mut setup = Setup::new(space, Budget::default(), 0);
    setup.offers = Offers::new(true, true, 1);
    let mut search = Search::new(&screen::factory(), &OptionValues::new(), &setup);
    let mut launched = Vec::new();
    while let Some(request) = search.propose() {
        let unroll = request.configuration.positions()[0];
        let mut measured = Measurement::timed([1.0]);
        measured.metrics.set("registers", f64::from(32 * unroll));
        measured.metrics.set("spill_bytes", f64::from(unroll % 2));
        launched.extend((!request.demand.compile_only).then_some(unroll));
        search.answer(&request, &measured, 0.0);
    }
    launched.sort_unstable();
    assert_eq!(launched, [0, 2, 4]);
}
