"""The one way a hot loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compiled(function: F, **options: Any) -> F:
    # Serial and without the GIL: `work.spread` supplies the threads. Numba's own parallel mode
    # can abort the process when two threads enter it.
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable: compile anew in each process.
        return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compile `function` with exact floating-point semantics."""
    return _compiled(function)


def vector_kernel(function: F) -> F:
    """Compile `function` so that its sums may be reordered and vectorised.

    NaN stays NaN, but the compiler may take `math.isfinite` for true: test that in a `kernel`.
    """
    return _compiled(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


@kernel
def start_numba() -> None:
    """The first kernel that a process calls takes half a second, to set numba up."""
