"""What an evaluation found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from qos.evaluation.measures import Counts, Measures, mean
from qos.settings.schema import Settings


@dataclass
class SceneScore:
    scene: str
    category: str
    counts: Counts = field(default_factory=Counts)
    warming_up: int = 0  # frames to be scored that came before the model was ready
    convergent_frame: int | None = None
    fps: float | None = None  # masks a second inside the segmenter, its look-ahead included

    @property
    def measures(self) -> Measures:
        return self.counts.measures()

    def as_dict(self) -> dict[str, Any]:
        facts = asdict(self)
        counts = facts.pop("counts")
        return {**facts, **self.measures, **counts}


@dataclass
class Evaluation:
    """One configuration's scores, or those of recorded masks."""

    name: str
    settings: Settings | None
    scenes: list[SceneScore] = field(default_factory=list)

    @property
    def categories(self) -> dict[str, Measures]:
        names = dict.fromkeys(score.category for score in self.scenes)
        return {name: mean(s.measures for s in self.scenes if s.category == name) for name in names}

    @property
    def overall(self) -> Measures:
        """The mean of the categories' means, as CDnet ranks methods."""
        return mean(self.categories.values())

    @property
    def scene_mean(self) -> Measures:
        return mean(score.measures for score in self.scenes)

    def as_dict(self) -> dict[str, Any]:
        # These play no part, and some may hold a password or a token.
        settings = self.settings and self.settings.model_dump(
            mode="json", exclude={"source", "view", "output", "clips", "notify"}
        )
        return {
            "name": self.name,
            "scenes": [score.as_dict() for score in self.scenes],
            "categories": self.categories,
            "overall": self.overall,
            "scene_mean": self.scene_mean,
            "settings": settings,
        }


def ranked(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """By overall F, the best first. Equal ones keep their order."""
    return sorted(evaluations, key=lambda each: -(each.overall["f_measure"] or 0))
