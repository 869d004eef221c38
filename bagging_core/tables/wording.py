"""Short ways to put a user's names and values into a sentence."""

from collections.abc import Sequence

_LONGEST_QUOTE = 60


def shorten(text: str, most: int) -> str:
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else f"{text[:most]}…"


def quoted(text: str) -> str:
    return f'"{shorten(text, _LONGEST_QUOTE)}"'


def listed(texts: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """`"a", "b" and 3 more`. `total` counts texts that were too many to pass."""
    shown = [quoted(text) for text in texts[:most]]
    if (more := (total or len(texts)) - len(shown)) > 0:
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
