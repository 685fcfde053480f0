"""What all figures share: colours, safe labels, margins and export.

Margins are set in inches from the measured labels. A layout engine would draw each figure several times.
"""

import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import cache, wraps
from io import StringIO
from typing import Any, ParamSpec

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure, FigureBase
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

Arguments = ParamSpec("Arguments")

# Okabe and Ito's colours, without the yellow, which is too pale for lines.
BLUE, RED, GREY = "#0072b2", "#d55e00", "#8a8a8a"
COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", ":")
MARKERS = "o^sDvPX"
DIVERGING = LinearSegmentedColormap.from_list("effect", [BLUE, "#f7f7f7", RED])

WIDTH = 4.6  # inches: a journal column and a half, and still legible on a phone
FONT_SIZE = 9
LINE = 0.17  # inches for a line of text
MOST_POINTS = 1000

_STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "text.usetex": False,
    "text.parse_math": True,  # which is what turns the \$ of `label` back into $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": FONT_SIZE,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    # Text stays editable, and the same figure gives the same file.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "genesift",
    "savefig.dpi": 300,
}


class Drawing(Figure):
    """A matplotlib figure that exports in the package's style, and shows itself in a notebook."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with rc_context(_STYLE):
            super().savefig(fname, **options)

    def svg(self) -> str:
        text = StringIO()
        self.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        return text.getvalue()

    _repr_svg_ = svg


def styled[**Arguments](draw: Callable[Arguments, Drawing]) -> Callable[Arguments, Drawing]:
    """Draw in the package's style, and leave the user's own settings as they were."""

    @wraps(draw)
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawing:
        with rc_context(_STYLE):
            figure = draw(*args, **kwargs)
            # A figure is passed on without its page, so it carries the warning itself.
            if not getattr(args[0] if args else kwargs.get("model"), "converged_", True):
                place = 0.995, 1 - 0.3 / figure.get_figheight()
                figure.text(*place, "NOT CONVERGED", color=RED, size=7, rotation=90, ha="right", va="top")
            return figure

    return drawn


def label(name: Any, inches: float = 1.3) -> str:
    """A user's text on one line, shortened in the middle to fit, and never read as mathematics."""
    whole = "".join(letter if letter.isprintable() else " " for letter in str(name))
    text, kept = whole, min(len(whole), 120)
    while kept > 2 and (width := widest([text])) > inches:
        kept = min(kept - 1, int(kept * inches / width))
        text = f"{whole[: kept - kept // 2]}…{whole[len(whole) - kept // 2 :]}"
    return text.replace("$", r"\$")


def wrapped(name: Any, letters: int, inches: float) -> str:
    """As `label`, on up to three lines."""
    lines = textwrap.wrap(str(name), letters, max_lines=3, placeholder="…")
    return "\n".join(label(line, inches) for line in lines)


def widest(texts: Iterable[str]) -> float:
    """In inches. Summing letters is far quicker than laying the text out, and kerning only narrows it."""
    return max((sum(map(_advance, line)) for text in texts for line in text.splitlines()), default=0.0)


@cache
def _advance(letter: str) -> float:
    font = get_font(findfont("DejaVu Sans"))
    if not (glyph := font.get_char_index(ord(letter))):
        return FONT_SIZE / 72  # a square, as the letters of East Asian scripts are
    font.set_size(FONT_SIZE, 72)
    return font.load_glyph(glyph).linearHoriAdvance / 65536 / 72


def blank(height: float) -> Drawing:
    return Drawing((WIDTH, height), facecolor="white")


def panel(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a place given in inches."""
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    axes.tick_params(labelsize=FONT_SIZE, length=3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5 if width > 2 else 3, steps=[1, 2, 5, 10]))
    return axes


def chart(x_title: str, y_title: str, legend_lines: int = 0, height: float = 2.9) -> tuple[Drawing, Axes]:
    """One panel, with room above for a `legend`."""
    figure = blank(height + 0.75 + LINE * legend_lines)
    axes = panel(figure, 0.85, 0.55, WIDTH - 1.1, height)
    axes.set(xlabel=x_title, ylabel=y_title)
    return figure, axes


def rows(names: Sequence[str], x_title: str, legend_lines: int = 0) -> tuple[Drawing, Axes]:
    """One panel with a row for each name, from the top down."""
    left = max(widest(names) + 0.2, 0.7)
    lines = max(name.count("\n") + 1 for name in names)
    height, bottom = max((LINE * lines + 0.02) * len(names), 0.6), 0.5 + LINE * x_title.count("\n")
    figure = blank(height + bottom + 0.1 + LINE * legend_lines)
    axes = panel(figure, left, bottom, WIDTH - left - 0.3, height)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    # Centred on the figure, as long names can leave the panel narrower than its title.
    figure.text(0.5, 0.06 / figure.get_figheight(), x_title, ha="center", va="bottom")
    return figure, axes


def legend(figure: FigureBase, handles: Sequence[Any], names: Sequence[str], columns: int = 1) -> None:
    """Above the panels, where it can cover no data."""
    spacing = {"borderaxespad": 0.1, "borderpad": 0.2, "labelspacing": 0.25, "columnspacing": 1.2}
    figure.legend(handles, names, loc="upper center", ncols=columns, **spacing)


def colour_key(figure: Figure, limit: float, title: str) -> Normalize:
    """A key to `DIVERGING` along the bottom 0.65 inches."""
    axes = panel(figure, 1.1, 0.5, WIDTH - 2.2, 0.1)
    steps = np.linspace(-1, 1, 63)[None]
    axes.imshow(steps, DIVERGING, aspect="auto", extent=(-limit, limit, 0, 1), interpolation="none")
    axes.set(yticks=[], xlabel=title, frame_on=False)
    return Normalize(-limit, limit)


def line_style(number: int) -> dict[str, Any]:
    """Lines differ in their dashes too, for print in grey."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def evenly(count: int, most: int = MOST_POINTS) -> NDArray[np.intp]:
    """All positions, or `most` of them at even steps."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
