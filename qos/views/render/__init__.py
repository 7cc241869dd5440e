"""The one renderer, for the window, the page, snapshots and annotated video."""

from qos.views.render.panels import Drawing, render_panels
from qos.views.render.pictures import MODES, annotate
from qos.views.render.screen import fitting_size, render
from qos.views.render.view_state import Draft, ViewState

__all__ = ["MODES", "Draft", "Drawing", "ViewState", "annotate", "fitting_size", "render", "render_panels"]
