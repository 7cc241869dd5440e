"""The one renderer, for the window, the page, snapshots and annotated video."""

from qos.views.render.pictures import MODES, annotate
from qos.views.render.screen import Drawing, Scene, fitting_size, render

__all__ = ["MODES", "Drawing", "Scene", "annotate", "fitting_size", "render"]
