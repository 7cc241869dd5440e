"""A ready model, and keeping it right when the whole view changes."""

from collections.abc import Callable

import numpy as np

from qos.result import WarmupReport
from qos.scene.compensation import Compensator
from qos.scene.watch import SceneWatch, Verdict
from qos.segmenter.intake import Intake
from qos.settings.schema import Settings
from qos.warmup.album import Album
from qos.warmup.robust import seed_from_album
from subtractors import model_class
from subtractors.base import Shape
from subtractors.lanes.team import Team
from subtractors.state import Stateful

# After a change the model is seeded again from a few frames, and once more from many.
_PROVISIONAL_FRAMES, _REFINED_FRAMES = 20, 120
_ONE_CHANGE = 50  # frames; changes nearer to each other than this are one event


class Detector(Stateful):
    STATE = ("convergent_frames", "since_change")

    def __init__(self, settings: Settings, shape: Shape, team: Team) -> None:
        self.settings = settings
        self.model = model_class(settings.method)(settings.method_settings, shape, settings.seed, team)
        self.intake, self.watch = Intake(settings), SceneWatch(shape.channels)
        self.compensator = Compensator(shape if shape.channels == 3 else shape[:2], team)
        self.album: Album | None = None  # while recovering from a change
        as_published = settings.warmup.mode == "none" and self.model.PUBLISHED
        self._follows_scene = {"auto": not as_published, "always": True, "never": False}[
            settings.scene.follow
        ]
        self.model.is_guarded = self._follows_scene
        self.since_change = _ONE_CHANGE
        self.unsettled = self.scene_changed = False  # at the latest frame
        # What the warm-up leaves behind.
        self.report = WarmupReport(settings.warmup.mode)
        self.convergent_frames = np.zeros(shape[:2], np.int32)
        self.levels: np.ndarray | None = None

    @staticmethod
    def shape_for(settings: Settings, frame_shape: tuple[int, ...]) -> Shape:
        return Shape(*Intake(settings).size(*frame_shape[:2]), 3 if len(frame_shape) == 3 else 1)

    def parts(self) -> dict[str, Stateful]:
        """Everything that holds learned state, by its name in a saved model."""
        parts: dict[str, Stateful] = {
            "detector": self,
            **self.model.parts(),
            "intake": self.intake,
            "watch": self.watch,
            "probes": self.watch.probes,
            "compensator": self.compensator,
        }
        return parts if self.album is None else parts | {"album": self.album}

    def retune(self, settings: Settings) -> None:
        """Take settings that differ only in keys that need no relearning."""
        self.settings, self.model.settings = settings, settings.method_settings

    def detect(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        """The mask, at processing size."""
        picture = self.intake(frame)
        if not self._follows_scene:
            return self.model.apply(picture, learn, seconds)
        verdict = self.watch.look(picture, learn)
        self._note(verdict)
        if verdict is Verdict.CHANGED and learn:
            self.intake.forget_range()
            self.watch.restart()
            self.album, self.unsettled = Album(self.model.shape), True
            return np.zeros(picture.shape[:2], np.uint8)
        picture = self.compensated(picture, self.model.background)
        if self.album is not None and learn and verdict is not Verdict.UNSETTLED:
            self._recover(self.album, picture)
        is_blind = learn and self.album is not None and self.album.seen < _PROVISIONAL_FRAMES
        self.unsettled = is_blind or verdict is not Verdict.CALM
        if is_blind or (verdict is Verdict.UNSETTLED and learn):
            return np.zeros(picture.shape[:2], np.uint8)
        return self.model.apply(picture, learn, seconds)

    def compensated(self, picture: np.ndarray, scene: Callable[[], np.ndarray]) -> np.ndarray:
        return self.compensator(picture, self.watch.probes.gain, self.watch.log_gain, scene)

    def _note(self, verdict: Verdict) -> None:
        is_change = verdict is Verdict.CHANGED or verdict is Verdict.RELIT
        self.scene_changed = is_change and self.since_change >= _ONE_CHANGE
        self.since_change = 0 if is_change else min(self.since_change + 1, _ONE_CHANGE)

    def _recover(self, album: Album, picture: np.ndarray) -> None:
        album.add(picture)
        if album.seen in (_PROVISIONAL_FRAMES, _REFINED_FRAMES):
            seed_from_album(self.model, album, picture)
            self.compensator.forget_scene()
        if album.seen == _REFINED_FRAMES:
            self.album = None
