"""The constants of `steady`, one set for all scenes. Sizes are pixels of the modelled grid."""

from typing import NamedTuple


class Cues(NamedTuple):
    """A cue's difference is measured in floors, plus so many times the pixel's own noise in that cue."""

    luma_floor: float = 10.8
    chroma_floor: float = 9.5
    texture_floor: float = 13.5
    luma_noise: float = 2.0
    chroma_noise: float = 4.0
    texture_noise: float = 3.4
    floor_slope: float = 0.004  # floors grow by this share for each level of brightness over mid-gray
    # Light may be from `darkest` to `brightest` times a sample's. That much of a change counts in part…
    darkest: float = 0.4
    darkest_restless: float = 0.9
    brightest: float = 1.1
    shade_weight: float = 0.3
    shade_limit: float = 7.0  # …and never for more than these levels
    penumbra: float = 0.2  # texture that a shadow's own edge may add, for each level of shade
    sway: int = 10  # how far away a restless pixel looks for its value
    sensitivity: float = 1.0
    strong: float = 1.26  # evidence that confirms a blob
    strong_restless: float = 2.2


class Tuning(NamedTuple):
    cues: Cues = Cues()
    own_share: float = 0.4  # of a pixel's evidence in its verdict; the rest is its neighbourhood's
    strong_pixels: int = 10  # that a blob needs
    bridge: int = 11  # shadow-like pixels in gaps narrower than this belong to the object
    hole_share: float = 0.005  # of the frame: smaller holes are filled
    rim: int = 3  # the erosion that tells a mask's core from its rim
    guard: int = 5  # the square around a detection in which nothing is learned, unless it is restless
    restless_noise: float = 4.0  # in luma and texture together, beyond twice the sensor's
    period: int = 4  # frames between updates
    slow_turn: int = 16  # every so many updates go to the long-lived half of the slots
    noise_rate: float = 0.032
    novelty: float = 0.3  # the evidence below which a value adds nothing to the samples
    ghost_frames: int = 8  # that a blob lies still before its outline is tested
    ghost_seconds: float = 2.0  # after which it is tested even if it does not, as a ghost on water
    ghost_ratio: float = 2.0  # how much stronger its outline must be in the model than in the frame
