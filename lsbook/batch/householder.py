"""Factor: reduce [X | y] to the triangle (9.3) by reflections, one block of rows at a time."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import uint64
from scipy.linalg.lapack import dtpqrt

from lsbook import tolerances as tol
from lsbook.compiled import BOOL, COLUMN, LINE, MATRIX, OWN_2, VECTOR, helper, kernel, zeros
from lsbook.inputs.arrays import Array
from lsbook.inputs.problems import Rows

NARROW = 400  # up to this many columns, a plain loop is quicker than LAPACK
# Rows that are worked on together, so that they stay in the cache. They fill whole lines of it, but
# not a power of two, or a tile's columns would compete for the same places there.
TILE = 66 * LINE
NO_MIRROR = 0.0, np.inf  # the reflection that leaves an empty row of T, and the tile, as they are


class Triangle(NamedTuple):
    """T has the same T′T as the weighted [X | y], of which ``used`` rows take part.

    It is square and triangular, unless X has so few rows that they serve as they are.
    """

    T: Array
    used: int


@helper()
def transpose(X: Array, y: Array, start: int, m: int, block: Array) -> None:
    """Copy m rows of [X | y] into the columns of ``block``, where the loops can run along them."""
    # Unsigned indexes cannot count from the end, which lets the compiler vectorise.
    p = uint64(X.shape[1])
    for first in range(0, m - 15, 16):  # the compiler unrolls a loop of known length
        for j in range(p):
            for i in range(16):
                block[j, uint64(first + i)] = X[uint64(start + first + i), j]
    for i in range(m - m % 16, m):
        for j in range(p):
            block[j, i] = X[start + i, j]
    for i in range(uint64(m)):
        block[p, i] = y[uint64(start) + i]


@helper()
def _weigh(w: Array, skip: bool, block: Array, m: int) -> int:
    """Multiply each of m rows by √w, or by 0 if it is skipped, and count those that take part."""
    used = m
    for i in range(m):
        weight = w[i] if len(w) else 1.0
        absent = skip and weight != weight
        for j in range(len(block)):
            absent |= skip and block[j, i] != block[j, i]
        root = np.sqrt(0.0 if absent and not weight < 0 and weight != np.inf else weight)
        for j in range(len(block)):
            block[j, i] = 0.0 if absent and block[j, i] != block[j, i] else root * block[j, i]
        used -= root == 0
    return used


@helper("contract", "reassoc", inline=True)
def dot(short: Array, long: Array) -> float:
    """Return the sum of products, over the length of the first vector."""
    total = 0.0
    for i in range(uint64(len(short))):
        total += short[i] * long[i]
    return total


@kernel(COLUMN)
def sum_of_squares(v: Array) -> float:
    """Not by BLAS, whose threads would go on spinning while the next fit needs the cores."""
    return dot(v, v)


@helper("contract", inline=True)
def add(multiple: float, short: Array, long: Array) -> None:
    """Add a multiple of the first vector to the second."""
    for i in range(uint64(len(short))):
        long[i] += multiple * short[i]


@helper("contract")
def _mirror(T: Array, j: int, v: Array) -> tuple[float, float]:
    """Find the reflection that folds the column v into T[j, j], and put the new length there.

    A reflection along m takes any column c to c − m·(m′c)/(m′m/2). With m = (head, v), where head
    is T[j, j] plus that length, it leaves only zeros below the top. Returns head and m′m/2.
    """
    top, below, unit = T[j, j], dot(v, v), 1.0
    if not 1 / tol.SAFE_SQUARES < top * top + below < tol.SAFE_SQUARES:
        unit = abs(top)
        for i in range(len(v)):
            unit = unit if abs(v[i]) <= unit else abs(v[i])
        if unit == 0 and below == 0:
            return NO_MIRROR
        for i in range(len(v)):
            v[i] /= unit
        top, below = top / unit, dot(v, v)
    length = np.sqrt(top * top + below)
    T[j, j] = length * unit
    return top + length, (top + length) * length


@helper("contract", inline=True)
def _share(T: Array, j: int, k: int, product: float, mirror: tuple[float, float]) -> float:
    """Reflect T[j, k], given its column's product with v. Returns the multiple of v to add."""
    head, half_square = mirror
    share = (head * T[j, k] + product) / half_square
    T[j, k] = share * head - T[j, k]  # with the sign turned, to keep the diagonal positive
    return -share


@helper("contract", "reassoc")
def _reflect(T: Array, tile: Array, m: int, paired: bool) -> None:
    """Fold the m rows of a tile into T. By Proposition 9.5, T stands for all the rows before.

    If the reflections are ``paired``, each later column is read and written half as often. That
    loses a gift of the first tile: there, a column of ones centres the others without rounding.
    """
    for j in range(0, len(T), 2 if paired else 1):
        v = tile[j, :m]
        first = _mirror(T, j, v)
        if j + 1 < len(T):
            u = tile[j + 1, :m]
            add(_share(T, j, j + 1, dot(v, u), first), v, u)
            second, overlap = _mirror(T, j + 1, u) if paired else NO_MIRROR, dot(v, u)
            for k in range(j + 2, len(T)):
                column, a, b = tile[k], 0.0, 0.0
                for i in range(uint64(m)):
                    a, b = a + v[i] * column[i], b + u[i] * column[i]
                a = _share(T, j, k, a, first)
                b = _share(T, j + 1, k, b + a * overlap, second)  # u′(column + a·v)
                for i in range(uint64(m)):
                    column[i] += a * v[i] + b * u[i]


@kernel(MATRIX, COLUMN, VECTOR, BOOL, OWN_2, OWN_2)
def _absorb(X: Array, y: Array, w: Array, skip: bool, T: Array, tile: Array) -> int:
    """Fold the rows into T, a tile at a time. If T is empty, only put them in the tile."""
    used, size = 0, tile.shape[1]
    for start in range(0, len(y), size):
        m = size if size < len(y) - start else len(y) - start
        transpose(X, y, start, m, tile)
        used += _weigh(w[start:], skip, tile, m) if skip or len(w) else m
        _reflect(T, tile, m, start > 0)
    return used


def _pass(rows: Rows, skip: bool, *, reflect: bool = True) -> Triangle:
    """Go through the rows, and reflect them into a triangle or else keep them all."""
    (n, p), y = rows.X.shape, np.ascontiguousarray(rows.y)
    T = np.zeros((p + 1, p + 1) if reflect else (0, 0))
    tile = zeros(p + 1, min(n or 1, TILE) if reflect else n, aligned=n > TILE)
    used = _absorb(rows.X, y, rows.weights, skip, T, tile)
    return Triangle(T if reflect else tile.T, used)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads are slow to start, so they are kept. A forked process needs its own."""
    return ThreadPoolExecutor(max(1, (os.process_cpu_count() or 1) - 1))


def in_parts[T](work: Callable[[slice], T], X: Array) -> list[T]:
    """Call ``work`` on consecutive parts of the rows, on as many cores as there are.

    The parts depend on the size of X alone, so the number of cores never changes a result.
    """
    if X.size < 2**18:
        return [work(slice(None))]
    count = min(8, 2 + 2 * (X.size // 2**21))
    parts = [slice(len(X) * k // count, len(X) * (k + 1) // count) for k in range(count)]
    jobs = [_pool(os.getpid()).submit(work, part) for part in parts]
    # Another thread takes time to wake, so this one does whatever none has begun, from the end.
    own = {job: work(part) for job, part in zip(jobs[::-1], parts[::-1]) if job.cancel()}
    return [own[job] if job in own else job.result() for job in jobs]


def factor(rows: Rows, skip: bool = False) -> Triangle:
    """Factor the weighted [X | y]. A NaN, an infinity or a negative weight spoils the result."""
    n, p = rows.X.shape
    if 0 < n < p // 2:
        return _pass(rows, skip, reflect=False)
    if p > NARROW:
        T, used = np.zeros((p + 1, p + 1), order="F"), 0
        for start in range(0, n, 4 * TILE):
            block, more = _pass(rows.take(slice(start, start + 4 * TILE)), skip, reflect=False)
            T, used = dtpqrt(0, 16, T, block, overwrite_a=True, overwrite_b=True)[0], used + more
        return Triangle(T, used)
    parts = in_parts(lambda part: _pass(rows.take(part), skip), rows.X)
    if len(parts) == 1:
        return parts[0]
    stacked = np.vstack([part.T for part in parts])  # Proposition 9.5
    merged = _pass(Rows(stacked[:, :p], stacked[:, p]), False)
    return Triangle(merged.T, sum(part.used for part in parts))
