"""The story itself: at each step two sentences, and the picture that bears them out."""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.lessons.start import figures, study
from bagging_core.lessons.start.figures import ANSWERS, cuts, question, students
from bagging_core.lessons.start.study import CORRECTED, HOURS, MEMBERS, NAMES, PASSED, ZOE
from bagging_core.wording import counted, joined


class Step(NamedTuple):
    title: str
    # A term of the glossary stands between double asterisks.
    words: str
    # The share of votes for a pass in each cell of the map, and the SVG on it and beside it.
    shares: Floats
    on_map: str
    panel: str


def story() -> list[Step]:
    corrected = study.corrected_hours()
    single = study.one_tree(HOURS), study.one_tree(corrected)
    bagged = study.bagged_trees(HOURS), study.bagged_trees(corrected)
    return [*_one_tree(*single), *_three_bags(bagged[0]), *_all_bags(single, bagged)]


def _one_tree(before: study.Trees, after: study.Trees) -> list[Step]:
    stump = study.one_tree(HOURS, depth=1)
    first, tree, other = stump.tree(), before.tree(), after.tree()
    misplaced = [NAMES[row] for row in np.flatnonzero(stump.votes(HOURS)[0] != PASSED)]
    return [
        Step(
            "Ten students",
            """Each **row** of this made-up table is a student, placed on the map by two
            **features**: hours studied and hours slept. Circles passed and squares failed, and we
            want a **model** that predicts Zoe’s result.""",
            np.full_like(stump.map(), 0.5),
            students(HOURS),
            figures.table(),
        ),
        Step(
            "A question splits the rows",
            f"""The computer tries every yes-or-no question about the hours, and keeps the one that
            best separates passes from fails: “{question(first)}” This **split** gets everyone right
            but {joined(misplaced)}.""",
            stump.map(),
            cuts(first) + students(HOURS),
            figures.tree_diagram(first, has_zoe=False),
        ),
        Step(
            "More questions make a tree",
            f"""It asks again wherever passes and fails are still mixed, and the result is a
            **decision tree**. Zoe’s answers lead her from the top down to a **leaf**, which
            predicts that she will {ANSWERS[before.passes_zoe()]}.""",
            before.map(),
            cuts(tree) + students(HOURS, before.passes_zoe()),
            figures.tree_diagram(tree),
        ),
        Step(
            "One row changes, and the tree jumps",
            f"""Suppose that {NAMES[CORRECTED]} had slept one hour longer: the tree now starts with
            another question, and predicts that Zoe will {ANSWERS[after.passes_zoe()]}. A model that
            swings so far on so little is **unstable**, and hard to trust.""",
            after.map(),
            cuts(other) + _correction(after),
            figures.tree_diagram(other),
        ),
    ]


def _three_bags(trees: study.Trees) -> list[Step]:
    counts, votes = np.bincount(trees.bag(0), minlength=len(NAMES)), trees.votes(ZOE)[:3, 0]
    repeated, missed = ([NAMES[row] for row in np.flatnonzero(x)] for x in (counts > 1, counts < 1))
    shares, n_passes = trees.map(range(3)), int(votes.sum())
    return [
        Step(
            "A bag",
            f"""The cure starts with changing the table on purpose: draw ten students at random,
            putting each back before the next draw. This **bag** got {joined(repeated)} more than
            once, and left out {joined(missed)}.""",
            np.full_like(shares, 0.5),
            students(HOURS, counts=counts),
            figures.one_bag(trees.bag(0)),
        ),
        Step(
            "Three bags, three trees",
            """Draw two more bags and grow a tree on each: with other students, each tree asks its
            own questions and cuts the map its own way. The large map lays the three over each
            other.""",
            shares,
            students(HOURS),
            figures.three_trees(trees),
        ),
        Step(
            "A vote",
            f"""Now ask all three about Zoe, the dot on their maps: the vote is {n_passes} for pass
            and {3 - n_passes} for fail, and the majority wins. Models that answer together are an
            **ensemble**, and each is one of its **members**.""",
            shares,
            figures.border(shares) + students(HOURS, n_passes > 1),
            figures.three_trees(trees, votes),
        ),
    ]


def _all_bags(single: tuple[study.Trees, ...], bagged: tuple[study.Trees, ...]) -> list[Step]:
    trees, after = bagged
    votes, shares, out_of_bag = trees.votes(ZOE)[:, 0], trees.map(), trees.out_of_bag()
    on_map = figures.border(shares) + students(HOURS, trees.passes_zoe())
    jump, drift = study.changed(*single), study.changed(*bagged)
    sides = {
        "One tree": (jump, single[0].passes_zoe(), single[1].passes_zoe()),
        f"{MEMBERS} trees": (drift, trees.passes_zoe(), after.passes_zoe()),
    }
    n_right = int(((out_of_bag > 0.5) == PASSED).sum())
    left_out = trees.model.bags_.left_out(range(MEMBERS)).mean()
    return [
        Step(
            "Five hundred",
            f"""A computer can just as well draw {MEMBERS} bags, and {votes.sum():.0f} of their
            trees say that Zoe will pass. The map’s colour is strong where the trees agree, and
            faint where the vote is close.""",
            shares,
            on_map,
            figures.tally(votes),
        ),
        Step(
            "The vote is steadier",
            f"""Give {NAMES[CORRECTED]} that extra hour again: one tree changed its answer on
            {jump.mean():.0%} of the map, but the vote changes on {drift.mean():.0%}. Some trees
            switch sides on Zoe, but {after.votes(ZOE).sum():.0f} of the {MEMBERS} still say that
            she will pass.""",
            after.map(),
            figures.border(after.map()) + _correction(after),
            figures.changes(sides),
        ),
        Step(
            "A free test",
            f"""A student is left out of about {left_out:.0%} of the bags, so those trees can be
            tested on someone they have never seen. This **out-of-bag** vote is right for
            {n_right} of the {counted(len(NAMES), "student")}, a hint of how it will do on new
            ones.""",
            shares,
            on_map,
            figures.free_test(out_of_bag),
        ),
        Step(
            "That is bagging",
            """**Bagging** grows many unstable models on random bags of the same rows, and lets them
            vote. In the Playground you can try it on hundreds of rows, and change any of them
            yourself.""",
            shares,
            on_map,
            figures.recipe(
                {
                    "Draw many bags": "Each is a slightly different table.",
                    "Grow a tree on each": "Each makes its own mistakes.",
                    "Let the trees vote": "Mistakes that few of them share are outvoted.",
                    "Test on the rows left out": "No row has to be set aside for it.",
                }
            ),
        ),
    ]


def _correction(after: study.Trees) -> str:
    trail = figures.moved(HOURS[CORRECTED], after.hours[CORRECTED])
    return trail + students(after.hours, after.passes_zoe())
