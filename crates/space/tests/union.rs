//! The union of spaces has exactly the configurations that any of them has.

use std::collections::BTreeSet;

use itertools::Itertools;
use tunelab_space::{Space, describe};

fn members(space: &Space) -> BTreeSet<String> {
    space
        .iter()
        .map(|each| describe(&space.assignment(&each)))
        .collect()
}

#[test]
fn it_has_the_members_of_each() {
    let declared = |size: i64, lists_vary: bool| {
        let builder = Space::builder()
            .constant("N", size)
            .parameter("a", 1..=if lists_vary { size } else { 9 });
        let builder = builder
            .parameter("b", 1..=6)
            .parameter("c", [0, 1])
            .parameter("d", [2, 4])
            .when("d", "c == 1");
        builder
            .constraint("N % a == 0")
            .constraint("b <= N - a + 1")
            .constraint("b + c != 3")
            .only_if("c", "N > 5")
            .build()
            .unwrap()
    };
    let listed = |size: i64| {
        let whole = declared(size, false);
        Space::from_rows(
            whole.parameters(),
            whole.iter().map(|each| each.positions().to_vec()),
        )
        .unwrap()
        .0
    };
    let makers: [&dyn Fn(i64) -> Space; 3] = [
        &|size| declared(size, false),
        &|size| declared(size, true),
        &listed,
    ];
    for (make, sizes) in makers
        .into_iter()
        .cartesian_product([4, 6, 7, 9].into_iter().powerset().skip(1))
    {
        let spaces = sizes.iter().copied().map(make).collect_vec();
        let union = spaces[0].union(&spaces[1..]).unwrap();
        assert_eq!(
            members(&union),
            spaces.iter().flat_map(members).collect(),
            "{sizes:?}"
        );
    }
}
