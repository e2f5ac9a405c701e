"""Penalized least squares, where one factorization serves every penalty, and leave-one-out too."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from biasvar._checks import Array, as_inputs, as_numbers, require_memory
from biasvar.models.smoother import Noise, Refit, Residuals

Features = Callable[[Any], Any] | None
Kernel = Callable[[Array, Array], Array]  # `gram`, given its first two arguments
ROOMY = 0.1  # a value of 1 − Hᵢᵢ that is always safe to divide by


class Spectrum:
    """Fits of the form  prediction = Σⱼ featureⱼ(x0) · gainⱼ · (uⱼ·y),  with orthonormal uⱼ.

    Only the gains depend on the knob, so one factorization serves a whole sweep.
    """

    U: Array  # (sets, n, r): the directions uⱼ
    strength: Array  # (sets, r): at the training inputs, featureⱼ is strengthⱼ · uⱼ
    gains: Array  # (sets, values, r)
    projections: Array  # (sets, r): uⱼ·(y − offset)
    offset: Array  # (sets, 1): taken off y before the fit and put back after, to save digits

    def features(self, at: Array) -> Array:
        """Return the features at each point, with shape (sets, m, r)."""
        raise NotImplementedError

    def project(self, y: Array, *, centre: bool) -> None:
        """Set the offset and the projections."""
        self.offset = y.mean(axis=1, keepdims=True) if centre else np.zeros((len(y), 1))
        self.projections = ((y - self.offset)[:, None] @ self.U)[:, 0]

    def predict(self, at: Array | None, noise: Noise = 0.0) -> Iterator[tuple[Array, Noise]]:
        """See `Fits.predict`."""
        A = (self.U * self.strength[:, None] if at is None else self.features(at)).mT
        uneven = isinstance(noise, np.ndarray)
        if uneven:  # the covariance of the projections
            covariance = (self.U.mT * np.asarray(noise)[:, None]) @ self.U
        elif noise:
            squares = A**2
        for start in range(0, self.gains.shape[1], 16):  # 16 values at a time keeps memory flat
            gains = self.gains[:, start : start + 16]
            means = (gains * self.projections[:, None]) @ A + self.offset[:, None]
            if not uneven and noise:
                variances = (noise * gains**2) @ squares
            for i in range(gains.shape[1]):
                if uneven:
                    scaled = gains[:, i, :, None] * A
                    yield means[:, i], np.einsum("srm,srm->sm", covariance @ scaled, scaled)
                else:
                    yield means[:, i], variances[:, i] if noise else 0.0

    def complement(self) -> Array | None:
        """If the directions span every y, return the eigenvalues of I − H over the penalty."""
        return None

    def residuals(self, y: Array, refit: Refit) -> Iterator[Residuals]:
        """With hat matrix H, the fit without point i misses its label by (y − Hy)ᵢ / (1 − Hᵢᵢ).

        As the leverage Hᵢᵢ nears 1 that becomes 0/0, so it is taken with care. The points come
        in order, in blocks small enough to stay in the cache.
        """
        (sets, n, r), count, rest = self.U.shape, self.gains.shape[1], self.complement()
        # With y and 1 as a last row, y − Hy and 1 − Hᵢᵢ each take one matrix product.
        shares = np.ones((sets, count, r + 1))
        shares[..., :r] = -self.gains * self.strength[:, None]  # minus the eigenvalues of H
        weights = shares.copy()
        weights[..., :r] *= self.projections[:, None]
        size = max(128, 2**15 // (sets * max(count, r)))
        for start in range(0, n, size):
            points = slice(start, start + size)
            rows = np.dstack([self.U[:, points], y[:, points] - self.offset]).mT
            trained = weights @ rows
            if rest is not None:  # nothing is subtracted, so no digits are lost
                U = rows[:, :r]
                missed = (rest * self.projections[:, None]) @ U / (rest @ U**2)
            else:
                rows *= rows
                rows[:, r] = 1
                room = shares @ rows
                if room.min() > ROOMY:
                    missed = np.divide(trained, room, out=room)
                else:  # such points are few: the leverages add up to the number of coefficients
                    missed = trained / np.maximum(room, self.least_room[..., None])
                    s, i = np.nonzero(room.min(axis=1) <= self.least_room)
                    missed[s, :, i] = y[s, start + i, None] - refit(s, start + i).T
            yield points, trained.swapaxes(0, 1), missed.swapaxes(0, 1)

    @cached_property
    def least_room(self) -> Array:
        """For each set, the value of 1 − Hᵢᵢ at which rounding could reach its ninth digit."""
        used = self.strength > 0
        overlaps = (self.U.mT @ self.U - np.eye(used.shape[1])) * used[:, None] * used[..., None]
        return np.clip(1e9 * np.abs(overlaps).max(axis=(1, 2)), 1e-6, ROOMY)[:, None]


class RidgePath(Spectrum):
    """One singular value decomposition, X = U diag(s) Vᵀ, serves every penalty.

    With an intercept, the last direction is the constant, which is never shrunk.
    """

    def __init__(
        self, values: Any, X: Array, y: Array, intercept: bool, expand: Features, unique: bool
    ) -> None:
        self.expand, self.intercept = expand, intercept
        X, alphas = self.columns(X), np.asarray(values, float)
        sets, n, p = X.shape
        floats = 4 * X.size + sets * len(alphas) * min(n, p)
        require_memory(floats, f"A fit to {n:,} × {p:,} inputs")
        self.centre = np.einsum("snp->sp", X)[:, None] / n if intercept else np.zeros((sets, 1, p))
        self.offset = y.mean(axis=1, keepdims=True) if intercept else np.zeros((sets, 1))
        self.X, y = X, (y - self.offset)[:, None]
        if quick := n - intercept >= p and _tall(X, self.centre, y):
            self.left, (s, self.V, self.projections) = None, quick
        else:
            self.left, s, self.V = _svd(X - self.centre, centred=intercept)
            self.projections = (y @ self.left)[:, 0]
        self.may_fail = unique and alphas.min() == 0
        if self.may_fail and np.count_nonzero(s) < sets * p:
            raise ValueError(
                "With alpha=0 the fit is not unique: a training set has fewer distinct inputs than "
                "coefficients, or collinear columns. Use a positive alpha, or MinimumNorm."
            )
        self.strength, s = s, s[:, None]
        self.gains = s / np.where(s > 0, s**2 + alphas[:, None], 1.0)
        if self.intercept:
            self.projections = _append(self.projections, 0.0)
            self.strength, self.gains = _append(self.strength, 1.0), _append(self.gains, 1.0)

    @cached_property
    def U(self) -> Array:  # type: ignore[override]
        """With many rows this is most of the work, and a plain prediction does without it."""
        s = self.strength[:, None, : self.V.shape[2]]
        U = (self.X - self.centre) @ (self.V / s) if self.left is None else self.left
        return _append(U, U.shape[1] ** -0.5) if self.intercept else U

    def columns(self, X: Array) -> Array:
        if self.expand is None:
            return X
        rows = X.reshape(-1, X.shape[-1])
        expanded = as_inputs(self.expand(rows.copy()), "What features returns")
        if len(expanded) != len(rows):
            raise ValueError(f"features returned {len(expanded)} rows for {len(rows)} inputs.")
        return expanded.reshape(*X.shape[:-1], -1)

    def features(self, at: Array) -> Array:
        A = (self.columns(at) - self.centre) @ self.V
        return _append(A, self.X.shape[1] ** -0.5) if self.intercept else A

    def complement(self) -> Array | None:
        if self.may_fail or self.U.shape[1] > self.U.shape[2] or not self.strength.all():
            return None
        rest = self.gains / self.strength[:, None]
        if self.intercept:
            rest[..., -1] = 0
        return rest

    def weights(self) -> Array:
        """Return w for each set and penalty, with shape (sets, values, p)."""
        return (self.gains * self.projections[:, None])[..., : self.V.shape[2]] @ self.V.mT

    def predict(self, at: Array | None, noise: Noise = 0.0) -> Iterator[tuple[Array, Noise]]:
        count = self.gains.shape[1]
        if np.any(noise) or count > self.V.shape[2] or (at is None and self.left is not None):
            yield from super().predict(at, noise)
            return
        # With few penalties, it is quicker to turn their weights than to turn every point.
        w = self.weights()
        origin = self.centre if at is None else self.centre[0]  # the sets may share their points
        means = w @ ((self.X if at is None else self.columns(at)) - origin).mT
        means += self.offset[:, None] + w @ (origin - self.centre).mT
        yield from ((means[:, i], 0.0) for i in range(count))


def _from_gram(gram: Any, rank: int) -> tuple[Array, Array] | None:
    """Return s and V from XᵀX, unless it is nearly singular: this is quick, but squares errors."""
    squares, V = (part[..., ::-1][..., :rank] for part in np.linalg.eigh(gram))
    return (np.sqrt(squares), V) if (squares > 1e-7 * squares[:, :1]).all() else None


def _tall(X: Array, centre: Array, y: Array) -> tuple[Array, Array, Array] | None:
    """Return s, V and yᵀU from XᵀX, if that will do. Summed in blocks, it needs no copy of X."""
    gram, pull, size = np.zeros(1), np.zeros(1), max(2**15 // X.shape[2], 4 * X.shape[2])
    for i in range(0, X.shape[1], size):
        block = X[:, i : i + size] - centre
        gram, pull = gram + block.mT @ block, pull + y[..., i : i + size] @ block
    found: Any = _from_gram(gram, X.shape[2])
    if not found and (X[:, :1] != X).any(axis=1).all():
        # If only the columns' units are to blame, the Cholesky factor of XᵀX has lost no digits.
        lengths = np.sqrt(gram.diagonal(0, 1, 2))[:, None]
        if np.linalg.eigvalsh(gram / lengths / lengths.mT).min() > 1e-6:
            found = _each_jacobi(np.linalg.cholesky(gram).mT)[1:]
    return found and (*found, (pull @ found[1])[:, 0] / found[0])


def _svd(X: Array, centred: bool) -> tuple[Array, Array, Array]:
    """Return U, s and V, with mere rounding in s set to zero."""
    rank = min(X.shape[1] - centred, X.shape[2])
    if rank < X.shape[2] and (found := _from_gram(X @ X.mT, rank)):
        return found[1], found[0], X.mT @ (found[1] / found[0][:, None])
    if centred:  # again, or what rounding left of a constant column would pass for a small one
        X = X - X.mean(axis=1, keepdims=True)
    scale, precision = np.abs(X).max(axis=1), np.finfo(float).eps * 4 * max(X.shape[1:])
    if ((scale == 0) | (scale > 1e-3 * scale.max(axis=1, keepdims=True))).all():
        U, s, Vt = np.linalg.svd(X, full_matrices=False)
        V, rounding = Vt.mT, precision * s[:, :1]
    else:  # each direction is judged on the scale of its own columns
        U, s, V = _each_jacobi(X)
        rounding = precision * (scale[:, None] @ np.abs(V))[:, 0]
    return U[..., :rank], np.where(s > rounding, s, 0.0)[:, :rank], V[..., :rank]


def _each_jacobi(stack: Array) -> list[Array]:
    return [np.array(factor) for factor in zip(*map(_jacobi_svd, stack), strict=True)]


def _jacobi_svd(X: Array) -> tuple[Array, Array, Array]:
    """Unlike the usual SVD, Jacobi's keeps its digits however far apart the columns' scales are."""
    from scipy.linalg import lapack, qr

    if X.shape[1] > X.shape[0]:  # it needs a tall matrix. Largest columns first, QR loses nothing.
        order = np.argsort(-np.abs(X).max(axis=0), kind="stable")
        Q, R, pivots = qr(X[:, order].T, mode="economic", pivoting=True)
        U, s, V = _jacobi_svd(R.T)
        return U[pivots.argsort()], s, (Q @ V)[order.argsort()]
    s, U, V, work, _, failed = lapack.dgejsv(X, joba=0, jobt=0, jobp=0)
    if failed:
        raise np.linalg.LinAlgError("The singular value decomposition did not converge.")
    return U, s * work[0] / work[1], V


def _append(array: Array, value: float) -> Array:
    return np.concatenate([array, np.full((*array.shape[:-1], 1), value)], axis=-1)


def gram(kernel: Any, width: float, A: Array, X: Array) -> Array:
    """Return a function, or else the rbf kernel, between A, (m, p) or (sets, m, p), and X."""
    from scipy.spatial.distance import cdist

    m, (sets, n, p) = A.shape[-2], X.shape
    require_memory(4 * sets * m * n, f"A kernel between {m:,} and {n:,} points")
    A, K = np.broadcast_to(A, (sets, m, p)), np.empty((sets, m, n))
    if callable(kernel):
        return as_numbers(list(map(kernel, A.copy(), X.copy())), "The kernel")
    for out, a, x in zip(K, A, X, strict=True):
        if p <= 8 or not _by_products(a, x, width, out):
            cdist(a, x, "sqeuclidean", out=out)
    K *= -0.5 / width**2
    return np.exp(K, out=K)


def _by_products(A: Array, X: Array, width: float, out: Array) -> bool:
    """Write squared distances from one matrix product, unless rounding would reach the kernel."""
    from scipy.linalg.blas import dgemm

    centre = X.mean(axis=0)
    A, X = A - centre, X - centre
    a, x = np.vecdot(A, A), np.vecdot(X, X)
    if max(a.max(), x.max()) > 1000 * width**2:
        return False
    # SciPy's BLAS, which also solves the system: NumPy has another, and their threads would fight.
    left, right = np.c_[-2 * A, a, np.ones(len(A))], np.c_[X, np.ones(len(X)), x]
    dgemm(1.0, right.T, left.T, trans_a=True, c=out.T, overwrite_c=True)
    return True


class KernelPath(Spectrum):
    """One eigendecomposition, K = U diag(λ) Uᵀ, serves every penalty."""

    def __init__(self, gram: Kernel, alphas: Sequence[float], X: Array, y: Array) -> None:
        self.gram, self.X = gram, X
        eigenvalues, self.U = np.linalg.eigh(gram(X, X))
        self.strength = np.maximum(eigenvalues, 0)
        self.gains = 1 / (self.strength[:, None] + np.array(alphas, float)[:, None])
        self.project(y, centre=False)

    def features(self, at: Array) -> Array:
        return self.gram(at, self.X) @ self.U

    def complement(self) -> Array:
        return self.gains


class KernelSolve:
    """For a single penalty, solving (K + alpha I) c = y is several times quicker."""

    def __init__(self, gram: Kernel, alpha: float, X: Array, y: Array) -> None:
        self.gram, self.alpha, self.X, self.system = gram, alpha, X, gram(X, X)
        np.einsum("sii->si", self.system)[:] += alpha
        self.factors = []
        if X.shape[1] > 128:  # large systems are worth a loop, and a factor that is kept
            from scipy.linalg import cho_factor

            with suppress(np.linalg.LinAlgError):  # rounding can leave a tiny penalty indefinite
                self.factors = [cho_factor(each.T, check_finite=False) for each in self.system]
        self.dual = self.solve(y[..., None])

    def solve(self, B: Array) -> Array:
        if not self.factors:
            return np.linalg.solve(self.system, B)
        from scipy.linalg import cho_solve

        pairs = zip(self.factors, B, strict=True)
        return np.array([cho_solve(factor, b, check_finite=False) for factor, b in pairs])

    def predict(self, at: Array | None, noise: Noise = 0.0) -> Iterator[tuple[Array, Noise]]:
        at, (sets, n, _) = self.X if at is None else at, self.X.shape
        m, size = at.shape[-2], max(256, 2**16 // (sets * n))  # blocks of points keep memory flat
        means, variances, noisy = np.empty((sets, m)), np.empty((sets, m)), np.any(noise)
        inverse = np.linalg.inv(self.system) if noisy and m > 2 * n else None
        for start in range(0, m, size):
            points = np.s_[..., start : start + size]
            K = self.gram(at[..., start : start + size, :], self.X)
            means[points] = np.vecdot(K, self.dual.mT)
            if noisy:
                weights = self.solve(K.mT) if inverse is None else inverse @ K.mT
                variances[points] = (np.broadcast_to(noise, (sets, n))[:, None] @ weights**2)[:, 0]
        yield means, variances if noisy else 0.0

    def residuals(self, y: Array, refit: Refit) -> Iterator[Residuals]:
        dual = self.dual[None, ..., 0]  # I − H = alpha (K + alpha I)⁻¹
        yield slice(None), self.alpha * dual, dual / np.linalg.inv(self.system).diagonal(0, 1, 2)
