//! Holds expressions against CPython.

use std::io::{Seek, Write};
use std::process::Command;

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tunelab_space::{Assignment, Expression, Value};

mod generated;

/// Prints each expression's value as a JSON list, or `null` where Python raises an exception.
const ORACLE: &str = "
import json, math, sys, warnings
warnings.simplefilter('ignore')
for line in sys.stdin:
    try:
        value = eval(line, {'a': -7, 'b': 3, 'c': 2.5, 'd': True, 's': 'float', 'math': math})
        print(json.dumps(list(value) if isinstance(value, (list, range, tuple)) else [value], allow_nan=False))
    except Exception:
        print('null')
";

fn scope() -> Assignment {
    let values = [
        Value::from(-7),
        3.into(),
        2.5.into(),
        true.into(),
        "float".into(),
    ];
    ["a", "b", "c", "d", "s"]
        .map(String::from)
        .into_iter()
        .zip(values)
        .collect()
}

fn assert_same_as_python(texts: &[String]) {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(texts.join("\n").as_bytes()).unwrap();
    input.rewind().unwrap();
    let output = Command::new("python3")
        .args(["-c", ORACLE])
        .stdin(input)
        .output()
        .unwrap();
    for (text, line) in texts
        .iter()
        .zip_eq(String::from_utf8(output.stdout).unwrap().lines())
    {
        let expected: Option<Vec<Value>> = serde_json::from_str(line).unwrap();
        let found =
            Expression::parse(text).and_then(|expression| expression.evaluate_list(&scope()));
        // Debug output tells 1 from 1.0 and True, and 0.0 from -0.0.
        assert_eq!(
            format!("{:?}", found.ok()),
            format!("{expected:?}"),
            "{text}"
        );
    }
}

fn error_of(text: &str) -> String {
    Expression::parse(text)
        .and_then(|expression| expression.evaluate_list(&scope()))
        .unwrap_err()
        .to_string()
}

#[test]
fn generated_expressions_agree() {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let texts = (0..20_000)
        .map(|_| generated::number(random, &["b", "a", "c", "d"], 4))
        .collect_vec();
    assert_same_as_python(&texts);
}

#[test]
fn lists_strings_and_corner_cases_agree() {
    let texts = "2 ** 3 ** 2; -2 ** 2; 2 ** -1; 0 ** -1; (-8) ** 0.5; 1 // 0.1; -7 % 3; 7 % -3; 7.5 % -2; -1 ** 100; \
        (-1) ** 101; 0 << 500; -5 >> 70; 1 << -1; 2 ** 53 + 1 == 2.0 ** 53; 2 ** 62 - 1 + 2 ** 62 < 2.0 ** 63; \
        not a == 1; 1 < b < 3 < 1 // 0; 0x10 + 1_000 + 0b11; s == 'float'; s + '4'; 'lo' in s; s < 'int'; s < 1; \
        s == 1; s in ('half', 'float'); (a, b) in [(1, 2), (-7, 3)]; min(s, 'double'); len(s); range(5); \
        range(32, 1024+1, 32); range(9, -3, -4); range(3, 3); range(1, 5, 0); range(c); list(range(1, 9)); \
        [1] + [2*i for i in range(1,11)]; [i * j for i in range(4) if i for j in range(i) if j != 1]; \
        [a for a in [a, b]]; [0] * b; sum(i for i in range(b)); [1, 2][-1]; [1, 2][2]; max([]); round(2.5); round(2.675, 2); round(0.125, 2); round(2.5, 0); round(7, 1); \
        math.ceil(c); math.floor(-c); math.log2(8); math.sqrt(a); True & False; True + True; 1e308 ** 2; 1 +; a b; \
        b in {1, 3}; a not in {b, -7}; d in {1}; s in {'half'}; pow(b, 2); pow(2, a); pow(0, -1); pow(b)";
    assert_same_as_python(&texts.split("; ").map(String::from).collect_vec());
}

#[test]
fn errors_name_the_expression_the_values_and_the_position() {
    assert_eq!(
        error_of("a // (b - 3)"),
        "in `a // (b - 3)` with a = -7, b = 3: division by zero"
    );
    assert_eq!(
        error_of("b ** 99"),
        "in `b ** 99` with b = 3: the result overflows 64 bits"
    );
    assert_eq!(
        error_of("a + bb"),
        "in `a + bb` at character 5: unknown name `bb`; did you mean `b`?"
    );
}

#[test]
fn nothing_runs_code() {
    for text in [
        "__import__('os')",
        "open('x')",
        "a.real",
        "(lambda: 1)()",
        "f'{a}'",
        "(x := 1)",
        "eval('1')",
    ] {
        assert!(Expression::parse(text).is_err(), "{text}");
    }
}

#[test]
fn limits_are_refused_without_a_crash() {
    for (text, cause) in [
        ("1+".repeat(20_000) + "1", "longer than 20000"),
        ("1+".repeat(9_000) + "1", "nested more than 200"),
        ("-".repeat(19_000) + "1", "nested more than 200"),
        ("[".repeat(9_000) + &"]".repeat(9_000), "nested"),
        ("range(10**12)".into(), "grows past"),
        ("[0] * 10**12".into(), "grows past"),
        (
            "[0 for i in range(10**6) for j in range(10**6) if 0]".into(),
            "too many steps",
        ),
    ] {
        assert!(error_of(&text).contains(cause), "{}", error_of(&text));
    }
    let longest = Expression::parse("[2 * i for i in range(2**20)]").unwrap();
    assert_eq!(longest.evaluate_list(&scope()).unwrap().len(), 1 << 20);
}
