"""A Python script that repeats an analysis. A user's text enters it only through `repr`."""

from dataclasses import asdict

from bagging_core.analysis.result import Analysis
from bagging_core.datasets.catalogue import DataSettings

_FROM_FILE = '''\
"""Repeats an analysis by Bagging Lab. To use another file: python THIS_SCRIPT.py FILE"""

import sys

import bagging_core

SOURCE = sys.argv[1] if len(sys.argv) > 1 else {source!r}
'''
_FROM_CATALOGUE = '''\
"""Repeats an analysis by Bagging Lab, on its built-in data."""

import bagging_core
from bagging_core.datasets.catalogue import DataSettings, load

SOURCE = load(DataSettings(**{source!r}))
'''
_ANALYSIS = """
SETUP = {setup}

analysis = bagging_core.analyze(SOURCE, setup=SETUP)
print(analysis)
# When this script was saved, the score was {headline!r}.
print("Held-out", analysis.metric, analysis.scores[0].bagged)

# For new rows: analysis.predict("new.csv")
"""


def script(analysis: Analysis, source: str | DataSettings) -> bytes:
    """`source` is the file's path, or the settings of built-in data."""
    if isinstance(source, str):
        start = _FROM_FILE.format(source=source)
    else:
        start = _FROM_CATALOGUE.format(source=asdict(source))
    setup = _literal(analysis.setup.to_dict())
    return (start + _ANALYSIS.format(setup=setup, headline=analysis.headline.bagged)).encode()


def _literal(value: object, indent: str = "") -> str:
    if not isinstance(value, dict) or not value:
        return repr(value)
    inner = indent + "    "
    entries = (f"{inner}{key!r}: {_literal(entry, inner)},\n" for key, entry in value.items())
    return f"{{\n{''.join(entries)}{indent}}}"
