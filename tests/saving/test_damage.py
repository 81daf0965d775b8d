import copy
import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest

import conjugate as cj
from conjugate import registry
from tests.examples import EXAMPLES
from tests.saving.kinds import KINDS, make, resealed, use

MUTATIONS = int(os.environ.get("SWEEP", "10"))
ODD_VALUES = [
    *[None, True, False, 0, 1, -1, 2, 3, 10**6, 10**30, 10**400, 0.0, 0.5, -0.5, 1e308, 5e-324],
    *["", "inf", "-inf", "nan", "belief", "summary", "mixture", "hurdle", "gamma-poisson", "x"],
    *[[], {}, [1], [[]], [0, 10**6], {"date": "x"}, {"decimal": "sNaN"}, {"float": "nan"}],
    *[{"shape": shape, "values": [1.0] * int(np.prod(shape))} for shape in ([0], [1], [2], [3, 3])],
]


def document(kind="belief", name="BetaBernoulli"):
    return json.loads(cj.dumps(make(kind, name)))


def test_every_truncation_is_refused():
    text = cj.dumps(make("window", "BetaBernoulli"))
    for length in range(len(text)):
        with pytest.raises(cj.InvalidFileError, match="truncated"):
            cj.loads(text[:length])


def test_no_changed_character_changes_the_result_unnoticed():
    belief = make("belief", "GammaExponential")
    text = cj.dumps(belief)
    for place in range(len(text)):
        for character in '7x"':
            with suppress(cj.InvalidFileError, cj.UnknownFamilyError):
                assert cj.loads(text[:place] + character + text[place + 1 :]) == belief


def test_an_edit_is_named_but_reformatting_is_harmless():
    saved = document()
    assert cj.loads(json.dumps(saved, indent=2, sort_keys=True)) == make("belief", "BetaBernoulli")
    saved["content"]["fields"]["alpha"] += 1
    with pytest.raises(cj.InvalidFileError, match="edited"):
        cj.loads(json.dumps(saved))


def test_a_newer_version_is_named_whatever_else_has_changed():
    with pytest.raises(cj.InvalidFileError, match=r"version 3, which is newer.*upgrade"):
        cj.loads('{"format": "conjugate", "version": 3}')


def test_an_absent_plugin_is_named():
    text = cj.dumps(make("stream", "GammaMaxwell"))
    registry._registered.clear()
    with pytest.raises(cj.UnknownFamilyError, match="'gamma-maxwell': install its plugin"):
        cj.loads(text)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[" * 100_000 + "]" * 100_000, "too deeply nested"),
        ('{"a":' * 100_000, "too deeply nested"),
        ('"' + '\\"' * 100_000, "truncated"),
        ("[1, 2]", "not ours"),
        ('{"format": "conjugate", "version": true}', "version is True"),
        ('{"format": "conjugate", "format": "conjugate"}', "repeats a key"),
        ("[NaN]", "JSON has no NaN"),
        ("9" * 5000, "not valid JSON"),
        ('{"format": "conjugate", "version": 1, "checksum": "", "content": 1e999}', "no float"),
        (b"\x80\x04\x95", "not valid JSON"),
    ],
    ids=range(10),
)
def test_text_that_is_no_document(text, complaint):
    with pytest.raises(cj.InvalidFileError, match=complaint):
        cj.loads(text)


@pytest.mark.parametrize(
    ("kind", "name", "path", "value", "complaint"),
    [
        ("belief", "BetaBernoulli", "fields.alpha", -1, "alpha is -1"),
        ("belief", "BetaBernoulli", "fields.alpha", "inf", "alpha is inf"),
        ("belief", "BetaBernoulli", "fields.alpha", True, "floats"),
        ("belief", "BetaBernoulli", "fields.gamma", 1, "keys"),
        ("belief", "BetaBernoulli", "kind", "compare", "one of"),
        ("belief", "GammaGamma", "fields.known_shape", 0, "above 0"),
        ("belief", "LinearRegression", "fields.factor.values.3", 1, "triangular"),
        ("belief", "DirichletCategorical", "fields.labels.1", "red", "no earlier label"),
        ("belief", "DirichletCategorical", "fields.labels", [[], [], []], "no earlier label"),
        ("belief", "Mixture", "fields.log_probabilities.values.0", -30, "sum to"),
        ("batch", "BetaBernoulli", "fields.alpha.shape", [3, 1], "one batch shape"),
        ("summary", "BetaBernoulli", "statistics.successes.value", -0.5, "some data could have"),
        ("summary", "BetaBernoulli", "count", -1, "at least 0"),
        ("groups", "BetaBernoulli", "labels", [1, 1], "rising order"),
        ("groups", "BetaBernoulli", "labels.0", {"interval": [2, 1, "left"]}, "a label"),
        ("groups", "BetaBernoulli", "labels.0", {"interval": [1, 2]}, "a label"),
        ("groups", "BetaBernoulli", "labels.0", {"period": [1, "never"]}, "a label"),
        ("groups", "BetaBernoulli", "labels.0", {"period": [[], 3]}, "a label"),
        ("groups", "BetaBernoulli", "labels.0", {"period": [-(2**63), "M"]}, "a label"),
        ("groups", "BetaBernoulli", "library", "os", "one of"),
        ("window", "BetaBernoulli", "window", 2, "shape"),
        ("stream", "BetaBernoulli", "discount", 2, "at most 1"),
        ("hours", "BetaBernoulli", "memory.ages.0", 10**18, "whole number"),
        ("hours", "BetaBernoulli", "memory.ages.0", 0, "falling order"),
        ("hours", "BetaBernoulli", "clock.kind", "number", "one of"),
        ("half_life", "BetaBernoulli", "clock.now", "inf", "a time"),
    ],
)
def test_a_matching_checksum_excuses_nothing(kind, name, path, value, complaint):
    saved = document(kind, name)
    *parents, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    holder = saved["content"]
    for step in parents:
        holder = holder[step]
    holder[last] = value
    with pytest.raises(cj.InvalidFileError, match=complaint):
        cj.loads(resealed(saved))


def places(holder):
    for key in holder if isinstance(holder, dict) else range(min(len(holder), 2)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_mutated_document_gives_a_valid_object_or_an_error(name):
    chance = random.Random(name)
    for kind in KINDS:
        text = cj.dumps(make(kind, name))
        for _ in range(MUTATIONS):
            saved = json.loads(text)
            every = list(places(saved["content"]))
            (holder, key), (other, other_key) = chance.choices(every, k=2)
            if (roll := chance.random()) < 0.1:
                del holder[key]
            else:
                new = other[other_key] if roll < 0.3 else chance.choice(ODD_VALUES)
                holder[key] = copy.deepcopy(new)
            try:
                found = cj.loads(resealed(saved))
            except cj.ConjugateError:
                continue
            assert cj.dumps(cj.loads(cj.dumps(found))) == cj.dumps(found)
            with suppress(cj.ConjugateError):
                assert not np.isnan(use(found, name)).any(), saved
