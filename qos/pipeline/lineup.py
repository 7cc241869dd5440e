"""The run's segmenter, and the rivals that `--compare` puts beside it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from qos.errors import SettingsError
from qos.frontend.front_end import takes_planes
from qos.pipeline.models import starting_segmenter
from qos.result import Result
from qos.segmenter.lookahead import wants_look_ahead
from qos.segmenter.segmenter import Segmenter
from qos.settings.keys import KEYS
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.yuv import Pixels
from subtractors import METHODS

MOST_PANES = 9
_NOT_SEGMENTING = ("source", "output.", "clips.", "notify.", "view.", "model.", "input.")
_SEGMENTING = ("input.range", "model.load")


class Variants(NamedTuple):
    """The values that one key is to take, by the text that stands for each."""

    key: str
    values: Mapping[str, Any]


class Lineup:
    """All get the same frames and the same changes. Only the first one's results go to the outputs."""

    def __init__(self, settings: Settings, variants: Variants | None = None) -> None:
        self.key = variants.key if variants else None
        each = _varied(settings, variants) if variants else {"": settings}
        self.labels, self.segmenters = list(each), list(map(starting_segmenter, each.values()))
        self.first = self.segmenters[0]
        self.latest: list[Result] = []  # one for each

    def __iter__(self) -> Iterator[Segmenter]:
        return iter(self.segmenters)

    def changed(self, values: Mapping[str, Any]) -> list[Settings]:
        """Each one's settings with these values, which leave the compared key alone."""
        values = {key: value for key, value in values.items() if key != self.key}
        return [with_changes(each.settings, values) for each in self]

    @property
    def looking_ahead(self) -> bool:
        return any(map(wants_look_ahead, self))

    def takes_planes(self, size: tuple[int, ...]) -> bool:
        return all(takes_planes(each.settings, *size[:2]) for each in self)

    def skip(self, time: float | None = None) -> bool:
        looking = list(filter(wants_look_ahead, self))
        return len(looking) == 1 and looking[0].skip(time)  # else each decides in `preview`

    def preview(self, frame: Pixels, time: float | None = None) -> Result:
        """One that has seen enough shows the frame with its last report."""
        self.latest = [
            each.preview(frame, time) if each.settings.warmup.lookahead else each.unexamined(frame)
            for each in self
        ]
        return self.latest[0]

    def rewind(self) -> None:
        for each in self:
            if each.settings.warmup.lookahead:
                each.rewind()

    def clear(self) -> None:
        self.latest = []
        for each in self:
            each.clear()

    def process(self, frame: Pixels, time: float, number: int) -> Result:
        self.latest = [each.process(frame, time, number) for each in self]
        return self.latest[0]

    def review(self) -> Result:
        """The latest frame under the present settings. Objects whose boxes have not changed stay."""
        before, self.latest = self.latest, []
        for each, old in zip(self, before, strict=True):
            assert old.pixels is not None
            is_preview = old.state == "warming_up" and not old.examined
            self.latest.append(new := each.unexamined(old.pixels) if is_preview else each.review(old.pixels))
            new.objects = [found for found in old.objects if found.box in new.boxes]
        return self.latest[0]


def _varied(settings: Settings, variants: Variants) -> dict[str, Settings]:
    key, values = variants
    if not 2 <= len(values) <= MOST_PANES:
        raise SettingsError(f"--compare takes 2 to {MOST_PANES} different values, as in method=steady,mog2.")
    varied = {f"{key} = {text}": with_changes(settings, {key: value}) for text, value in values.items()}
    if key not in KEYS or (key.startswith(_NOT_SEGMENTING) and key not in _SEGMENTING):
        raise SettingsError(f"--compare needs one setting that bears on the masks, and {key} is none.")
    if (section := key.partition(".")[0]) in METHODS and section != settings.method:
        raise SettingsError(f"{key} has no effect on the method {settings.method}. Add -m {section}.")
    return varied
