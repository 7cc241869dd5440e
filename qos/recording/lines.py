"""A text file that holds only whole lines, whenever the process dies or the disk fills."""

from collections import deque
from pathlib import Path


class Lines:
    """Lines wait until they are flushed. One that cannot be written keeps its turn."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)
        self.waiting: deque[str] = deque()  # in ASCII, each with its line end
        self.size = self.count = 0

    def flush(self, held: int = 0) -> None:
        """Write the waiting lines, except the last `held`."""
        while len(self.waiting) > held:
            try:
                self._append(self.waiting[0].encode("ascii"))
            except OSError:
                self._file.truncate(self.size)
                raise
            self.size, self.count = self.size + len(self.waiting.popleft()), self.count + 1

    def _append(self, data: bytes) -> None:
        self._file.seek(self.size)
        while data:  # a full disk takes a part, and says why at the next attempt
            data = data[self._file.write(data) :]

    def close(self) -> None:
        self._file.close()
