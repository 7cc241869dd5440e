"""How kernels are compiled and cached."""

import inspect
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import config, njit, types
from numba.extending import is_jitted

from subtractors.lanes.cache import KernelCache

# Kernels never allocate, so they can do without numba's reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SHARED_FOLDERS = [Path(__file__).parent, Path(__file__).parents[1] / "common"]


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    # Numba's cache watches only the function's own file, so the name carries a checksum of what it may call.
    folders = [*_SHARED_FOLDERS, Path(inspect.getfile(function)).parent]
    function.__qualname__ += f"_{sum(map(_checksum, folders)):x}" + "_checked" * bool(config.BOUNDSCHECK)
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # with nowhere to cache it, every process compiles it
        compiled._cache = KernelCache(function)
    return compiled


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It is inlined, so a small named step costs nothing."""
    return _inner(function, forceinline=True)


def routine(function: Callable[..., Any]) -> Any:
    """Like `step`, for a long one that is seldom called. It is not inlined, so it is compiled only once."""
    return _inner(function)


def _inner(function: Callable[..., Any], **options: Any) -> Any:
    compiled = njit(no_cpython_wrapper=True, **options, **_OPTIONS)(function)
    # Numba would compile it anew for each constant that it is called with. LLVM folds those anyway.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda given, keywords: resolve(tuple(map(types.unliteral, given)), keywords)
    return compiled


def can_cache() -> bool:
    return bool(kernel(lambda: None).stats.cache_path)


def is_cached(package: str) -> bool:
    """Whether every kernel of this imported package or module has been compiled before."""
    return all(
        member.stats.cache_path
        and any(Path(member.stats.cache_path).glob(f"*.{member.py_func.__qualname__}-*.nbi"))
        for name, module in list(sys.modules.items())
        if f"{name}.".startswith(f"{package}.")
        for member in vars(module).values()
        if is_jitted(member) and member.targetoptions.get("nogil") and member.__module__ == name
    )
