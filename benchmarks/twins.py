"""Each real-data call beside its scikit-learn twin, for models that have no fast path.

Both sides make the same fits, so the gap is small, and a drift in the machine's speed could hide
it. They therefore run in turns, and the ratio is the median over the pairs of runs.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn import datasets, ensemble, linear_model, neighbors, svm, tree
from sklearn import model_selection as ms
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import biasvar as bv
from benchmarks.harness import duration
from benchmarks.validation import SQUARED, close, table
from biasvar.intervals import quantile_interval

Twin = tuple[str, Callable[[], Any], Callable[[], Any]]  # both return the folds' scores
FOLDS = ms.KFold(5, shuffle=True, random_state=0)
BUDGET, FEWEST_PAIRS = 3.0, 9  # seconds, and runs of each side
MARGIN = 0.01  # a gap under this share counts as level


def scorers(model: Any, scoring: str | None) -> tuple[Callable[[Any], Any], str]:
    """Return what turns our errors into scores, and the scorer that asks the same question."""
    if scoring is None and is_classifier(model):
        return lambda errors: 1 - errors, "accuracy"
    return np.negative, scoring or SQUARED


def cross(
    name: str, model: Any, X: Any, y: Any, scoring: Any = None, twin: Any = None, **options: Any
) -> Twin:
    """`cv_error` beside `cross_val_score`."""
    (scores, theirs), options = scorers(model, scoring), {"cv": FOLDS} | options
    twin = model if twin is None else twin
    return (
        f"cv_error: {name}",
        lambda: scores(bv.cv_error(model, X, y, scoring=scoring, **options).folds),
        lambda: ms.cross_val_score(twin, X, y, scoring=theirs, **options),
    )


def along(name: str, model: Any, X: Any, y: Any, knob: str, values: Any, **options: Any) -> Twin:
    """`validation_curve` beside its namesake."""
    scores, theirs = scorers(model, options.get("scoring"))
    same = options | {"param_name": knob, "param_range": values, "cv": FOLDS, "scoring": theirs}
    return (
        f"validation_curve: {name}",
        lambda: scores(bv.validation_curve(model, X, y, knob, values, FOLDS, **options).folds),
        lambda: ms.validation_curve(model, X, y, **same)[1],
    )


def growing(name: str, model: Any, X: Any, y: Any, **options: Any) -> Twin:
    """`learning_curve` beside its namesake. They share only the largest size's rows."""
    scores, theirs = scorers(model, options.get("scoring"))
    same = options | {"cv": FOLDS, "scoring": theirs, "shuffle": True}
    return (
        f"learning_curve: {name}",
        lambda: scores(bv.learning_curve(model, X, y, cv=FOLDS, **options).folds[-1]),
        lambda: ms.learning_curve(model, X, y, **same)[2][-1],
    )


def twins() -> Iterator[Twin]:
    """Yield the jobs: quick models and slow, on each form of data, from 150 rows to 200,000."""
    from lightgbm import LGBMRegressor
    from xgboost import XGBClassifier

    ridge, logistic = linear_model.Ridge(), linear_model.LogisticRegression()
    forest = ensemble.RandomForestRegressor(20, random_state=0)
    X, y = table(4000, 10)
    knn = neighbors.KNeighborsRegressor()
    yield cross("k-NN, 4,000 × 10", knn, X, y)
    yield cross("bv.KNN, 4,000 × 10", bv.KNN(5), X, y, twin=knn)
    yield cross("logistic regression by AUC, 4,000 × 10", logistic, X, y > 0, "roc_auc")
    X, y = X[:1000], y[:1000]
    yield cross("an SVR, 1,000 × 10", svm.SVR(), X, y)
    process = GaussianProcessRegressor(alpha=1, optimizer=None)
    yield cross("a Gaussian process, 1,000 × 10", process, X, y)
    kernel = KernelRidge(kernel="rbf", gamma=0.5)
    yield cross("bv.KernelRidge, 1,000 × 10", bv.KernelRidge(), X, y, twin=kernel)

    X, y = table(200_000, 10)
    yield cross("ridge, 200,000 × 10", ridge, X, y)
    yield cross("ridge by R², 200,000 × 10", ridge, X, y, "r2")
    yield cross("the same, unshuffled", ridge, X, y, "r2", cv=ms.KFold(5))
    yield growing("ridge, 200,000 × 10", ridge, X, y)
    X, y = table(50_000, 50)
    yield cross("bv.Ridge by R², 50,000 × 50", bv.Ridge(), X, y, "r2", twin=ridge)
    X, y = table(3000, 400)
    yield cross("k-NN by R², 3,000 × 400", knn, X, y, "r2")

    X, y = datasets.load_diabetes(return_X_y=True)
    yield cross("ridge by R², diabetes", ridge, X, y, "r2")
    yield cross("the same, one split", ridge, X, y, "r2", cv=ms.ShuffleSplit(1, random_state=0))
    yield cross("ridge, diabetes, leave-one-out", ridge, X[:200], y[:200], cv=ms.LeaveOneOut())
    yield cross("a forest of 20, diabetes", forest, X, y)
    yield cross("the same, n_jobs=2", forest, X, y, n_jobs=2)
    yield along("a forest, n_jobs=2", forest, X, y, "max_depth", [2, 4, 8, None], n_jobs=2)
    yield along("an SVR, diabetes", svm.SVR(), X, y, "C", [0.1, 1, 10])
    yield along("ridge by R², diabetes", ridge, X, y, "alpha", [0.1, 1, 10], scoring="r2")
    grid = {"alpha": [0.01, 0.1, 1]}
    search = ms.GridSearchCV(ridge, grid, cv=FOLDS, scoring="r2")
    yield (
        "cv_error with tune, beside a nested GridSearchCV: ridge",
        lambda: -bv.cv_error(ridge, X, y, FOLDS, tune=grid, scoring="r2").folds,
        lambda: ms.cross_val_score(search, X, y, cv=FOLDS, scoring="r2"),
    )
    models = {"ridge": ridge, "tree": tree.DecisionTreeRegressor(random_state=0), "k-NN": knn}
    yield (
        "compare, beside a loop: ridge, a tree and k-NN",
        lambda: [-each.folds for each in bv.compare(models, X, y, FOLDS).results.values()],
        lambda: [ms.cross_val_score(m, X, y, cv=FOLDS, scoring=SQUARED) for m in models.values()],
    )
    many: Any = {"cv": ms.RepeatedKFold(n_repeats=4, random_state=0), "scoring": SQUARED}
    yield (
        "cv_error's train, beside cross_validate's: ridge, 20 splits",
        lambda: -bv.cv_error(ridge, X, y, **many).train,
        lambda: ms.cross_validate(ridge, X, y, return_train_score=True, **many)[
            "train_score"
        ].mean(),
    )

    flowers, kinds = datasets.load_iris(return_X_y=True)
    yield growing("naive Bayes, iris", GaussianNB(), flowers, kinds, scoring="accuracy")
    yield cross("XGBoost, iris", XGBClassifier(n_estimators=20), flowers, kinds)

    cars = bv.datasets.cars()
    columns = (OneHotEncoder(), ["origin"]), (StandardScaler(), ["weight", "year"])
    mixed = make_pipeline(make_column_transformer(*columns), ridge)
    yield cross("a pipeline on a frame, cars", mixed, cars, cars["mpg"], "r2")
    words = make_pipeline(TfidfVectorizer(), MultinomialNB())
    yield cross("a pipeline on text, cars", words, cars["name"], cars["origin"])

    hours = bv.datasets.bikes()
    known, rentals = hours[["hour", "workingday", "temp_c", "humidity"]], hours["rentals"]
    boosted, days = LGBMRegressor(n_estimators=30, verbose=-1), hours["date"].dt.dayofyear
    yield cross("LightGBM forward in time, bikes", boosted, known, rentals, cv=ms.TimeSeriesSplit())
    yield cross("ridge by day, bikes", ridge, known, rentals, "r2", cv=ms.GroupKFold(), groups=days)


def race(work: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> bool:
    """Print one row of the table, and return False if we are shown to be behind."""
    if not close(ours(), theirs()):
        print(f"| {work} | the answers disagree | | | |", flush=True)
        return False
    mine: list[float] = []
    other: list[float] = []
    while len(mine) < FEWEST_PAIRS or sum(mine + other) < BUDGET:
        for job, times in [(ours, mine), (theirs, other)][:: -1 if len(mine) % 2 else 1]:
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
    ratio = quantile_interval(np.divide(other, mine), 0.5)
    behind = ratio.high < 1 - MARGIN
    verdict = "behind" if behind else "ahead" if ratio.low > 1 + MARGIN else "level"
    medians = (duration(float(np.median(times))) for times in (mine, other))
    print(f"| {work} | {' | '.join(medians)} | {ratio.value:.2f}× | {verdict} |", flush=True)
    return not behind


def main(words: str) -> list[bool]:
    """Race the twins whose description contains the words, with BLAS's threads left alone."""
    chosen = [twin for twin in twins() if words in f"twins {twin[0]}".lower()]
    if chosen:
        print("\n| Work | biasvar | Twin | Ratio | Verdict |\n|---|--:|--:|--:|---|")
    with warnings.catch_warnings(action="ignore"):
        return [race(*twin) for twin in chosen]
