import itertools
import random

import numpy
import pytest

from tunelab import Space, Tuner


def rows(space):
    return sorted(tuple(configuration.values()) for configuration in space)


def test_values_keep_their_kinds():
    space = Space({"a": numpy.arange(1, 2), "b": [numpy.float32(0.5)], "c": [numpy.True_], "d": ["x"], "e": [2.0]})
    (only,) = space
    assert [(type(value), value) for value in only.values()] == [
        (int, 1),
        (float, 0.5),
        (bool, True),
        (str, "x"),
        (float, 2.0),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_function_keeps_what_brute_force_keeps(seed):
    generator = random.Random(seed)
    lists = {"a": range(generator.randint(1, 70)), "b": ["x", "it's", 'y"\\', "é"], "c": [0.1, -2.5, 1e-9], "d": [1, 2]}
    kept = {row for row in itertools.product(*lists.values()) if generator.random() < 0.6}
    forms = [
        lambda a, b, c, d: (a, b, c, d) in kept,
        lambda p: (p["a"], p["b"], p["c"], p["d"]) in kept,
        lambda **values: tuple(values.values()) in kept,
    ]
    assert rows(Space(lists, forms[seed % 3])) == sorted(kept)


def test_a_function_too_long_for_one_expression_still_holds():
    lists = dict.fromkeys("abc", range(40))

    def holds(a, b, c):
        return (a * a + b * 7 + c * a * b) % 11 > 3

    space = Space(lists, [holds])
    assert len(space.rules) > 1
    assert rows(space) == [row for row in itertools.product(*lists.values()) if holds(*row)]


def test_a_function_is_called_only_for_what_it_reads():
    space = Space(dict.fromkeys("abcdefgh", range(100)), [lambda p: p["a"] + p["h"] < p["N"]], {"N": 2})
    assert space.count == 3 * 100**6


def test_moves_stay_in_the_space():
    space = Space({"a": [1, 2, 4], "b": [1, 2, 4]}, "a * b <= 4")
    assert len(space) == 6
    assert rows(space.neighbours({"a": 2, "b": 2})) == [(1, 2), (2, 1)]
    assert rows(space.adjacent({"a": 1, "b": 1})) == [(1, 2), (2, 1)]
    assert space.repair({"a": 4, "b": 4}) in [{"a": 4, "b": 1}, {"a": 1, "b": 4}]
    assert {"a": 4, "b": 4} not in space
    assert all(drawn in space for drawn in space.sample(20))


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        (([1, 2],), TypeError, "`parameters` must be a dict"),
        (({"a": 3},), TypeError, "values of `a` must be a list"),
        (({"a": "abc"},), TypeError, "values of `a` must be a list"),
        (({"a": [object()]},), TypeError, "a value of `a`"),
        (({"a": [2**70]},), ValueError, "`a`"),
        (({"a": [float("nan")]},), ValueError, "`a`"),
        (({"a": itertools.count()},), ValueError, "`a` has more than"),
        (({"a": []},), ValueError, "`a`"),
        (({"a": [1]}, ["b > 1"]), ValueError, "`b`"),
        (({"a": [1]}, [3]), TypeError, r"constraints\[0\]"),
        (({"a": [1]}, [lambda a, b: True]), ValueError, "takes `b`"),
        (({"a": [1]}, [lambda A: A > 1]), ValueError, "takes `A`"),
        (({"a": [1]}, [lambda A: A != 1]), ValueError, "takes `A`"),
        (({"a-b": [1]}, [lambda p: p["a-b"]]), ValueError, "`a-b`"),
        (({"a": [1]}, [lambda a: None]), TypeError, "returned None"),
        (({"a": [1]}, [lambda a: False]), ValueError, "no "),
        (({"a": [0]}, [lambda a: 1 / a]), ZeroDivisionError, r"constraints\[0\]"),
    ],
)
def test_mistakes_are_named(arguments, kind, words):
    with pytest.raises(kind, match=words):
        Space(*arguments)


def test_ranges_orders_and_conditions_go_through_a_tuner_and_its_journal(tmp_path):
    parameters = {
        "tile": {"from": 1, "to": 4096, "log": True},
        "order": {"permutation": ["i", "j", "k"]},
        "local": [False, True],
        "pad": {"from": 0.0, "to": 1.0, "step": 0.5, "when": "local"},
    }
    space = Space(parameters, [lambda order, pad: order[0] == "i" or pad is None])
    assert space.count == 4096 * (6 + 2 * 3)
    assert {"tile": 3, "order": ("k", "j", "i"), "local": False} in space
    assert {"tile": 3, "order": ["k", "j", "i"], "local": True, "pad": 0.5} not in space

    for evaluations in [15, 60]:
        tuner = Tuner(space, evaluations=evaluations, out=tmp_path)
        for trial in tuner:
            tile, order, local, pad = trial.configuration.values()
            assert (pad is None) != local
            tuner.tell(trial, time=tile + 10 * order.index("k") + 5 * order.index("j") + 100 * local)
    assert tuner.best.configuration == {"tile": 1, "order": ("k", "j", "i"), "local": False, "pad": None}


@pytest.mark.parametrize(
    ("table", "cause"),
    [({"from": 2, "to": 1}, "empty range"), ({"form": 1, "to": 2}, "`from`"), ({"from": 1}, "either")],
)
def test_a_wrong_table_names_its_parameter(table, cause):
    with pytest.raises(ValueError, match=f"`tile`.*{cause}"):
        Space({"tile": table})
