"""What every recursion remembers: the triangular factor of the weighted rows [X | y], as D^½ U.

A factor is one array, so that it can be copied and stacked. `parts` gives its rows their names.
"""

from typing import NamedTuple

from numba import uint64

from lsbook.compiled import LINE, helper, zeros
from lsbook.inputs.arrays import Array


class Parts(NamedTuple):
    """A factor of p coefficients. Column p belongs to y, and any later ones are padding."""

    #: The diagonal of D; D[p] is the least sum of squares. D[i] = 0 means that no row has said
    #: anything new about coefficient i. The first r rows of U are constraints, with D[i] = ∞.
    D: Array
    #: Each column's weighted sum of squares, against which its rounding is judged.
    squares: Array
    #: Indexed by COUNT, EXPECTED and SQUARED.
    totals: Array
    #: The p rows of the unit triangle. Only entries to the right of the diagonal have a meaning.
    U: Array
    #: What rounding has dropped from each entry of U.
    lost: Array
    #: Under forgetting: the covariance over σ² of U's last column and the new y. Else no rows.
    spread: Array


#: The rows so far. Under forgetting, also the expectation of D[p] over σ², and the sum of the
#: squares of its terms.
COUNT, EXPECTED, SQUARED = range(3)
#: The rows of the scratch array `work`: the row being added, the weighted squares of the terms
#: behind its entries, the shares of the columns in a dependence, and the estimate.
ROW, TERMS, SHARES, ESTIMATE = range(4)

PADDED = 10  # from this many coefficients on, loops along a row run over whole lines of the cache


@helper(inline=True)
def parts(F: Array, p: int) -> Parts:
    """Name the rows of a factor."""
    return Parts(F[0], F[1], F[2], F[3:], F[3 + p :], F[3 + 2 * p :])


@helper(inline=True)
def right_of(i: int, p: int) -> range:
    """The columns after i, up to y's. In a wide factor, the whole lines that hold them."""
    line = LINE if p >= PADDED else 1  # and `& -line` rounds down to a multiple of it
    return range(uint64((i + 1) & -line), uint64((p + line) & -line))


def blank(p: int, *stack: int, spread: bool = False) -> tuple[Array, Array]:
    """Return a factor of no rows, or a stack of them, and the scratch array to go with it."""
    width, wide = max(3, right_of(0, p).stop), p >= PADDED
    F = zeros(*stack, 3 + 2 * p + spread * (p + 1), width, aligned=wide)
    return F, zeros(4, width, aligned=wide)


@helper()
def copy(source: Array, target: Array) -> None:
    """Copy one factor over another."""
    for i in range(uint64(source.size)):
        target.flat[i] = source.flat[i]
