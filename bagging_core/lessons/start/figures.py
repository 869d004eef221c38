"""The story's picture as SVG: the map of the students, and the panel beside it.

`story.js` keeps a mark whose `data-key` is in the next step too, and moves it to its new place.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.lessons.start.study import (
    CELL,
    CELLS,
    FEATURES,
    HIGH,
    HOURS,
    LOW,
    NAMES,
    PASSED,
    ZOE,
    Branch,
    Trees,
)

# Each half of the picture is 440 × 330. The map's corners lie at ORIGIN and ORIGIN + SPAN.
ORIGIN, SPAN = np.array([44, 286]), np.array([390, -280])
ANSWERS = ("fail", "pass")

Point = tuple[float, float]


def question(branch: Branch) -> str:
    return f"{FEATURES[branch.feature].capitalize()} more than {branch.value:g} hours?"


def frame() -> str:
    """The map's axes, and its cells for the browser to colour."""
    width, height = np.abs(SPAN) * CELL / (HIGH - LOW)
    corners = map(_at, CELLS.reshape(-1, 2) + np.array([-CELL, CELL]) / 2)
    cells = (_tag("rect", x=x, y=y, width=width, height=height) for x, y in corners)
    return "".join(
        [
            _tag("g", "cells", cells),
            _tag("path", "frame", d=_box(LOW, HIGH)),
            *(_text(str(x), _at([x, 0])[0], 303, "small") for x in range(0, 13, 2)),
            *(_text(str(y), 33, _at([0, y])[1] + 4, "small") for y in range(4, 10)),
            _text("Hours studied", 239, 324),
            _tag("g", "", _text("Hours slept", 0, 0), transform="translate(15 146) rotate(-90)"),
        ]
    )


def students(hours: Floats, zoe: bool | None = None, counts: Ints | None = None) -> str:
    """On the map. `zoe` is the answer for her, and `counts` how often a bag drew each student."""
    marks = []
    for row, name in enumerate(NAMES):
        count = 1 if counts is None else counts[row]
        # Away from the middle, where most of the cuts run.
        above = -17 if hours[row, 1] > (LOW[1] + HIGH[1]) / 2 else 25
        label = _text(name + f" ×{count}" * int(count > 1), 0, above, "name")
        token = _token(name, ANSWERS[PASSED[row]]) + label
        x, y = _at(hours[row])
        marks.append(_mark(name, x, y, token, "left-out" * int(count == 0)))
    answer = "unknown" if zoe is None else ANSWERS[zoe]
    token = _tag("circle", "halo", r=16) + _token("?" if zoe is None else "Z", answer)
    x, y = _at(ZOE)
    return "".join(marks) + _mark("Zoe", x, y, token + _text("Zoe", 0, -21, "name bold"))


def cuts(tree: Branch) -> str:
    """A line across the map for each question, drawn in the order of asking."""
    lines = []
    for order, part in enumerate(part for part in tree.parts() if part.sides):
        ends = np.where(np.arange(2) == part.feature, part.value, [part.low, part.high])
        path = _line(*map(_at, ends))
        lines.append(_tag("path", "cut", d=path, pathLength=1, key=path, order=8 * order))
    return "".join(lines)


def border(shares: Floats) -> str:
    """The line between the cells that vote for a pass and the others."""
    passes, edges = shares > 0.5, []
    for axis, along in enumerate(np.eye(2)):
        for row, column in np.argwhere(np.diff(passes, axis=axis)):
            corner = LOW + CELL * np.array([column + 1, row + 1])
            edges.append(_line(_at(corner), _at(corner - CELL * along)))
    return _tag("path", "border", d="".join(edges), key=f"border {passes.sum()}")


def shading(cells: Bools) -> str:
    corners = LOW + CELL * np.argwhere(cells)[:, ::-1]
    path = "".join(_box(corner, corner + CELL) for corner in corners)
    return _tag("path", "changed", d=path, key=f"changed {cells.sum()}", order=12)


def moved(start: Floats, end: Floats) -> str:
    x, y = _at(start)
    trail = _tag("path", "trail", d=_line(_at(start), _at(end)))
    return _mark("moved", 0, 0, trail + _tag("circle", "trail", cx=x, cy=y, r=3))


def table() -> str:
    def line(y: float, cells: Iterable[str], kinds: Sequence[str]) -> str:
        columns = zip(cells, (84, 195, 275, 365), kinds, strict=True)
        rule = _tag("path", "frame", d=_line((40, y + 13), (410, y + 13)))
        return rule + "".join(_text(cell, x, y + 5, kind) for cell, x, kind in columns)

    tokens = ""
    marks = [line(14, ("Student", "Studied", "Slept", "Exam"), ["bold start", *["bold"] * 3])]
    rows = [*zip(NAMES, HOURS, (ANSWERS[y] for y in PASSED), strict=True), ("Zoe", ZOE, "unknown")]
    for row, (name, hours, answer) in enumerate(rows):
        y, is_known = 41 + 27 * row, answer in ANSWERS
        cells = name, *(f"{x:g} h" for x in hours), f"{answer}ed" if is_known else "?"
        marks.append(line(y, cells, ("start", "", "", f"bold {answer}")))
        token = _token(name if is_known else "?", answer)
        tokens += _mark(f"{name} 0 0", 60, y, token, scale=0.85)
    return _mark("table", 0, 0, marks) + tokens


def tree_diagram(tree: Branch, has_zoe: bool = True) -> str:
    """The questions from the top down, with the students in the leaves."""
    lines, marks = [], []
    for part, (x, y), above in _layout(tree, 10, 430, 24, 96 if has_zoe else 130):
        is_hers = has_zoe and part.holds(ZOE)
        if above:
            kind = "twig" + " hers" * is_hers
            lines.append(_tag("path", kind, d=_curve(above, (x, y))))
            word = "yes" if x > above[0] else "no"
            lines.append(_text(word, (x + above[0]) / 2, (y + above[1]) / 2 + 4, "name"))
        if part.sides:
            box = _tag("rect", "question", x=-108, y=-16, width=216, height=32, rx=16)
            marks.append(_mark(question(part), x, y, box + _text(question(part), 0, 5, "bold")))
            continue
        answer, height = ANSWERS[int(part.value)], 38 + 27 * -(-(len(part.rows) + is_hers) // 3)
        box = _tag("rect", f"leaf {answer}", x=-52, y=-16, width=104, height=height, rx=10)
        label = _text(answer.capitalize(), 0, 5, f"bold {answer}")
        marks.append(_mark(f"leaf {x} {y} {answer} {height}", x, y, box + label))
        marks.append(_tokens(part.rows, x, y + 29, 3, 27, zoe=answer if is_hers else ""))
    return _mark(f"twigs {len(lines)} {tree.feature}", 0, 0, lines, order=6) + "".join(marks)


def one_bag(draws: Ints) -> str:
    left_out = np.setdiff1d(np.arange(len(NAMES)), draws)
    labels = _text("In the bag", 220, 18, "large") + _text("Left out", 220, 268, "large")
    return (
        _mark("bag 0", 220, 140, _bag(), scale=1.9)
        + _mark("bag labels", 0, 0, labels)
        + _tokens(np.sort(draws), 220, 130, 5, 43, scale=1.6)
        + _tokens(left_out, 220, 300, 10, 43, scale=1.6, kind="left-out")
    )


def three_trees(trees: Trees, votes: Floats | None = None) -> str:
    """Each tree under its bag or, given their `votes` on Zoe, above its vote."""
    marks, top = [], 138 if votes is None else 14
    for member, x in enumerate((74, 220, 366)):
        if votes is None:
            marks.append(_mark(f"bag {member}", x, 60, _bag()))
            marks.append(_tokens(np.sort(trees.bag(member)), x, 55, 5, 23, 0.85, group=member))
        else:
            answer = ANSWERS[int(votes[member])]
            ballot = _tag("rect", answer, x=-42, y=-18, width=84, height=36, rx=18)
            ballot += _text(answer.capitalize(), 0, 6, "large initial")
            marks.append(_mark(f"vote {member}", x, 234, ballot, order=10 + 6 * member))
        tree = trees.tree(member)
        marks.append(_mark(f"tree {member}", x, top, _small_tree(tree), order=8))
        marks.append(_mark(f"map {member}", x - 62, top + 96, _small_map(tree), order=14))
    if votes is not None:
        n_passes = int(votes.sum())
        answer, (fewer, more) = ANSWERS[n_passes > 1], sorted([n_passes, 3 - n_passes])
        result = _text(f"{answer.capitalize()}, by {more} to {fewer}", 0, 0, f"huge {answer}")
        marks.append(_mark("result", 220, 306, result, order=30))
    return "".join(marks)


def tally(votes: Floats) -> str:
    """A mark for each tree, sorted by its vote."""
    n_passes, marks = int(votes.sum()), []
    for column, own in enumerate(np.sort(votes)[::-1].reshape(-1, 20)):
        dots = (_shape(ANSWERS[int(vote)], 5.4, 12.8 * row) for row, vote in enumerate(own))
        marks.append(_mark(f"votes {column}", 22 + 16.5 * column, 78, dots, order=column))
    counts = (n_passes, "pass", 16, "start"), (len(votes) - n_passes, "fail", 424, "end")
    for count, answer, x, side in counts:
        words = _text(str(count), 0, 34, f"huge {answer} {side}")
        marks.append(_mark(answer, x, 0, words + _text(f"trees say {answer}", 0, 56, side)))
    return "".join(marks)


def changes(sides: Mapping[str, tuple[Bools, bool, bool]]) -> str:
    """For each model, the cells that changed and its answers for Zoe before and after."""
    marks = []
    for x, (name, (cells, before, after)) in zip((112, 328), sides.items(), strict=True):
        small_map = _shrunk(shading(cells) + _tag("path", "frame", d=_box(LOW, HIGH)), 0.49)
        zoe = "still " if before == after else f"{ANSWERS[before]}, then "
        parts = (
            _text(name, 0, 24, "large"),
            _tag("g", "", small_map, transform="translate(-96 44)"),
            _text(f"{cells.mean():.0%}", 0, 232, "huge ensemble"),
            _text("of the map changes", 0, 256),
            _text(f"Zoe: {zoe}{ANSWERS[after]}", 0, 296, f"large {ANSWERS[after]}"),
        )
        marks.append(_mark(name, x, 0, parts, order=x // 30))
    return "".join(marks)


def free_test(shares: Floats) -> str:
    """`shares` are those of the out-of-bag votes for a pass."""
    marks, tokens = [_text("Votes of the trees that never saw them", 220, 16, "bold")], ""
    for row, (name, share) in enumerate(zip(NAMES, shares, strict=True)):
        y, is_right = 44 + 29 * row, (share > 0.5) == PASSED[row]
        tokens += _mark(f"{name} 0 0", 22, y, _token(name, ANSWERS[PASSED[row]]), order=row)
        marks += [
            _text(name, 42, y + 5, "start"),
            _tag("rect", "pass", x=90, y=y - 8, width=200 * share, height=16),
            _tag("rect", "fail", x=90 + 200 * share, y=y - 8, width=200 - 200 * share, height=16),
            _text(ANSWERS[int(share > 0.5)], 304, y + 5, "start"),
            _text("right" if is_right else "wrong", 360, y + 5, "start" + " bold" * (not is_right)),
        ]
    marks.append(_tag("path", "trail", d=_line((190, 28), (190, 322))))
    return _mark("test", 0, 0, marks) + tokens


def recipe(lines: Mapping[str, str]) -> str:
    marks = []
    for place, (action, reason) in enumerate(lines.items()):
        number = _tag("circle", "ensemble", r=19) + _text(str(place + 1), 0, 6, "large initial")
        words = _text(action, 36, -3, "large start") + _text(reason, 36, 19, "start")
        marks.append(_mark(action, 44, 42 + 76 * place, number + words, order=6 * place))
    return "".join(marks)


def _layout(
    tree: Branch, left: float, right: float, y: float, drop: float, above: Point | None = None
) -> Iterator[tuple[Branch, Point, Point | None]]:
    """Each part with its place and its parent's. Every leaf gets the same width."""
    place = (left + right) / 2, y
    yield tree, place, above
    for side in tree.sides:
        width = (right - left) * len(side.leaves()) / len(tree.leaves())
        start = left if side is tree.sides[0] else right - width
        yield from _layout(side, start, start + width, y + drop, drop, place)


def _small_tree(tree: Branch) -> str:
    lines, nodes = "", ""
    for part, (x, y), above in _layout(tree, -66, 66, 0, 37):
        lines += _tag("path", "twig", d=_curve(above, (x, y))) if above else ""
        if part.sides:
            node = _tag("rect", "question", x=-44, y=-10, width=88, height=20, rx=10)
            node += _text(f"{FEATURES[part.feature]} &gt; {part.value:g}", 0, 4, "small")
        else:
            node = _shape(ANSWERS[int(part.value)], 7)
        nodes += _tag("g", "", node, transform=f"translate({x:g} {y:g})")
    return lines + nodes


def _small_map(tree: Branch) -> str:
    leaves = "".join(
        _tag("path", f"leaf {ANSWERS[int(leaf.value)]}", d=_box(leaf.low, leaf.high))
        for leaf in tree.leaves()
    )
    x, y = _at(ZOE)
    return _shrunk(leaves + _tag("circle", "zoe", cx=x, cy=y, r=13), 0.32)


def _shrunk(marks: str, scale: float) -> str:
    """Marks of the map, with its upper left corner at (0, 0)."""
    x, y = -_at([LOW[0], HIGH[1]])
    return _tag("g", "", marks, transform=f"scale({scale}) translate({x:g} {y:g})")


def _bag() -> str:
    return _tag("rect", "bag", x=-66, y=-24, width=132, height=62, rx=14) + _tag(
        "path", "handle", d="M-26 -24C-26 -58 26 -58 26 -24"
    )


def _tokens(
    rows: Ints,
    x: float,
    y: float,
    across: int,
    gap: float,
    scale: float = 1,
    kind: str = "",
    group: int = 0,
    zoe: str = "",
) -> str:
    """Students in lines that are centred on `x`, and Zoe last if there is an answer for her."""
    people = [(NAMES[row], ANSWERS[PASSED[row]]) for row in rows] + [("Zoe", zoe)] * bool(zoe)
    marks, left = "", x - gap * (min(across, len(people)) - 1) / 2
    for place, (name, answer) in enumerate(people):
        key = f"{name} {group} {people[:place].count((name, answer))}"
        token = _tag("circle", "halo", r=14.5) * (name == "Zoe") + _token(name, answer)
        down, right = divmod(place, across)
        marks += _mark(key, left + gap * right, y + gap * down, token, kind, scale, order=place)
    return marks


def _token(name: str, answer: str) -> str:
    return _shape(answer, 11.5) + _text(name[0], 0, 5, f"bold initial on-{answer}")


def _shape(answer: str, size: float, y: float = 0) -> str:
    """A pass is round and a fail square, so that colour is not the only sign."""
    if answer != "fail":
        return _tag("circle", answer, cy=y, r=size)
    side = 1.8 * size
    return _tag("rect", answer, x=-side / 2, y=y - side / 2, width=side, height=side, rx=size / 4)


def _mark(
    key: str,
    x: float,
    y: float,
    parts: Iterable[str],
    kind: str = "",
    scale: float = 1,
    order: int = 0,
) -> str:
    """`order` says how late it comes in."""
    style = f"transform: translate({x:g}px, {y:g}px) scale({scale})"
    return _tag("g", kind, parts, style=style, key=key, order=order)


def _text(words: str, x: float, y: float, kind: str = "") -> str:
    return _tag("text", kind, words, x=x, y=y)


def _tag(name: str, kind: str = "", parts: Iterable[str] = "", **attributes: Any) -> str:
    written = f' class="{kind}"' * bool(kind)
    for label, value in attributes.items():
        label = f"data-{label}" if label in ("key", "order") else label
        written += f' {label}="{round(value, 2) if isinstance(value, float) else value}"'
    return f"<{name}{written}>{''.join(parts)}</{name}>"


def _at(hours: Any) -> Floats:
    return ORIGIN + SPAN * (hours - LOW) / (HIGH - LOW)


def _line(start: Any, end: Any) -> str:
    return "M{:g} {:g}L{:g} {:g}".format(*start, *end)


def _curve(start: Point, end: Point) -> str:
    middle = (start[1] + end[1]) / 2
    return "M{0:g} {1:g}C{0:g} {4:g} {2:g} {4:g} {2:g} {3:g}".format(*start, *end, middle)


def _box(low: Floats, high: Floats) -> str:
    return "M{0:g} {1:g}H{2:g}V{3:g}H{0:g}Z".format(*_at(low), *_at(high))
