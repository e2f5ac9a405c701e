"""k nearest neighbours. One search and one running sum serve every k. Ties go to earlier rows."""

from collections.abc import Callable, Iterator

import numpy as np

from biasvar._checks import Array, require_memory
from biasvar.models.smoother import Fits, Noise, Refit, Residuals


def fit(ks: list[int], X: Array, y: Array) -> Fits:
    """Fit every k to every training set."""
    if max(ks) > X.shape[1]:
        raise ValueError(f"k = {max(ks)} is above n = {X.shape[1]}, the training set's size.")
    distinct = X.shape[2] == 1 and (np.diff(np.sort(X[..., 0])) > 2 * _rounding(X)).all()
    return _Windows(ks, X, y) if distinct else _Searched(ks, X, y)


def _rounding(x: Array) -> float:
    return float(np.spacing(max(x.max(), -x.min())))


class _Searched:
    """Find the neighbours for the largest k and keep them in order."""

    def __init__(self, ks: list[int], X: Array, y: Array) -> None:
        self.ks, self.X, self.y = ks, X, y

    def predict(self, at: Array | None, noise: Noise = 0.0) -> Iterator[tuple[Array, Noise]]:
        at, top, (sets, n, _) = self.X if at is None else at, max(self.ks), self.X.shape
        require_memory(3 * sets * at.shape[-2] * top, f"{top:,} neighbours for every point")
        pairs = zip(self.X, np.broadcast_to(at, (sets, *at.shape[-2:])), strict=True)
        found = np.stack([nearest(X, points, top).T for X, points in pairs], axis=1)
        found += n * np.arange(sets)[:, None]
        sums = self.y.take(found).cumsum(axis=0)
        if uneven := isinstance(noise, np.ndarray):
            noises = np.take(noise, found).cumsum(axis=0)
        for k in self.ks:
            yield sums[k - 1] / k, noises[k - 1] / k**2 if uneven else noise / k

    def residuals(self, y: Array, refit: Refit) -> Iterator[Residuals]:
        """Without a point, its k neighbours are its k + 1 neighbours less itself."""
        if (n := y.shape[1]) == max(self.ks):
            raise ValueError(f"k = {n} is above n = {n - 1}, the training set's size.")
        fitted, held_out = self.with_and_without(np.array(self.ks))
        yield slice(None), y - fitted, y - held_out

    def with_and_without(self, ks: Array) -> list[Array]:
        found = np.stack([nearest(X, X, ks.max() + 1).T for X in self.X], axis=1)
        # A point with many copies may come after some of them, or not be in its own list at all.
        passed = np.logical_or.accumulate(found == np.arange(self.y.shape[1]))[:-1]
        within = self.y[np.arange(len(self.y))[:, None], found]
        without = np.where(passed, within[1:], within[:-1])
        return [labels.cumsum(axis=0)[ks - 1] / ks[:, None, None] for labels in (within, without)]


class _Windows(_Searched):
    """Among distinct points on a line, the k nearest are a window of k consecutive ones."""

    def __init__(self, ks: list[int], X: Array, y: Array) -> None:
        super().__init__(ks, X, y)
        self.order = np.argsort(X[..., 0])
        self.x = np.take_along_axis(X[..., 0], self.order, axis=1)

    def predict(self, at: Array | None, noise: Noise = 0.0) -> Iterator[tuple[Array, Noise]]:
        points = self.X[..., 0] if at is None else at[..., 0]
        if len(self.ks) > 2 and points.shape[-1] > 500 and (np.diff(points) < 0).any():
            # Sorted points are found several times faster, and one sort serves every k.
            points = np.broadcast_to(points, (len(self.x), points.shape[-1]))
            back = points.argsort().argsort() + points.shape[1] * np.arange(len(points))[:, None]
            for mean, spread in self.predict(np.sort(points)[..., None], noise):
                yield mean.take(back), np.take(spread, back) if np.ndim(spread) else spread
            return
        means = _window_means(np.take_along_axis(self.y, self.order, axis=1), self.ks)
        if uneven := isinstance(noise, np.ndarray):
            sorted_noise = np.take_along_axis(np.asarray(noise), self.order, axis=1)
            noises = _window_means(sorted_noise, self.ks)
        half, nudge = self.x / 2, _rounding(self.x)
        for k in self.ks:
            # The window moves on by one as x0 passes midway between its first point and the next.
            # Exactly midway it moves only if the next is the earlier row.
            midpoints = half[:, :-k] + half[:, k:]
            midpoints -= nudge * (self.order[:, :-k] > self.order[:, k:])
            variance = _look_up(next(noises), midpoints, points) if uneven else noise
            yield _look_up(next(means), midpoints, points), variance / k

    def with_and_without(self, ks: Array) -> list[Array]:
        both = _Windows([*ks, *ks + 1], self.X, self.y).predict(None)
        fitted, wider = np.split(np.array([mean for mean, _ in both]), 2)
        return [fitted, wider + (wider - self.y) / ks[:, None, None]]


def _window_means(values: Array, ks: list[int]) -> Iterator[Array]:
    """Yield, for each k, the mean of every run of k consecutive values."""
    offset = values.mean(axis=1, keepdims=True)
    sums = np.cumulative_sum(values - offset, axis=1, include_initial=True)
    for k in ks:
        yield values if k == 1 else (sums[:, k:] - sums[:, :-k]) * (1 / k) + offset


def _look_up(levels: Array, steps: Array, points: Array) -> Array:
    """Evaluate one step function per row: it moves to its next level just after each step."""
    sets, m = len(levels), points.shape[-1]
    if points.ndim == 1 and steps.shape[1] < max(m, 64) and (points[1:] >= points[:-1]).all():
        # Shared, sorted points: count how many fall on each level, and repeat it that often.
        edges = np.empty((sets, steps.shape[1] + 2), int)
        edges[:, 0], edges[:, 1:-1], edges[:, -1] = 0, points.searchsorted(steps, "right"), m
        return np.repeat(levels, (edges[:, 1:] - edges[:, :-1]).ravel()).reshape(sets, m)
    rows = zip(levels, steps, np.broadcast_to(points, (sets, m)), strict=True)
    return np.array([level[step.searchsorted(row)] for level, step, row in rows])


def nearest(X: Array, points: Array, k: int) -> Array:
    """Return, for each point, the indices of the k nearest rows of X: nearest, then first."""
    require_memory(3 * len(points) * k, f"{k:,} neighbours for every point")
    if len(X) <= 128 and X.shape[1] <= 400:
        from scipy.spatial.distance import cdist

        return _smallest(cdist(points, X, "sqeuclidean"), k)
    search, count = _searcher(X), min(k + 1, len(X))
    squares, found, slack = search(points, count)
    tied = np.flatnonzero((squares[:, 1:] - squares[:, :-1] <= slack).any(axis=1))
    found = found[:, :k]
    if not len(tied):
        return found
    # Look further, until every row that ties for the last place has been seen.
    distinct, copies = np.unique(points[tied], axis=0, return_inverse=True)
    settled, waiting = np.empty((len(distinct), k), int), np.arange(len(distinct))
    while len(waiting):
        count, unsure = min(2 * count, len(X)), []
        for some in np.array_split(waiting, min(len(waiting), 1 + len(waiting) * count // 2**16)):
            squares, rows, slack = search(distinct[some], count)
            exact = ((X[rows] - distinct[some, None]) ** 2).sum(axis=2)
            settled[some] = np.take_along_axis(rows, np.lexsort((rows, exact))[:, :k], axis=1)
            unsure.append(some[(squares[:, -1:] - squares[:, k - 1 : k] <= slack)[:, 0]])
        waiting = np.concatenate(unsure) if count < len(X) else waiting[:0]
    found[tied] = settled[copies.ravel()]
    return found


def _smallest(squares: Array, k: int) -> Array:
    """Return the places of each row's k smallest values. A stable sort is slow, so ties earn it."""
    places = squares.argsort()[:, : k + 1]
    ranked = squares[np.arange(len(squares))[:, None], places]
    tied = (ranked[:, 1:] == ranked[:, :-1]).any()
    return (squares.argsort(kind="stable") if tied else places)[:, :k]


def _searcher(X: Array) -> Callable[[Array, int], tuple[Array, Array, Array]]:
    """Return a search that gives squared distances, their rows, and how far rounding may reach."""
    from scipy.spatial import KDTree

    def by_tree(points: Array, k: int) -> tuple[Array, Array, Array]:
        distances, rows = tree.query(points, range(1, k + 1))
        return distances**2, rows, 1e-13 * distances[:, -1:] ** 2

    def by_products(points: Array, k: int) -> tuple[Array, Array, Array]:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            index = neighbors.NearestNeighbors(algorithm="brute").fit(X)
            distances, rows = index.kneighbors(moved := points - centre, k)
        size = np.vecdot(moved, moved)[:, None] + distances[:, -1:] ** 2
        return distances**2, rows, 1e-13 * size

    if X.shape[1] <= 8:
        tree = KDTree(X, leafsize=32, balanced_tree=False)
        return by_tree
    from sklearn import config_context, neighbors

    some = X[:: 1 + len(X) // 32]
    far = np.mean(some**2) > 1e4 * some.var(axis=0).mean()  # from 0, where dot products lose digits
    X, centre = (X - some.mean(axis=0), some.mean(axis=0)) if far else (X, 0)
    return by_products
