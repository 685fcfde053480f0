"""Following the paths of several training sets down the alphas, for as long as tuning can gain from it."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from genesift.aliases import Floats
from genesift.inference.lockstep import side_by_side
from genesift.models.svm import Solution

# A path may end once its fits have more free parameters than this, and this many alphas in a row have done
# worse than the best. Such fits take nearly all the time of a large study, and overfit ever more.
COSTLY, PATIENCE = 250, 3

SolutionPath = list[Solution]


def follow(
    solvers: list[Iterator[Solution]], errors_of: Callable[[list[SolutionPath]], Floats] | None
) -> list[SolutionPath]:
    """The solutions of each solver, equally many. Without `errors_of`, the paths go to their end."""
    paths: list[SolutionPath] = [[] for _ in solvers]

    def extend(least: int, which: int) -> None:
        for solution in solvers[which] if len(paths[which]) < least else ():
            paths[which].append(solution)
            if errors_of and len(paths[which]) >= least and solution.freedom > COSTLY:
                break

    reached = 0
    while True:
        list(side_by_side(partial(extend, reached + 1), range(len(paths))))
        before, reached = reached, min(map(len, paths))
        even = [path[:reached] for path in paths]
        if errors_of is None or reached == before:
            return even
        errors = errors_of(even)
        if np.all(errors[-PATIENCE:] > errors.min()):
            return even
