"""The solver's outer loop: down a path of alphas, growing each working set until it is certified."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from genesift.aliases import Floats
from genesift.inference.svm.certificate import lower_bound, null_alpha
from genesift.inference.svm.polish import polish
from genesift.inference.svm.projection import padded
from genesift.inference.svm.splitting import take_steps
from genesift.inference.svm.subproblem import Iterate, Subproblem
from genesift.models.svm import HingeProblem, Solution
from genesift.network.penalties import NodeGraph

LONGEST_STRIDE = 0.7  # a longer stride in alpha makes the working set needlessly large
SINGLE_PRECISION_STEPS = 2000
MAX_STEPS = 100_000  # for one alpha
ROUNDING = 1e-14
SMALL = 64  # nodes; a working set this small is mostly padding


def solve_path(problem: HingeProblem, alphas: Floats, tol: float) -> Iterator[Solution]:
    """The solution at each of the decreasing alphas, with a gap of at most `tol` times the objective.

    If `MAX_STEPS` do not suffice, the gap is larger but still a true bound.
    """
    follower = _Follower(problem, tol)
    return (follower.move_to(float(alpha)) for alpha in alphas)


class _Follower:
    """Holds the last solution, which starts the next. The first has no gene."""

    def __init__(self, problem: HingeProblem, tol: float) -> None:
        self.problem, self.tol, self.steps = problem, tol, 0
        self.alpha = null_alpha(problem)
        duals = problem.balance(problem.weights)
        intercept = float(np.sign(np.round(problem.weights @ problem.signs, 14)))
        nothing = np.zeros(len(problem.design))
        self.iterate = Iterate(nothing, intercept, duals, np.empty(0, np.uint64), np.empty(0), 0.1)
        self.margins = self.last_margins = intercept * problem.signs
        self.size, self.bound = 0.0, float(duals.sum())  # the penalty, and the dual objective
        self.near: NodeGraph | None = None

    def move_to(self, alpha: float) -> Solution:
        before = self.steps
        while self.alpha > alpha and self._gap(alpha) > self.tol * self._objective(alpha) + ROUNDING:
            gave_up = self.steps - before >= MAX_STEPS
            self._solve(alpha if gave_up else max(alpha, LONGEST_STRIDE * self.alpha))
        effects, intercept = self.iterate[:2]
        return Solution(effects, intercept, self._objective(alpha), self._gap(alpha), self.margins)

    def _objective(self, alpha: float) -> float:
        return self.problem.hinge(self.margins) + alpha * self.size

    def _gap(self, alpha: float) -> float:
        # Duals scaled with alpha stay feasible. So once the classes are separated, no alpha needs work.
        bound = self.bound if alpha >= self.alpha else self.bound * alpha / self.alpha
        return max(self._objective(alpha) - bound, 0.0)

    def _solve(self, alpha: float) -> None:
        problem, duals = self.problem, self.iterate.duals
        graph = self.near or self._near(problem.gradient(duals) / self.alpha)
        scaled = np.where(self.margins < 1 - 1e-9, duals, duals * alpha / self.alpha)
        self.iterate, self.alpha = self.iterate._replace(duals=scaled), alpha
        sides, last_step = self._sides(), self.steps + MAX_STEPS
        self.last_margins = self.margins
        while self.steps < last_step:
            for closed in self._candidates(Subproblem(problem, graph, sides, alpha), last_step):
                if (crossed := sides * (self.margins - 1) < -1e-9).any():
                    # Those nearest to crossing would follow one by one, each at the price of a restart.
                    nearest = np.argsort(np.where(sides == 0, np.inf, sides * (self.margins - 1)))
                    sides = sides.copy()
                    sides[nearest[: crossed.sum() + np.sum(sides == 0) // 8]] = 0
                    break
                if not closed:
                    continue
                # The support's loads equal its costs exactly, so feasibility needs a little slack.
                loads, slack = problem.gradient(self.iterate.duals) / alpha, 1 + self.tol / 2
                self.near = self._near(loads)
                culprits = self.near.overloaded(loads / slack)
                if not len(culprits):
                    self.bound = float(self.iterate.duals.sum()) / slack
                    return
                if not np.isin(culprits, graph.genes).all():
                    graph = problem.penalty.restrict(np.union1d(graph.genes, self.near.genes))
                    break
        self.bound, self.near = lower_bound(problem, self.iterate.duals, alpha), None

    def _near(self, loads: Floats) -> NodeGraph:
        """The support and the genes overloaded at a somewhat lower alpha, which include any that are now.

        While the support is small, spare genes cost less than a second round would.
        """
        penalty, support = self.problem.penalty, np.flatnonzero(self.iterate.effects)
        loads = loads / (0.8 if len(support) < SMALL else 0.9)
        graph = penalty.restrict(np.union1d(penalty.suspects(loads), support))
        if len(graph.costs) < SMALL:
            return graph
        return penalty.restrict(np.union1d(graph.overloaded(loads), support))

    def _sides(self) -> NDArray[np.int8]:
        """0 for the samples nearest the margin, now or if they move as they last did; else their side."""
        expected = 2 * self.margins - self.last_margins
        distance = np.minimum(np.abs(self.margins - 1), np.abs(expected - 1))
        # Spare rows are left for the merged samples, and for those that turn out to cross.
        count = padded(max(3 * int((distance < 1e-6).sum()) // 2 + 48, len(distance) // 4, 128)) - 24
        if count + 24 >= len(distance):
            return np.zeros(len(distance), np.int8)
        far = distance > max(np.partition(distance, count)[count], 1e-6)
        return (far * np.sign(self.margins - 1)).astype(np.int8)

    def _candidates(self, subproblem: Subproblem, last_step: int) -> Iterator[bool]:
        """Iterate; now and then hold a point, and say whether its primal and dual objectives agree."""
        for dtype, budget in ((np.float32, SINGLE_PRECISION_STEPS), (np.float64, MAX_STEPS)):
            before, last, tried = self.steps, b"", b""
            for progress in take_steps(subproblem.program, subproblem.start(self.iterate), dtype):
                self.steps = before + progress.steps
                pattern, iterate = subproblem.pattern(progress), subproblem.read(progress)
                seen, slow = pattern.tobytes(), progress.steps > 400 or self.steps >= last_step
                if slow or seen != tried:
                    polished = polish(subproblem, pattern, iterate, square_only=not slow and seen != last)
                    if polished is not None:
                        tried = seen
                        yield self._hold(polished, subproblem, self.tol / 4) or self._hold(
                            iterate, subproblem, 0
                        )
                if self.steps >= last_step:
                    return
                if progress.steps >= budget:
                    break
                last = seen

    def _hold(self, iterate: Iterate, subproblem: Subproblem, tol: float) -> bool:
        problem, graph = self.problem, subproblem.graph
        self.iterate = iterate._replace(duals=problem.balance(iterate.duals))
        effects = iterate.effects[graph.genes]
        self.margins = problem.margins(graph.genes, effects, iterate.intercept)
        self.size = float(graph.costs @ graph.maxima(np.abs(effects)))
        objective = self._objective(self.alpha)
        return abs(objective - float(self.iterate.duals.sum())) <= tol * objective + ROUNDING
