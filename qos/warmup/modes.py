"""The warm-ups, by `warmup.mode`."""

from qos.warmup.base import Warmup
from qos.warmup.paper import PaperWarmup
from qos.warmup.published import PublishedStart
from qos.warmup.robust import RobustWarmup

MODES: dict[str, type[Warmup]] = {"none": PublishedStart, "paper": PaperWarmup, "robust": RobustWarmup}
