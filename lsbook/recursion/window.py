"""A sliding window that never subtracts, so that a row leaves no rounding error behind.

Time is cut into chunks of a few rows. At each step the window is made of three parts:

    | the rest of the oldest chunk | older rows, up to the split | newer rows |

For each chunk, a factor of the rows from its start to the split is stored. When the window's
start enters a new chunk, the next stored factor is merged with that of the newer rows, giving the
core (Proposition 9.5). The core is kept up to date, and the answer is the core plus the few oldest
rows. When the stored factors run out, they are rebuilt from the saved rows, and the split moves to
the present.
"""

import numpy as np

from lsbook.compiled import INT, OWN_2, OWN_3, helper, kernel
from lsbook.inputs.arrays import Array, Indexes
from lsbook.recursion.estimate import estimate
from lsbook.recursion.factor import COUNT, ROW, TERMS, blank, copy, parts
from lsbook.recursion.feed import COMMON, acceptable, read
from lsbook.recursion.givens import add_row, rotate

# The places in the stack of factors. EMPTY holds the constraints, and START the prior too.
ANSWER, CORE, NEWER, EMPTY, START, STORED = range(6)


def allocate(empty: Array, start: Array, p: int, window: int) -> tuple[Array, Array, int]:
    """Return the stack of factors, the ring of saved rows and weights, and the chunk length."""
    # A merge costs about p/3 row updates once a chunk, and the oldest rows chunk/2 every step.
    chunk = min(round((2 * p / 3) ** 0.5), window)
    factors = blank(p, STORED + window // chunk + 1)[0]
    factors[[NEWER, EMPTY]], factors[[ANSWER, CORE, START]] = empty, start
    return factors, np.zeros((window, p + 2)), chunk


@helper()
def _merge(F: Array, addition: Array, p: int, r: int, work: Array) -> None:
    """Add to F the rows that another factor summarises: they are equivalent to those of its U."""
    f, other = parts(F, p), parts(addition, p)
    for j in range(r, p):  # a column that the other leaves open may hold only rounding
        work[TERMS, j] = other.squares[j] if other.D[j] == 0 else 0.0
        f.squares[j] += work[TERMS, j]
    for i in range(r, p):
        if other.D[i] != 0:
            for j in range(i, p + 1):
                work[ROW, j] = other.U[i, j]
            work[ROW, i] = 1.0
            rotate(F, p, i, work, other.D[i])
    for j in range(r, p):
        f.squares[j] += other.squares[j] if other.D[j] != 0 else 0.0
    f.D[p] += other.D[p]
    f.totals[COUNT] += other.totals[COUNT]


@helper()
def _add_saved(F: Array, p: int, r: int, work: Array, saved: Array) -> None:
    if saved[p + 1] > 0:
        for j in range(p + 1):
            work[ROW, j] = saved[j]
        add_row(F, p, r, work, saved[p + 1])


@kernel(*COMMON, OWN_3, OWN_2, INT)
def slide(
    X: Array, y: Array, weights: Array, coefs: Array, snapshots: Array, time: int,
    skip: bool, order: Indexes, r: int, work: Array, factors: Array, ring: Array, chunk: int,
) -> bool:  # fmt: skip
    """Move the window over the rows, as `advance` does for a memory without end."""
    if not acceptable(X, y, weights, skip, np.inf):
        return False
    window, p = len(ring), len(order)
    chunks = window // chunk  # between one rebuilding and the next
    answer, core, newer = factors[ANSWER], factors[CORE], factors[NEWER]
    for k in range(len(y)):
        now = time + k
        saved = ring[now % window]
        saved[p + 1] = read(X, y, weights, k, order, saved)
        oldest = now + 1 - window if now >= window else 0
        whole = (oldest + chunk - 1) // chunk  # the first chunk that lies wholly in the window
        stage = (whole - 1) % chunks  # which stored factor begins there
        if oldest:
            _add_saved(newer, p, r, work, saved)
        if oldest == 0 or (oldest - 1) % chunk:  # the start is still in the same chunk
            _add_saved(core, p, r, work, saved)
        elif stage:
            copy(factors[STORED + stage], core)
            _merge(core, newer, p, r, work)
        else:  # none is left, so rebuild them
            copy(factors[EMPTY], newer)
            copy(factors[START], core)
            for t in range(now, whole * chunk - 1, -1):
                _add_saved(core, p, r, work, ring[t % window])
                if t % chunk == 0:
                    copy(core, factors[STORED + t // chunk - whole])
        at = k - len(y) + len(coefs)
        if at >= 0:
            whole_window = core
            if oldest < whole * chunk or k == len(y) - 1:  # the last answer is kept in any case
                whole_window = answer
                copy(core, answer)
                for t in range(oldest, whole * chunk):
                    _add_saved(answer, p, r, work, ring[t % window])
            estimate(whole_window, order, work, coefs[at])
            if len(snapshots):
                copy(whole_window, snapshots[k])
    return True
