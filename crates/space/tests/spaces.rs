//! Spaces with known answers.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tunelab_space::{BigUint, Limits, Space, SpaceBuilder};

fn limits(local_memory: u64, work_items: u64) -> Limits {
    Limits {
        local_memory: Some(local_memory),
        work_group_size: Some(work_items),
        ..Default::default()
    }
}

fn size(builder: SpaceBuilder) -> usize {
    builder.build().unwrap().size().unwrap()
}

#[test]
fn local_memory_may_be_filled_but_not_exceeded() {
    let builder = Space::builder()
        .parameter("bytes", [32_768, 32_769])
        .local_memory("bytes");
    let space = builder.limits(&limits(32_768, 1)).build().unwrap();
    assert_eq!(
        space
            .iter()
            .map(|kept| space.assignment(&kept)["bytes"].as_int())
            .collect_vec(),
        [Some(32_768)]
    );
}

/// CLBlast's two XgemmDirect spaces, for elements of `element` bytes.
fn direct_gemm(variation: u8, element: i32) -> SpaceBuilder {
    let first = variation == 1;
    let mut builder = Space::builder().parameter(
        "WGD",
        [8, 16, 32, 64].into_iter().take(if first { 3 } else { 4 }),
    );
    for name in ["MDIMCD", "NDIMCD", "MDIMAD", "NDIMBD"] {
        builder = builder.parameter(name, [8, 16, 32]);
    }
    let unrolls = if first { vec![2] } else { vec![2, 8, 16] };
    let pads = if first { vec![1] } else { vec![0, 1] };
    builder = builder
        .parameter("KWID", unrolls)
        .parameter("VWMD", [1, 2, 4, 8])
        .parameter("VWND", [1, 2, 4, 8]);
    builder = builder
        .parameter("PADA", pads.clone())
        .parameter("PADB", pads)
        .constant("s", element);
    let divisors = "KWID MDIMCD*VWMD NDIMCD*VWND MDIMAD*VWMD NDIMBD*VWND MDIMCD*NDIMCD/MDIMAD MDIMCD*NDIMCD/NDIMBD";
    for divisor in divisors.split(' ') {
        builder = builder.constraint(&format!("WGD % ({divisor}) == 0"));
    }
    if first {
        builder = builder.constraint("MDIMAD == MDIMCD and NDIMBD == NDIMCD");
    }
    builder
        .local_memory("s * WGD * (2 * WGD + PADA + PADB)")
        .work_group(["MDIMCD", "NDIMCD"])
}

#[test]
fn clblast_spaces_have_their_known_counts() {
    for (element, memory, items, counts) in [
        (4, 49_152, 1024, [46, 8420]),
        (8, 49_152, 1024, [46, 2312]),
        (4, 32_768, 1024, [46, 3839]),
        (4, 49_152, 256, [41, 6920]),
    ] {
        assert_eq!(
            [1, 2].map(|variation| size(
                direct_gemm(variation, element).limits(&limits(memory, items))
            )),
            counts
        );
    }
}

/// Five chains of divisors of 1,024, with their ratios joined by `operator`, in a random order.
fn tiling(operator: &str, seed: u64) -> Space {
    let mut names = ["tile", "group", "item"]
        .iter()
        .cartesian_product(0..5)
        .map(|(n, d)| format!("{n}{d}"))
        .collect_vec();
    names.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let mut builder = Space::builder();
    for name in &names {
        builder = builder.parameter(name, 1..=1024);
    }
    for d in 0..5 {
        for text in [
            format!("1024 % tile{d}"),
            format!("tile{d} % group{d}"),
            format!("group{d} % item{d}"),
        ] {
            builder = builder.constraint(&format!("{text} == 0"));
        }
    }
    let ratios = (0..5)
        .map(|d| format!("(group{d} // item{d})"))
        .join(operator);
    builder
        .constraint(&format!("{ratios} <= 1024"))
        .build()
        .unwrap()
}

#[test]
fn huge_tilings_are_counted_exactly_in_any_order() {
    // A chain whose ratio is 2^k can be placed in (11 - k)(12 - k) / 2 ways.
    let by_ratios = |fits: &dyn Fn(&[u64]) -> bool| -> u64 {
        let exponents = (0..5)
            .map(|_| 0..=10u64)
            .multi_cartesian_product()
            .filter(|k| fits(k));
        exponents
            .map(|k| k.iter().map(|k| (11 - k) * (12 - k) / 2).product::<u64>())
            .sum()
    };
    for seed in 0..2 {
        assert_eq!(
            tiling("*", seed).count(),
            Some(&by_ratios(&|k| k.iter().sum::<u64>() <= 10).into())
        );
        assert_eq!(
            tiling("+", seed).count(),
            Some(&by_ratios(&|k| k.iter().map(|k| 1 << k).sum::<u64>() <= 1024).into())
        );
    }
}

#[test]
fn counts_and_indices_pass_64_bits() {
    let mut builder = Space::builder();
    for number in 0..30 {
        builder = builder.parameter(&format!("p{number}"), 0..100);
    }
    let space = builder.constraint("p0 < p29").build().unwrap();
    let count = BigUint::from(100u8).pow(28) * 4950u32;
    assert_eq!((space.count(), space.size()), (Some(&count), None));
    let index = count / 3u8;
    assert_eq!(
        space.index_of(&space.configuration_at(&index).unwrap()),
        Some(index)
    );
}

#[test]
fn variants_that_differ_only_in_an_unused_parameter_count_as_one() {
    let builder = Space::builder()
        .parameter("shared", [false, true])
        .parameter("pad", 0..4)
        .parameter("tile", [2, 3]);
    let builder = builder.only_if("pad", "shared");
    assert_eq!(size(builder.clone()), 2 + 8);
    // With tile = 3 the first padding is excluded, and that variant must not be lost.
    assert_eq!(size(builder.constraint("(tile + pad) % 2 == 0")), 2 + 4);
}

#[test]
fn an_entangled_space_is_uncounted_and_still_searchable() {
    let mut builder = Space::builder();
    for number in 0..24 {
        builder = builder.parameter(&format!("q{number}"), 0..24);
    }
    for (i, j) in (0..24).tuple_combinations() {
        builder = builder.constraint(&format!("q{i} != q{j} and abs(q{i} - q{j}) != {}", j - i));
    }
    let space = builder.build().unwrap();
    assert_eq!(space.count(), None);
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let samples = (0..5).map(|_| space.sample(random)).collect_vec();
    assert!(samples.iter().all_unique());
    let mut damaged = samples[0].positions().to_vec();
    damaged[20..].fill(0);
    let repaired = space.repair(&damaged);
    let kept = repaired
        .positions()
        .iter()
        .zip(&damaged)
        .filter(|(ours, theirs)| ours == theirs)
        .count();
    assert!(kept >= 12, "{damaged:?} became {repaired:?}");
    for queens in samples
        .iter()
        .chain([&repaired, &space.repair(&[0; 24])])
        .map(|sample| sample.positions())
    {
        let safe = |(i, j): (usize, usize)| {
            ![0, j - i].contains(&(queens[i].abs_diff(queens[j]) as usize))
        };
        assert!((0..24).tuple_combinations().all(safe), "{queens:?}");
    }
}

#[test]
fn explanations_count_removals_and_find_unused_values() {
    let builder = Space::builder().parameter("a", 1..=4).parameter("b", 1..=4);
    let explanation = builder
        .constraint("a < b")
        .ignore([("a", 3)])
        .explain()
        .unwrap();
    let removed = explanation
        .removals
        .iter()
        .map(|removal| (removal.in_turn.clone(), removal.only.clone()));
    let number = |number: u8| Some(BigUint::from(number));
    assert_eq!(
        removed.collect_vec(),
        [(number(10), number(7)), (number(1), number(1))]
    );
    let unused = explanation
        .unused
        .iter()
        .map(|p| format!("{}: {}", p.name(), p.values().iter().join(" ")));
    assert_eq!(unused.collect_vec(), ["a: 3 4", "b: 1"]);
}

#[test]
fn an_empty_space_names_only_the_rules_that_conflict() {
    let mut builder = Space::builder().parameter("a", 1..=4).parameter("b", 1..=4);
    for text in ["a != 2", "a < b", "b < 4", "a > b", "b > 1"] {
        builder = builder.constraint(text);
    }
    assert_eq!(
        builder.build().unwrap_err().to_string(),
        "the space is empty: no configuration satisfies constraint `a < b` together with constraint `a > b`"
    );
}

#[test]
fn a_guard_in_any_constraint_prevents_division_by_zero() {
    let builder = Space::builder()
        .parameter("a", [0, 2, 3])
        .constraint("8 % a == 0");
    assert_eq!(
        builder.build().unwrap_err().to_string(),
        "in `8 % a == 0` with a = 0: division by zero"
    );
    assert_eq!(size(builder.constraint("a > 0")), 1);
}
