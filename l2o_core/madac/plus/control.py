"""What MA-DAC+'s agents see and choose. None of it needs the Pareto front, or depends on the objectives' units."""

import numpy as np

from l2o_core.errors import UserError
from l2o_core.jit import Floats
from l2o_core.madac.episode import Action
from l2o_core.madac.plus.search import OPERATORS, Search, Setting

CHOICES = {
    "weights": (False, True),
    "neighbourhood": (8, 20, 0),
    "operator": tuple(range(len(OPERATORS))),
    "scale": (0.25, 0.5, 0.9),
    "mutation": (0.1, 0.4, 1.0),
    "penalty": (0.1, 0.5, 2.0, 5.0),
}
ACTION_COUNTS = tuple(map(len, CHOICES.values()))
FIXED_ACTION = (1, 1, 0, 1, 0, 1)  # the control: set by hand, from trials on generated problems
DECISIONS, POINTS = 20, 210
FEATURE_NAMES = (
    *("1/m", "1/D", "progress", "generations", "population"),
    *("useful share", "idle share", "archive's fill", "spread of x", "least spread of x"),
    *("move of the ideal point", "change of scale", "advance", "share of children that won"),
    *(f"{measure} of {operator}" for measure in ("wins", "gains") for operator in OPERATORS),
)


def setting_for(action: Action) -> Setting:
    if np.shape(action) != (len(CHOICES),) or not all(
        i in range(n) for i, n in zip(action, ACTION_COUNTS, strict=True)
    ):
        raise UserError(f"An action is {len(CHOICES)} indices below {ACTION_COUNTS}, not {action!r}.")
    return Setting(*(options[int(index)] for options, index in zip(CHOICES.values(), action, strict=True)))  # type: ignore[arg-type]


class Controlled:
    """A `Search` that follows the last `choose`, and tallies what happens until the next."""

    def __init__(self, n_var: int, n_obj: int, size: int, points: int, rng: np.random.Generator) -> None:
        self.search = Search(n_var, n_obj, size, points, rng)
        self.choose((0,) * len(CHOICES))

    def choose(self, action: Action) -> None:
        search, self.setting = self.search, setting_for(action)
        self._before = search.ideal, search.span, search.population
        self._tallies = np.zeros((3, len(OPERATORS)))  # children, winners and gains

    def ask(self) -> Floats:
        return self.search.ask(self.setting)

    def tell(self, x: Floats, f: Floats, violation: Floats) -> None:
        search = self.search
        search.tell(x, f, violation, self.setting)
        if search.generations == 1:
            self.choose((0,) * len(CHOICES))
        else:
            for tally, weights in zip(self._tallies, (None, search.gains > 0, search.gains), strict=True):
                tally += np.bincount(search.used, weights, len(OPERATORS))

    def state(self, progress: float) -> Floats:
        """The features named in `FEATURE_NAMES`; those that span orders of magnitude as logarithms."""
        search, (ideal, span, earlier) = self.search, self._before
        x, size = search.population.x, search.size
        spread = np.log10(x.std(axis=0) + 1e-5)
        radii = [
            np.median(np.linalg.norm(search.normalised(own), axis=0)) + 1e-9 for own in (earlier, search.population)
        ]
        children, totals = self._tallies[0], self._tallies[1:] + np.array([[1], [1e-6]])
        overall = totals.sum(axis=1, keepdims=True) / (children.sum() + len(OPERATORS))
        relative = (totals + 5 * overall) / (children + 6) / overall
        with np.errstate(over="ignore"):
            moves = np.abs(search.ideal - ideal) / search.span, np.abs(np.log(search.span) - np.log(span))
        features = [
            *(1 / len(ideal), 1 / x.shape[1], progress, np.log(search.generations), np.log(size)),
            *(len(search.useful()) / size, len(search.idle()) / size, min(len(search.archive) / search.capacity, 1)),
            *(spread.mean(), spread.min()),
            *(np.log10(min(move.max(), 10) + 1e-4) for move in moves),
            np.arcsinh(1000 * np.log(radii[0] / radii[1])),
            np.log(overall[0, 0]),
            *np.log(relative).ravel(),
        ]
        return np.array(features, np.float32)
