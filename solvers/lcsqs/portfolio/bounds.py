"""Upper bounds and the exact search, which both resume in every iteration of the portfolio."""

from lcsqs.portfolio.configs import GREEDY
from lcsqs.portfolio.params import BoundParams
from lcsqs.portfolio.problem import BoundTask, ExactSearch, SubsequenceProblem
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.incumbent import Incumbent

_MIN_BOUND_WORK = 4e-4  # Listing the tasks would take a large part of a smaller budget.
_MAX_EXACT_OVERRUN = 100  # An exact search that needs this many budgets gets no more trials.


class Prover:
    """Lowers the incumbent's upper bound, a little at each call."""

    def __init__(self, problem: SubsequenceProblem, incumbent: Incumbent) -> None:
        self.problem, self.incumbent = problem, incumbent
        self._pending_tasks: list[BoundTask] | None = None
        self._exact_search: ExactSearch | None = None

    def advance(self, budget: Budget, params: BoundParams) -> None:
        incumbent = self.incumbent
        is_near_optimal = len(incumbent) >= params.near_optimal_ratio * incumbent.upper_bound
        fraction = params.near_optimal_fraction if is_near_optimal else params.fraction
        self.tighten_upper_bound(budget.split(fraction))
        has_tables = self.problem.estimate_table_work(GREEDY) == 0
        if has_tables and not (incumbent.is_optimal or budget.expired):
            self._run_exact_search(budget, fraction, params.exact_fraction)

    def tighten_upper_bound(self, budget: Budget) -> None:
        """Run the pending bound tasks that fit in `budget`."""
        if not budget.has_work_for(_MIN_BOUND_WORK):
            return
        tasks = self._pending_tasks
        if tasks is None:
            tasks = self.problem.list_bound_tasks(self.incumbent)
        self._pending_tasks, remaining_work = [], budget.remaining_work
        for task in tasks:
            if task.work <= remaining_work and not (self.incumbent.is_optimal or budget.expired):
                task.run(self.incumbent, budget)
                remaining_work = min(remaining_work - task.work, budget.remaining_work)
            else:
                self._pending_tasks.append(task)

    def _run_exact_search(self, budget: Budget, trial_fraction: float, fraction: float) -> None:
        """Search for `fraction` of the budget if the search is expected to finish in that.

        Otherwise, limit its total work over all calls to `trial_fraction`.
        """
        if self._exact_search is None:
            self._exact_search = self.problem.create_exact_search(self.incumbent)
        search, full_budget = self._exact_search, budget.split(fraction)
        used_fraction = search.work / max(budget.remaining_work, search.work, 1e-9)
        trial_budget = budget.split(max(trial_fraction - used_fraction, 0))
        while not self.incumbent.is_optimal:
            required_work = search.estimate_remaining_work(self.incumbent)
            if required_work > _MAX_EXACT_OVERRUN * full_budget.remaining_work:
                return
            will_finish = search.work > 0 and required_work < full_budget.remaining_work
            step_budget = full_budget if will_finish else trial_budget
            if step_budget.remaining_work == 0 or not search.advance(self.incumbent, step_budget):
                return
