"""The outcome: a number, a contrast between classes, or a time to an event."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from genesift.io.samples import SampleTable, find_label, read_samples, tally
from genesift.io.text import File, reading
from genesift.notices import Change, InputError, changed, some, warn

_POSITIVE = r"1(\.0)?|true|yes|y|positive|pos|\+|case"
_CONTROL = (
    r"(normal|none|control|ctrl|healthy|wt|wild.?type|untreated|vehicle|vector|placebo|mock|sham|baseline"
    r"|before|unaffected)s?"
)
# The surest first: "normal" is more of a control than "normal-like tumor" or "non-small cell carcinoma".
_CONTROLS = (
    rf"{_CONTROL}|0(\.0)?|false|no?|-",
    rf"(.*[ _-])?{_CONTROL}([ _-].*)?",
    r"(benign|negative|neg)s?",
    r"(.*[ _-])?(benign|negative|neg)s?([ _-].*)?|(no[nt]?[ _-]|non).+",
)
_EVENT = re.compile(r"1(\.0|,0|:.*)?|true|yes|y|dead|died|deceased|event", re.IGNORECASE)
_CENSORED = re.compile(r"0(\.0|,0|:.*)?|false|no|n|alive|living|censored", re.IGNORECASE)


@dataclass(frozen=True)
class NamedOutcome:
    """`y` is true for the positive class, or a number, or a table of `time` and `event`."""

    name: str
    y: pd.Series | pd.DataFrame
    positive: str | None = None
    negative: str | None = None
    changes: list[Change] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return "classes" if self.positive is not None else "survival" if self.y.ndim == 2 else "number"

    def __str__(self) -> str:
        if self.kind == "classes":
            n_positive = int(self.y.sum())
            return (
                f"{self.name}: {self.positive} ({n_positive}) is the positive class, "
                f"against {self.negative} ({len(self.y) - n_positive})"
            )
        if self.kind == "survival":
            return f"{self.name}: a time, with {int(self.y['event'].sum())} events"
        return f"{self.name}: a number from {self.y.min():g} to {self.y.max():g}"


def read_outcome(
    file: File,
    column: str | None = None,
    *,
    positive: object = None,
    negative: object = None,
    event: str | None = None,
    samples: Iterable[str] | None = None,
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
    samples : the expression data's sample names, `X.index`. The result then has these, matched as the
        command does: through whichever column of the table holds them.

    Samples without an outcome are NaN in a plain column, and are left out of a contrast and listed in
    `.attrs["changes"]`.
    """
    with reading(file) as path:
        table = read_samples(path)
        table, changes = (table.named(), []) if samples is None else table.matched(pd.Index(samples))
        if event is None and positive is None and negative is None:
            y = table.column(outcome_title(table, column))
        else:
            outcome = outcome_of(table, column, event, positive, negative)
            y, changes = outcome.y, changes + outcome.changes
            if event is not None:
                y.attrs["titles"] = [outcome.name, event]  # so that a fit can notice them among the genes
            else:
                if table.is_cls and len(y) < len(table.cells):
                    y = y.astype(object).reindex(table.cells.index)  # keep the positions
                y.attrs.update(positive=outcome.positive, negative=outcome.negative)
    y.attrs["changes"] = changes
    return y


def outcome_of(
    table: SampleTable, column: str | None, event: str | None, positive: object, negative: object
) -> NamedOutcome:
    """The outcome of the samples that have one."""
    title = outcome_title(table, column)
    if event is not None:
        return _survival(table, title, event, positive, negative)
    values = table.column(title)
    is_number = pd.api.types.is_numeric_dtype(values) and values.nunique() > 2
    if not is_number or positive is not None or negative is not None:
        return contrast(values, positive, negative)
    if values.nunique() <= 5:
        warn(f"{title} is modelled as a number, but has only {tally(values)}. For classes, use --positive.")
    unknown = changed("samples", "dropped", "no outcome", values.index[values.isna()])
    return NamedOutcome(str(values.name), values.dropna().astype(float), changes=unknown)


def outcome_title(table: SampleTable, column: str | None) -> str:
    titles = table.titles
    if column is not None:
        return column
    if len(titles) == 1:
        return titles[0]
    if not titles:
        raise InputError("It says nothing about the samples. Give a sample table or CLS file with --samples.")
    raise InputError(f"Say which column is the outcome, with --outcome: {some(titles, 30)}.")


def contrast(labels: pd.Series, positive: object = None, negative: object = None) -> NamedOutcome:
    """Compare two classes, or one with the rest."""
    known, title = labels.dropna(), str(labels.name)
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
        return NamedOutcome(title, known[in_pair] == first, _spelling(first), _spelling(second), changes)
    chosen = second if first is None else first
    rest = [label for label in classes if label != chosen]
    name = _spelling(chosen)
    others = _spelling(rest[0]) if len(rest) == 1 else f"not {name}"
    if len(rest) > 1:  # a mistyped label would hide here
        if _plain(chosen) in map(_plain, rest):
            raise InputError(
                f"Column {labels.name!r} spells {chosen} in several ways: {tally(known)}. "
                "Correct the labels, or name a pair with --positive and --negative."
            )
        pooled = known[known != chosen]
        changes += changed("samples", "kept", f"{tally(pooled)} count as {others}", pooled.index)
    if first is None:
        return NamedOutcome(title, known != chosen, others, name, changes)
    return NamedOutcome(title, known == chosen, name, others, changes)


def _survival(table: SampleTable, time: str, event: str, positive: object, negative: object) -> NamedOutcome:
    """The columns `time` and `event` (boolean), for the samples that have both."""
    times, labels = table.column(time), table.labels(event)
    if not pd.api.types.is_numeric_dtype(times):
        raise InputError(f"With --event the outcome is a time, but {time!r} holds {tally(times, 4)}.")
    is_known = times.notna() & labels.notna()
    known, changes = (
        labels[is_known],
        changed("samples", "dropped", "no time or no event", times.index[~is_known]),
    )
    if positive is not None or negative is not None:
        events = contrast(known, positive, negative)
        seen, changes = events.y, changes + events.changes
    elif all(_EVENT.fullmatch(label) or _CENSORED.fullmatch(label) for label in known):
        seen = known.map(lambda label: _EVENT.fullmatch(label) is not None).astype(bool)
    else:
        raise InputError(
            f"Column {event!r} has {tally(known)}, and it is not clear which means an event. "
            "Use 1 for an event and 0 for a censored time, or name the event's label with --positive."
        )
    outcome = pd.DataFrame({"time": times[seen.index].astype(float), "event": seen})
    return NamedOutcome(time, outcome, changes=changes)


def _how_positive(label: object) -> int:
    if re.fullmatch(_POSITIVE, str(label), re.IGNORECASE):
        return len(_CONTROLS) + 1
    matches = [re.fullmatch(pattern, str(label), re.IGNORECASE) is not None for pattern in _CONTROLS]
    return [*matches, True].index(True)


def _plain(label: object) -> str:
    """Without letter case, spacing or a closing stop. Signs count: ER+ is not ER-."""
    text = unicodedata.normalize("NFKC", str(label)).casefold()
    return re.sub(r"[\s_]|(?<=[a-z])-(?=[a-z])|[.,;]+$", "", text)


def _spelling(label: object) -> str:
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)
