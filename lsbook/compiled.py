"""How loops are compiled: by Numba, on first use, once for every array layout, and cached."""

from collections.abc import Callable
from functools import cache
from math import prod
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit, types
from numba.extending import register_jitable

from lsbook import tolerances

# The user's data may be C-ordered, Fortran-ordered, strided or read-only. Our own arrays are C,
# and so is a COLUMN, which is worth a copy because a loop along it can be vectorised.
MATRIX, VECTOR = (types.Array(types.float64, ndim, "A", readonly=True) for ndim in (2, 1))
COLUMN = types.Array(types.float64, 1, "C", readonly=True)
OWN_1, OWN_2, OWN_3 = (types.Array(types.float64, ndim, "C") for ndim in (1, 2, 3))
INDEXES, INT, FLOAT, BOOL = types.int64[::1], types.int64, types.float64, types.boolean

#: The numbers in a 64-byte line of the cache, which a processor may work on in one instruction.
LINE = 8

# _nrt is the one undocumented option. No loop allocates, so it turns off the counting of
# references to arrays, which would more than double the time of a recursion with few coefficients.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_SOURCES = {__file__, tolerances.__file__}


def helper(*fastmath: str, inline: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """Let compiled code call a function, with these floating-point liberties."""

    def decorate(function: Callable[..., Any]) -> Any:
        _SOURCES.add(function.__code__.co_filename)
        return register_jitable(fastmath=set(fastmath), forceinline=inline, **_OPTIONS)(function)

    return decorate


def kernel(*signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function that Python calls, when it is first called."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = cache(lambda: _load(function, signature))
        return lambda *arguments: compiled()(*arguments)

    return decorate


def _load(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    try:
        loop = njit(signature, cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError, OSError:  # there is nowhere to write the cache
        return njit(signature, nogil=True, **_OPTIONS)(function)
    # Numba notices a change to the kernel's own file, but not to the helpers and constants it uses.
    sources = str(crc32(b"".join(Path(name).read_bytes() for name in sorted(_SOURCES))))
    stamp = Path(loop.stats.cache_path, f"{function.__name__}.nbsources")
    if not (loop.stats.cache_hits and stamp.exists() and stamp.read_text() == sources):
        if loop.stats.cache_hits:
            loop.recompile()
        stamp.write_text(sources)
    return loop


def zeros(*shape: int, aligned: bool) -> Any:
    """Return zeros, which start on a line of the cache if there is work enough to repay that."""
    if not aligned:
        return np.zeros(shape)
    space = np.zeros((size := prod(shape)) + LINE)
    return space[-space.ctypes.data // space.itemsize % LINE :][:size].reshape(shape)
