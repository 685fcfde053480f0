"""Matching samples and genes by name."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def locate(names: Iterable[Any], among: Iterable[Any]) -> NDArray[np.intp]:
    """The position of each name in `among`, or -1. Both lists must be free of repeats.

    A name without an exact match may match in another letter case, without surrounding spaces, or as
    the text of a number, provided that this leaves exactly one candidate on each side.
    """
    wanted, offered = _listed(names), _listed(among)
    if wanted == offered:
        return np.arange(len(wanted))
    number = dict(zip(offered, range(len(offered)), strict=True))
    positions = np.array([number.get(name, -1) for name in wanted], np.intp)
    is_free = np.ones(len(offered), bool)
    is_free[positions[positions >= 0]] = False
    if is_free.any() and (positions < 0).any():
        candidates = _by_loose_name(offered, is_free)
        for name, position in _by_loose_name(wanted, positions < 0).items():
            if position >= 0:
                positions[position] = candidates.get(name, -1)
    return positions


def sort_keys(names: Any) -> NDArray[Any]:
    """What puts an index of genes in an order that does not depend on that of the columns."""
    return names.to_numpy() if names.dtype.kind in "iu" else names.astype(str).to_numpy(str)


def _listed(names: Any) -> list[Any]:
    return names.tolist() if hasattr(names, "tolist") else list(names)  # much quicker than iterating


def _by_loose_name(names: list[Any], chosen: NDArray[np.bool_]) -> dict[str, int]:
    """The position of each chosen name without its case and spaces, or -1 if several become the same."""
    found: dict[str, int] = {}
    for position in np.flatnonzero(chosen).tolist():
        name = str(names[position]).strip().casefold()
        found[name] = -1 if name in found else position
    return found
