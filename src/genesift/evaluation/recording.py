"""Collecting the warnings of a fit, while other threads may be fitting too."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any

from genesift.notices import NotConvergedWarning

_MESSAGES: ContextVar[list[str] | None] = ContextVar("messages", default=None)
# Warning filters belong to the process, so the first thread to record sets them and the last restores them.
_LOCK, _FILTERS, _RECORDING = Lock(), ExitStack(), set[int]()


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """The distinct warnings issued meanwhile, less those of chains that are short on purpose."""
    messages: list[str] = []
    with _LOCK:
        if not _RECORDING:
            _divert_warnings()
        _RECORDING.add(id(messages))
    token = _MESSAGES.set(messages)
    try:
        yield messages
    finally:
        _MESSAGES.reset(token)
        with _LOCK:
            _RECORDING.remove(id(messages))
            if not _RECORDING:
                _FILTERS.close()


def _divert_warnings() -> None:
    _FILTERS.enter_context(warnings.catch_warnings(action="always", category=UserWarning))
    show = warnings.showwarning

    def record(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if (messages := _MESSAGES.get()) is None:
            show(message, category, *where, **more)
        elif str(message) not in messages and category is not NotConvergedWarning:
            messages.append(str(message))

    warnings.showwarning = record
