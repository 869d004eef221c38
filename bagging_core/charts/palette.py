"""One colour for each thing, on every page. All of them work on light and on dark backgrounds."""

# The browser swaps these two for the theme's text and background colours.
INK = "#1d2029"
PAPER = "#fffffe"

GRID = "rgba(128,134,148,0.2)"
MEMBER = "#8d95a5"
SINGLE = "#c9587c"
ENSEMBLE = "#8566d9"
OUT_OF_BAG = "#12a087"
FOREST = "#4a9a3c"
BOOSTING = "#d9622b"
GRADIENT = "#b59412"
ANOMALY = "#e0452b"
TRUTH = INK

BIAS = "#2b87d1"
VARIANCE = "#e8890c"
NOISE = "#a9afbb"

# Hues after Okabe and Ito's colour-blind safe set. Classes differ by marker too.
CLASSES = (
    "#2b87d1",
    "#e8890c",
    "#12a087",
    "#cc79a7",
    "#b5a812",
    "#56c1e9",
    "#d0451b",
    "#7f7f8c",
    "#8c6d46",
    "#5a55c9",
)
MARKERS = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "x", "star")

# From low to high values of a number, and from none to much of an amount.
NUMBERS = ("#2b87d1", "#c4c7cf", "#e8890c")
NUMBER_SCALE = tuple(zip((0, 0.5, 1), NUMBERS, strict=True))
AMOUNT = ((0, "rgba(141,149,165,0.18)"), (0.12, "#e8c23c"), (0.45, "#e8890c"), (1, "#d0311b"))


def class_colour(label: int) -> str:
    return CLASSES[label % len(CLASSES)]


def class_marker(label: int) -> str:
    return MARKERS[label % len(MARKERS)]


def channels(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def faded(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*channels(colour), opacity)
