"""Measurements without a peer: input layouts, growth with size, and waiting times."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from measure import seconds
from peers import regression

import lsbook

STREAM = """
X = np.random.default_rng(0).normal(size=(100_000, 4))
y, estimator = X.sum(axis=1), lsbook.RecursiveLS(4, forgetting=0.999)
for _ in range(1000):
    estimator.update(X, y)
assert np.allclose(estimator.coef, 1)
"""


def _calls(X: Any, y: Any, u: Any) -> dict[str, Callable[[], Any]]:
    A, model = np.ones(5), lsbook.ARMAX([-0.5, 0.1], np.ones((5, 2)), [0.3])
    return {
        "ols": lambda: lsbook.ols(X, y),
        "constrained": lambda: lsbook.constrained(X, y, A, 1),
        "recursive, forgetting": lambda: lsbook.recursive(X, y, forgetting=0.99),
        "the same, and its stderr": lambda: lsbook.recursive(X, y, forgetting=0.99).stderr,
        "recursive, window": lambda: lsbook.recursive(X, y, window=50),
        "the same, with its stderr": lambda: lsbook.recursive(X, y, window=50).stderr,
        "arx": lambda: lsbook.arx(u, y, 2, 2),
        "els": lambda: lsbook.els(u, y, 2, 2, 1),
        "simulate": lambda: model.simulate(u, y),
        "predict": lambda: model.predict(u, y),
    }


def interfaces() -> Iterator[list[str]]:
    """Yield a header, and then each function's time by size and layout, and its peak memory."""
    yield ["", "200 rows", "10⁵", "10⁶", "Fortran", "strided", "DataFrame", "memory"]
    X, y = regression(10**5, 5)
    data = [regression(200, 5), (X, y), regression(10**6, 5), (np.asfortranarray(X), y)]
    data += [(X.repeat(2, axis=1)[:, ::2], y), (pd.DataFrame(X), pd.Series(y))]
    columns = [_calls(X, y, X) for X, y in data]
    for name in columns[0]:
        times = seconds((calls[name] for calls in columns), rounds=3)
        tracemalloc.start()
        columns[2][name]()
        peak = tracemalloc.get_traced_memory()[1] / data[2][0].nbytes
        tracemalloc.stop()
        yield [
            name,
            *(f"{1000 * t:.3g}" if t < 0.1 else f"{1000 * t:.0f}" for t in times),
            f"{peak:.1f}",
        ]


def _in_new_process(cache: str, timed: str, before: str = "import lsbook") -> list[float]:
    """Return the seconds that ``timed`` takes, and the peak megabytes of the process (Linux)."""
    program = (
        f"import time, pathlib\n{before}\nstart = time.perf_counter()\n{timed}\n"
        "status = pathlib.Path('/proc/self/status')\n"
        "kB = status.read_text().split('VmHWM:')[1].split()[0] if status.exists() else 'nan'\n"
        "print(time.perf_counter() - start, float(kB) / 1000)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment)
    return [float(word) for word in output.split()]


def waiting() -> Iterator[list[str]]:
    """Yield a header, and then how long a user waits, against the goal."""
    yield ["", "measured", "goal", ""]
    call = "lsbook.recursive([[1, 0], [1, 1], [1, 2]], [1, 2, 4]{})"
    with tempfile.TemporaryDirectory() as cache:
        results = [("`import lsbook`", _in_new_process(cache, "import lsbook", "")[0], 1, "s")]
        for name, code, goal in (
            ("first `recursive` on a new install", call.format(""), 5),
            ("first `recursive` in a later process", call.format(""), 1),
            ("first use of a window on a new install", call.format(", window=2"), 5),
            ("first `ols` on a new install", "lsbook.ols([1, 2], [1, 2])", 5),
            (
                "first `els` on a new install",
                "lsbook.els(range(6), [1, 3, 2, 5, 4, 9], 1, 1, 1)",
                5,
            ),
        ):
            with tempfile.TemporaryDirectory() as empty:
                place = cache if "`recursive`" in name else empty
                results.append((name, _in_new_process(place, code)[0], goal, "s"))
        time, memory = _in_new_process(cache, STREAM, "import lsbook, numpy as np")
        results.append((f"memory to stream 10⁸ rows of 4 (in {time:.0f} s)", memory, 500, "MB"))
    for name, value, goal, unit in results:
        yield [name, f"{value:.3g} {unit}", f"{goal} {unit}", "met" if value < goal else "missed"]
