"""Numba's disk cache, made so that a damaged or unwritable one only costs compiling again."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


class _CheckedFiles:
    """Stores each entry with its key and a checksum: damaged machine code would crash, or compute wrongly."""

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def save(self, key: Any, code: Any) -> None:
        entry = dumps((key, code))
        self._files.save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        checksum, entry = self._files.load(key) or (None, b"")
        if checksum != zlib.crc32(entry):
            return None
        # Numba's index can name another signature's file, after a failed write or two at once.
        stored_key, code = pickle.loads(entry)
        return code if stored_key == key else None


class KernelCache(FunctionCache):
    """Raises RuntimeError if there is no folder to write to."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedFiles(self._cache_file)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # saving reads the index too, which may be damaged and unwritable
            super().save_overload(signature, compiled)
