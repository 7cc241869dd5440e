"""A progress bar on the terminal."""

from collections.abc import Callable

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from qos.result import Result
from qos.sink import Status, View
from qos.views import wording


class ProgressView(View):
    """Rich's own thread draws the newest result a few times a second."""

    def __init__(self) -> None:
        self._result: Result | None = None
        self._status: Status | None = None

    def show(self, result: Result | None, status: Status) -> None:
        self._result, self._status = result or self._result, status

    def run(self, work: Callable[[], None]) -> None:
        with Live(
            console=Console(stderr=True), get_renderable=self._line, transient=True, redirect_stdout=False
        ):
            work()

    def _line(self) -> RenderableType:
        result, status = self._result, self._status
        bar, detail = ProgressBar(total=None, width=24), ""
        if result and status and wording.is_learning(result):
            bar.update(wording.learning(result).progress, 1)
            detail = wording.warmup_figures(result)
        elif result and status:
            bar.update(result.number, status.declared_frames)
            detail = wording.figures(result, status)
        if result and status and (caveat := wording.caveat(result, status)):
            detail = f"{caveat} · {detail}"
        line = Table.grid(padding=(0, 1))
        line.add_row(Text(wording.phase(result, status), "bold"), bar, Text(detail, no_wrap=True))
        return line
