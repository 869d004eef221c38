import json
import math
from dataclasses import dataclass, field

import pytest

from bagging_core import InputError
from bagging_core.stored import from_plain, to_plain


@dataclass(frozen=True)
class Leaf:
    name: str
    bounds: tuple[float, float] = (-math.inf, math.inf)


@dataclass(frozen=True)
class Branch:
    leaves: tuple[Leaf, ...]
    by_depth: dict[int, Leaf | None] = field(default_factory=dict)


def test_nested_dataclasses_come_back_from_json():
    branch = Branch((Leaf("ü\n"), Leaf("b", (0.1 + 0.2, 5e-324))), {1: None, 2: Leaf("c")})
    assert from_plain(Branch, json.loads(json.dumps(to_plain(branch))), "file") == branch


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (3, "The file must be a set of named entries, not 3."),
        ({}, 'The file lacks "leaves".'),
        ({"leaves": [{"name": "a", "size": 1}]}, 'There is no entry "leaves.size" in the file.'),
        ({"leaves": [{"name": 7}]}, 'The entry "leaves.name" in the file must be text, not 7.'),
        ({"leaves": [{"name": 1j}]}, 'The entry "leaves.name" in the file must be text, not 1j.'),
        ({"leaves": [{"name": "\udcff"}]}, "A name or a value in the file does not fit JSON."),
    ],
)
def test_a_refusal_names_the_entry_and_the_value(entries, message):
    with pytest.raises(InputError) as refusal:
        from_plain(Branch, entries, "file")
    assert str(refusal.value) == message
