"""What every section of the settings has in common."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

Effect = Literal["live", "relearn", "restart"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def setting(default: Any, description: str, effect: Effect = "live", **limits: Any) -> Any:
    """Declare a key. `effect` is what a change takes while running; `limits` are pydantic's (ge, le…)."""
    return Field(default, description=description, json_schema_extra={"effect": effect}, **limits)


def at_most(lower: str, upper: str) -> Any:
    """Declare, in a section's body, that one key may not exceed another."""

    def check(section: Section) -> Section:
        low, high = getattr(section, lower), getattr(section, upper)
        if low > high:
            raise ValueError(f"{lower} ({low:g}) must not be more than {upper} ({high:g}).")
        return section

    return model_validator(mode="after")(check)


def _odd_or_zero(size: int) -> int:
    if size and size % 2 == 0:
        raise ValueError("must be odd, or 0 for none")
    return size


WindowSize = Annotated[int, AfterValidator(_odd_or_zero)]


def median_setting(default: int, description: str = "Side of the mask's median filter") -> Any:
    # Votes are counted in bytes, and 15 × 15 is the largest odd square that fits.
    return setting(default, f"{description}: odd, or 0 for none. Larger removes more specks.", ge=0, le=15)


class MethodSettings(Section):
    """A method's section. It has at least these keys."""

    samples: int
    median: WindowSize


class OpenCvSettings(MethodSettings):
    """What OpenCV's methods have in common. The defaults are OpenCV's."""

    samples: int = setting(
        20, "Samples of each pixel that it is started from, and that are saved.", "relearn", ge=2, le=200
    )
    median: WindowSize = median_setting(0)
    history: int = setting(500, "Frames that it remembers. Lower adapts faster.", ge=2, le=1_000_000)
    shadows: bool = setting(True, "Leave out what it takes for shadow.")
