"""Tables of the kinds that fool the usual analysis, under any names, sizes and seeds."""

import numpy as np
import pandas as pd

WORDS = ("alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "yew")


class Maker:
    """Its tables call their target `target`, and their one special column `special`."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.target, self.special, *self.names = self.random.permutation(WORDS).tolist()
        self.rows = int(self.random.integers(300, 600))

    def noise(self, rows=None, columns=4):
        values = self.random.normal(size=(rows or self.rows, columns)).round(3)
        return pd.DataFrame(values, columns=self.names[:columns])

    def coin(self, rows=None, chance=0.5):
        return np.where(self.random.random(rows or self.rows) < chance, "yes", "no")

    def finish(self, frame, target, special=None):
        if special is not None:
            frame.insert(int(self.random.integers(frame.shape[1])), self.special, special)
        frame.insert(int(self.random.integers(frame.shape[1] + 1)), self.target, target)
        return frame

    def ordinary_classes(self):
        frame = self.noise()
        signal = frame.iloc[:, 0] + frame.iloc[:, 1] + self.random.normal(0, 0.7, self.rows)
        colour = self.random.choice(["red", "green", "blue"], self.rows)
        return self.finish(frame, np.where(signal > 0, "yes", "no"), colour)

    def ordinary_numbers(self):
        frame = self.noise()
        signal = 3 * frame.iloc[:, 0] + frame.iloc[:, 1] - frame.iloc[:, 2]
        return self.finish(frame, (signal + self.random.normal(0, 0.5, self.rows)).round(3))

    def sorted_with_number(self):
        return self.finish(self.noise(), np.sort(self.coin()), np.arange(self.rows) + 101)

    def repeated(self):
        frame = self.finish(self.noise(), self.coin())
        return pd.concat([frame] * 3).sample(frac=1, random_state=0)

    def few_patterns(self):
        flags = self.random.random((1000, 2)) < 0.5
        holds = self.random.random(1000) < 0.9
        frame = pd.DataFrame(np.where(flags, "on", "off"), columns=self.names[:2])
        return self.finish(frame, np.where(flags.all(axis=1) == holds, "yes", "no"))

    def grouped(self, n_groups=90):
        subject = self.random.permutation(np.repeat(np.arange(n_groups), 7))
        frame = self.noise(n_groups).iloc[subject].reset_index(drop=True)
        frame += 0.1 * self.noise(len(subject))
        return self.finish(frame, self.coin(n_groups)[subject], [f"S{k:03}" for k in subject])

    def drifting(self):
        dates = pd.date_range("2019-03-01", periods=self.rows).strftime("%Y-%m-%d")
        walk = self.random.normal(size=self.rows).cumsum().round(2)
        return self.finish(self.noise().cumsum().round(2), walk, dates)

    def leaking(self):
        frame = self.noise()
        happened = frame.iloc[:, 0] + self.random.normal(size=self.rows) > 0
        paid = happened * self.random.uniform(5, 50, self.rows).round(2)
        return self.finish(frame, np.where(happened, "yes", "no"), paid)

    def rare_noise(self):
        return self.finish(self.noise(1000), self.coin(1000, 0.03))


HOSTILE = {
    "target": "<b>y</b> ![i](/trap.png) `z`",
    "formula": '=HYPERLINK("/trap","a")',
    "markup": "</script><img src=/trap.png> **bold** %{x} $a$ {0}",
    "quotes": 'it\'s """ two\nlines \\',
    "label": "=1+1 <a href=/trap>go</a>",
}


def hostile_table():
    """Names and labels that Markdown, HTML, Plotly, Python or a spreadsheet would act on."""
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 200)).round(2)
    kind = random.choice(["@cmd <i>x</i>", "[link](/trap)", "+plus"], 200)
    signal = first + second + 2 * (kind == "+plus") + random.normal(0, 0.5, 200)
    label = np.where(signal > 1, HOSTILE["label"], "# *no*")
    columns = [HOSTILE[key] for key in ("markup", "quotes", "formula", "target")]
    return pd.DataFrame(dict(zip(columns, (first, second, kind, label), strict=True)))
