"""The one home of every setting's default, range and help text."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field, create_model

from qos.errors import QosError
from qos.settings.alerts import ClipSettings, NotifySettings
from qos.settings.input import InputSettings
from qos.settings.output import ModelSettings, MotionSettings, OutputSettings
from qos.settings.segmenting import BoxSettings, RegionSettings, SceneSettings, WarmupSettings
from qos.settings.view import ViewSettings
from subtractors import METHODS, settings_class
from subtractors.section import MethodSettings, Section, setting

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[METHODS]


class _CommonSettings(Section):
    source: str | int | None = setting(
        None,
        "Camera index or device, RTSP or HTTP URL, video file, or a folder, glob or %06d pattern of "
        "images. Unset: the bundled sample.",
        "restart",
    )
    method: MethodName = setting(METHODS[0], "The subtractor. Each has its own section.", "relearn")
    freeze: bool = setting(False, "Stop learning once the warm-up is over.")
    scale: float = setting(
        1.0, "Process at this fraction of the source's size. Masks stay full size.", "relearn", ge=0.01, le=1
    )
    seed: int = setting(0, "Seed of all random choices.", "relearn", ge=0, le=2**32 - 1)
    threads: int = setting(0, "Threads that segment; 0 for one a core. Masks do not change.", ge=0, le=256)
    warmup: WarmupSettings = Field(default_factory=WarmupSettings)
    scene: SceneSettings = Field(default_factory=SceneSettings)
    regions: RegionSettings = Field(default_factory=RegionSettings)
    boxes: BoxSettings = Field(default_factory=BoxSettings)
    motion: MotionSettings = Field(default_factory=MotionSettings)
    input: InputSettings = Field(default_factory=InputSettings)
    output: OutputSettings = Field(default_factory=OutputSettings)
    clips: ClipSettings = Field(default_factory=ClipSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    view: ViewSettings = Field(default_factory=ViewSettings)

    @property
    def method_settings(self) -> MethodSettings:
        """The section of the chosen method."""
        return getattr(self, self.method)


def _section_of(method: str) -> type[MethodSettings]:
    """Only another package's method can fail here."""
    try:
        if method in _CommonSettings.model_fields:
            raise ValueError("that is the name of a setting")
        return settings_class(method)
    except Exception as error:
        raise QosError(
            f"The method {method} cannot be used ({error}). Mend or uninstall its package."
        ) from error


if TYPE_CHECKING:

    class Settings(_CommonSettings):
        """The common keys, and a section for each registered method."""

else:
    _sections = {name: _section_of(name) for name in METHODS}
    Settings = create_model(
        "Settings",
        __base__=_CommonSettings,
        __module__=__name__,
        __doc__="Every setting, read-only, as in `settings.steady.threshold`. `qos.load_config` makes them.",
        **{name: (section, Field(default_factory=section)) for name, section in _sections.items()},
    )
