"""The outcome: a number, a contrast between classes, or a time to an event."""

import re
from dataclasses import dataclass

import pandas as pd

from genesift.io.samples import SampleTable, find_label, read_samples, tally
from genesift.io.text import File, reading
from genesift.notices import Change, InputError, changed, some

_POSITIVE = re.compile(r"1(\.0)?|true|yes|y|positive|pos|\+|case", re.IGNORECASE)
_CONTROL = re.compile(
    r"0(\.0)?|false|n|-|(.*[ _-])?(normal|none|control|ctrl|healthy|wt|wild.?type|untreated|vehicle|vector"
    r"|placebo|mock|sham|baseline|before|benign|negative|neg|unaffected)s?([ _-].*)?|no|(no[nt]?[ _-]|non).+",
    re.IGNORECASE,
)
_EVENT = re.compile(r"1(\.0|,0|:.*)?|true|yes|y|dead|died|deceased|event", re.IGNORECASE)
_CENSORED = re.compile(r"0(\.0|,0|:.*)?|false|no|n|alive|living|censored", re.IGNORECASE)


@dataclass(frozen=True)
class Contrast:
    """Two classes, under the user's labels. `y` is true for the positive class."""

    y: pd.Series
    positive: str
    negative: str
    changes: list[Change]


def read_outcome(
    file: File,
    column: str | None = None,
    *,
    positive: object = None,
    negative: object = None,
    event: str | None = None,
) -> pd.Series | pd.DataFrame:
    """Read a column of a sample table, of a CLS file, or of the annotations in a GEO, GCT or h5ad file.

    The result is indexed by sample; a CLS file names none, so its labels go by position.

    Parameters
    ----------
    column : may be left out if the file has only one.
    positive, negative : make the result boolean. One of them alone is compared with all the rest; with
        both, samples of other classes are left out.
    event : the column that says whether the event was seen. The result is then a table of `time` and
        `event`, and `positive` can name the label that means an event.

    Samples without an outcome are NaN in a plain column, and are left out of a contrast and listed in
    `.attrs["changes"]`.
    """
    with reading(file) as path:
        table = read_samples(path).named()
        title = outcome_title(table, column)
        changes: list[Change] = []
        if event is not None:
            outcome, changes = survival(table, title, event, positive, negative)
            outcome.attrs["titles"] = [title, event]  # so that a fit can notice them among the genes
        elif positive is None and negative is None:
            outcome = table.column(title)
        else:
            chosen = contrast(table.column(title), positive, negative)
            outcome, changes = chosen.y, chosen.changes
            if table.is_cls and changes:
                outcome = outcome.astype(object).reindex(table.cells.index)  # keep the positions
            outcome.attrs.update(positive=chosen.positive, negative=chosen.negative)
    outcome.attrs["changes"] = changes
    return outcome


def outcome_title(table: SampleTable, column: str | None) -> str:
    titles = table.titles
    if column is not None:
        return column
    if len(titles) == 1:
        return titles[0]
    if not titles:
        raise InputError("It says nothing about the samples. Give a sample table or CLS file with --samples.")
    raise InputError(f"Say which column is the outcome, with --outcome: {some(titles, 30)}.")


def contrast(labels: pd.Series, positive: object = None, negative: object = None) -> Contrast:
    """Compare two classes, or one with the rest."""
    known = labels.dropna()
    classes = sorted(known.unique())
    if len(classes) < 2:
        raise InputError(f"Column {labels.name!r} has only one class: {tally(known)}. Two are needed.")
    if positive is None and negative is None:
        if len(classes) > 2:
            raise InputError(
                f"Column {labels.name!r} has {len(classes)} classes: {tally(known)}. Correct any typo. "
                "Then compare one with the rest (--positive), or a pair (--positive and --negative)."
            )
        positive = max(reversed(classes), key=_how_positive)
    first, second = (None if label is None else find_label(known, label) for label in (positive, negative))
    if first == second:
        raise InputError("--positive and --negative name the same class.")
    changes = changed("samples", "dropped", "no outcome", labels.index[labels.isna()])
    if first is not None and second is not None:
        in_pair = known.isin([first, second])
        changes += changed("samples", "dropped", "in neither of the two classes", known.index[~in_pair])
        return Contrast(known[in_pair] == first, _spelling(first), _spelling(second), changes)
    chosen = second if first is None else first
    rest = [label for label in classes if label != chosen]
    if len(rest) > 1 and str(chosen).casefold() in {str(label).casefold() for label in rest}:
        raise InputError(
            f"Column {labels.name!r} spells {chosen} in several ways: {tally(known)}. "
            "Correct the labels, or name a pair with --positive and --negative."
        )
    name = _spelling(chosen)
    others = _spelling(rest[0]) if len(rest) == 1 else f"not {name}"
    if first is None:
        return Contrast(known != chosen, others, name, changes)
    return Contrast(known == chosen, name, others, changes)


def survival(
    table: SampleTable, time: str, event: str, positive: object = None, negative: object = None
) -> tuple[pd.DataFrame, list[Change]]:
    """The columns `time` and `event` (boolean), for the samples that have both."""
    times, labels = table.column(time), table.labels(event)
    if not pd.api.types.is_numeric_dtype(times):
        raise InputError(f"With --event the outcome is a time, but {time!r} holds {tally(times, 4)}.")
    known = labels.dropna()
    if positive is not None or negative is not None:
        seen = contrast(labels, positive, negative).y
    elif all(_EVENT.fullmatch(label) or _CENSORED.fullmatch(label) for label in known):
        seen = known.map(lambda label: _EVENT.fullmatch(label) is not None).astype(bool)
    else:
        raise InputError(
            f"Column {event!r} has {tally(known)}, and it is not clear which means an event. "
            "Use 1 for an event and 0 for a censored time, or name the event's label with --positive."
        )
    complete = times.notna() & times.index.isin(seen.index)
    outcome = pd.DataFrame({"time": times[complete].astype(float), "event": seen[times.index[complete]]})
    return outcome, changed("samples", "dropped", "no time or no event", times.index[~complete])


def _how_positive(label: object) -> int:
    return bool(_POSITIVE.fullmatch(str(label))) - bool(_CONTROL.fullmatch(str(label)))


def _spelling(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)
