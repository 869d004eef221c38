"""Names, counts and figures as they stand in a sentence, the same on every page and in files."""

import math
from collections.abc import Sequence
from decimal import Decimal

_LONGEST_QUOTE = 60


METRIC_NAMES: dict[str, str] = {"classification": "accuracy", "regression": "R²"}
ERROR_NAMES: dict[str, str] = {"classification": "Error rate", "regression": "Mean squared error"}
SPLIT_NAMES: dict[str, str] = {"rows": "new rows", "groups": "new groups", "time": "later dates"}


def shorten(text: str, most: int) -> str:
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else f"{text[:most]}…"


def quoted(text: str) -> str:
    return f'"{shorten(text, _LONGEST_QUOTE)}"'


def joined(names: Sequence[str]) -> str:
    """Such as "bagging, pasting and patches"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def listed(texts: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """`"a", "b" and 3 more`. `total` counts texts that were too many to pass."""
    shown = [quoted(text) for text in texts[:most]]
    if (more := (total or len(texts)) - len(shown)) > 0:
        shown.append(f"{more:,} more")
    return joined(shown)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def amount(value: float, scale: float = math.inf) -> str:
    """A quantity to about three figures, or to those of `scale` where that is finer."""
    size = min(abs(value), scale or math.inf)
    if value and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.3g}".replace("-", "−", int(value < 0))
    text = _signed(value, min(max(2 - math.floor(math.log10(size)), 0), 9) if size else 0)
    return text.rstrip("0").rstrip(".") if "." in text else text


def within(value: float, margin: float) -> str:
    """A quantity to the second figure of its margin of error."""
    if not (0 < margin < 1e15 and abs(value) < 1e15):
        return amount(value)
    decimals = min(1 - math.floor(math.log10(margin)), 9)
    return _signed(round(value, decimals), max(decimals, 0))


def score_text(value: float, task: str) -> str:
    """Accuracy as a percentage, or R². Only a perfect score is written as one."""
    if math.isnan(value):
        return "–"
    value = value if value >= 1 else min(value, 0.999)
    if task == "classification":
        return f"{value:.1%}" if value < 1 else "100%"
    return _signed(value, 3 if value > -1 else 2)


def chance_text(chance: float) -> str:
    """A probability. Only a certainty is written as one."""
    if 0 < chance < 0.0005 or 0.9995 <= chance < 1:
        return "under 0.1%" if chance < 0.5 else "over 99.9%"
    return f"{chance:z.1%}"


def error_text(value: float, task: str) -> str:
    """An error rate, or a mean squared error."""
    return f"{value:.1%}" if task == "classification" else amount(value)


def gap_text(value: float, task: str) -> str:
    """The size of a difference between two scores."""
    if task == "classification":
        return f"{_signed(100 * value, 1)} points"
    return _signed(value, 3 if abs(value) < 1 else 2)


def gap_between(first: float, second: float, task: str) -> str:
    """The gap between two scores as they are written, so that a sentence's figures add up."""
    return written_gap(score_text(first, task), score_text(second, task))


def written_gap(first: str, second: str) -> str:
    """The exact gap between two rounded figures."""
    gap = abs(_digits(first) - _digits(second))
    if not gap.is_finite():
        return "–"
    return f"{gap:.1f} points" if first.endswith("%") else f"{gap:,g}"


def as_written(figure: str) -> float:
    """The value of a rounded figure."""
    return float(_digits(figure)) / (100 if figure.endswith("%") else 1)


def _digits(figure: str) -> Decimal:
    return Decimal(figure.replace("–", "nan").replace("−", "-").replace(",", "").removesuffix("%"))


def _signed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def split_sides(cut: str | None = None, level: str | None = None) -> tuple[str, str]:
    """What holds left and right of a tree's split: at a cut, a level, or else the missing rows."""
    if cut is not None:
        return f"≤ {cut}", f"> {cut}"
    return ("known", "missing") if level is None else (f"not {level}", level)


def answer_text(answer: float, classes: tuple[str, ...] | None) -> str:
    return amount(answer) if classes is None else classes[int(answer)]
