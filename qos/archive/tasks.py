"""What a worker is asked and what it answers: plain data, for other processes and for the journal."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

from qos.settings.schema import Settings

Output = Literal["clips", "objects", "masks"]
OUTPUTS: tuple[Output, ...] = get_args(Output)


class Piece(NamedTuple):
    number: int  # from 1
    start: float  # seconds: the time of a key frame
    end: float | None  # None for the last
    overlap: float  # seconds that it runs on into the next, so that a visit on the seam is whole in one


class Task(NamedTuple):
    path: Path  # absolute
    settings: Settings
    piece: Piece | None = None  # None asks for the plan
    outputs: frozenset[Output] = frozenset()
    scratch: Path = Path()  # an empty folder for those, on the worker's machine


class Trouble(NamedTuple):
    cause: str
    may_pass: bool  # it need not lie in the file, so the next scan tries again


class Plan(NamedTuple):
    seconds: float = 0.0  # as declared
    recorded: str | None = None  # the clock at its start, in ISO 8601, as the file states it
    cuts: tuple[float, ...] = ()
    overlap: float = 0.0
    trouble: Trouble | None = None

    @property
    def pieces(self) -> list[Piece]:
        spans = zip((0.0, *self.cuts), (*self.cuts, None), strict=True)
        return (
            []
            if self.trouble
            else [Piece(number, *span, self.overlap) for number, span in enumerate(spans, 1)]
        )


class Motion(NamedTuple):
    start: float
    end: float
    peak_area: int  # pixels of the source
    strength: float  # the percentage of the view that moves, times seconds
    thumbnail: str  # these are names of files
    clips: tuple[str, ...] = ()


class Findings(NamedTuple):
    """Of a piece."""

    reached: float = 0.0  # the end of its last frame
    examined_seconds: float = 0.0
    motions: tuple[Motion, ...] = ()
    outputs: frozenset[Output] = frozenset()
    files: tuple[str, ...] = ()  # the names of thumbnails and outputs
    trouble: Trouble | None = None


class Answer(NamedTuple):
    outcome: Plan | Findings
    contents: tuple[
        bytes, ...
    ] = ()  # of the findings' files, since a worker may share no folder with the scan


def failed(task: Task, trouble: Trouble) -> Answer:
    return Answer(Findings(outputs=task.outputs, trouble=trouble) if task.piece else Plan(trouble=trouble))
