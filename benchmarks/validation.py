"""Cross-validation beside scikit-learn, on the same rows and the same splits.

Run ``python -m benchmarks.validation`` to time the same jobs at other sizes as well.
"""

from functools import cache
from itertools import count
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, model_selection, neighbors
from threadpoolctl import threadpool_limits

import biasvar as bv
from benchmarks.harness import Case, compare

SQUARED = "neg_mean_squared_error"


def table(n: int, p: int) -> tuple[Any, Any]:
    """Draw correlated inputs, and noisy labels that are linear in them."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return X, X @ rng.normal(size=p) + rng.normal(size=n)


def close(ours: Any, theirs: Any) -> bool:
    """Tell whether two sets of errors agree to seven digits."""
    return bool(np.allclose(ours, theirs, rtol=1e-7, atol=1e-12))


def same_curves(ours: Any, theirs: Any) -> bool:
    """Compare the training errors, and every fold's held-out error, with scikit-learn's scores."""
    *_, train, test = theirs
    return close(ours.train, -train.mean(axis=1)) and close(ours.folds, -test)


def leave_one_out(n: int, p: int) -> Case:
    """Leave-one-out error along ridge's penalty."""
    (X, y), alphas = table(n, p), np.logspace(-3, 3, 50)
    return Case(
        f"Leave-one-out, 50 ridge penalties, {n:,} × {p}",
        "RidgeCV",
        lambda: bv.validation_curve(bv.Ridge(), X, y, "alpha", alphas, cv="loo"),
        lambda: linear_model.RidgeCV(alphas, store_cv_results=True).fit(X, y),
        lambda ours, theirs: close(ours.folds, theirs.cv_results_.T),
        5,
    )


def neighbours(n: int, p: int) -> Case:
    """Training and 5-fold error along k."""
    (X, y), ks = table(n, p), range(1, 31)
    cv = model_selection.KFold(5, shuffle=True, random_state=0)
    options = {"param_name": "n_neighbors", "param_range": ks, "cv": cv, "scoring": SQUARED}
    return Case(
        f"k-NN validation curve, k = 1 to 30, 5 folds, {n:,} × {p}",
        "validation_curve",
        lambda: bv.validation_curve(bv.KNN(), X, y, "k", ks, cv=cv),
        lambda: model_selection.validation_curve(neighbors.KNeighborsRegressor(), X, y, **options),
        same_curves,
        20,
    )


def growing(n: int, p: int) -> Case:
    """Training and 5-fold error at five sizes, which is the default in both."""
    X, y = table(n, p)

    @cache
    def our_splits() -> list[Any]:
        """Find the rows that biasvar's default folds use, by showing it the rows' numbers."""
        seen: list[Any] = []

        class Recorder:
            def fit(self, rows: Any, _: Any) -> None:
                self.rows = rows[:, 0].astype(int)

            def predict(self, rows: Any) -> Any:
                seen.append((self.rows, rows[:, 0].astype(int)))
                return rows[:, 0]

        bv.cv_error(Recorder(), np.arange(n), y)
        return seen

    return Case(
        f"Ridge learning curve, 5 sizes, 5 folds, {n:,} × {p}",
        "learning_curve",
        lambda: bv.learning_curve(bv.Ridge(), X, y),
        lambda: model_selection.learning_curve(
            linear_model.Ridge(), X, y, cv=our_splits(), scoring=SQUARED
        ),
        same_curves,
        20,
    )


def first_diagnosis(n: int) -> Case:
    """A diagnosis with nothing to reuse, beside one cross-validation of a boosted model."""
    (X, y), seeds = table(n, 10), count()
    return Case(
        f"A first diagnose of ridge, {n:,} × 10",
        "5 folds of HistGradientBoosting",
        lambda: bv.diagnose(linear_model.Ridge(), X, y, seed=next(seeds)),
        lambda: model_selection.cross_val_score(ensemble.HistGradientBoostingRegressor(), X, y),
        lambda ours, _: ours.verdict == "noise",
        1 / 6,
    )


CASES = [
    leave_one_out(500, 20),
    neighbours(1000, 5),
    growing(2000, 20),
    first_diagnosis(4000),
]

if __name__ == "__main__":
    with threadpool_limits(1):
        for n in (100, 1000, 10_000, 100_000):
            for case in (leave_one_out(n, 20), neighbours(n, 2), growing(n, 20)):
                compare(case)
