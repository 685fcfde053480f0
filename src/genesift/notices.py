"""What the package tells its user: errors, warnings, and the record of changes made to the inputs."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, Self

Subject = Literal["samples", "genes", "edges", "values"]
Action = Literal["dropped", "merged", "filled", "kept"]


class InputError(ValueError):
    """The data or a setting cannot be used. The message names the cause and the cure."""


class GenesiftWarning(UserWarning):
    """The result is there, but should not be used without reading this."""


class NotConvergedWarning(GenesiftWarning):
    """A sampler stopped before its diagnostics were good enough."""


@dataclass(frozen=True)
class Change:
    """Something done to the inputs, such as "3 samples dropped: no outcome"."""

    subject: Subject
    action: Action
    reason: str
    count: int
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        subject = self.subject.removesuffix("s") if self.count == 1 else self.subject
        shown = f" ({some(self.names, 3)})" if self.names else ""
        return f"{self.count:,} {subject} {self.action}: {self.reason}{shown}"

    def __deepcopy__(self, memo: Any) -> Self:
        # pandas deep-copies `attrs` at every operation, and `names` can be long.
        return self


def changed(subject: Subject, action: Action, reason: str, names: Iterable[Any]) -> list[Change]:
    """The change made to the named things, as a list that is empty when there are none."""
    listed = tuple(map(str, names))
    return [Change(subject, action, reason, len(listed), listed)] if listed else []


def some(names: Iterable[Any], limit: int = 5) -> str:
    """The first few names, for a message."""
    first = [str(name) for name in islice(names, limit + 1)]
    return ", ".join(first[:limit]) + (", ..." if len(first) > limit else "")


def warn(message: str, kind: type[GenesiftWarning] = GenesiftWarning) -> None:
    """Issue a `GenesiftWarning`."""
    warnings.warn(message, kind, stacklevel=3)


def is_about_convergence(warning: str) -> bool:
    """Folds come back from other processes and from checkpoints with their warnings as text."""
    return "not converge" in warning
