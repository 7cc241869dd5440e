"""The queue of commands, and what they do between frames."""

import queue
import threading
import time
from collections.abc import Callable

from qos.commands import Action, Change, Command, Notice
from qos.pipeline.run import Run
from qos.pipeline.tuning import Tuner

IDLE_SECONDS = 0.1


class Controls:
    """`on_idle` is called several times a second during a wait; `pass_on` gets the sinks' actions."""

    def __init__(self, run: Run, on_idle: Callable[[], None], pass_on: Callable[[Action], None]) -> None:
        self._segmenter, self._board = run.segmenter, run.board
        self._on_idle, self._pass_on = on_idle, pass_on
        self.tuner = Tuner(run.segmenter, run.settings, run.board)
        self.stop = threading.Event()
        self.paused = False
        self._steps = 0  # frames that may pass during the pause
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()

    def send(self, command: Command) -> None:
        if command is Action.QUIT:
            self.stop.set()
        self._commands.put(command)

    def obey_until(self, deadline: float = 0.0) -> None:
        """Carry out the commands that are waiting, and those that come before a time.monotonic()."""
        self.tuner.switch_if_compiled()
        while not self.stop.is_set() and (time.monotonic() < deadline or not self._commands.empty()):
            wait = min(max(deadline - time.monotonic(), 0), IDLE_SECONDS)
            if not self._obey_next(wait) and wait == IDLE_SECONDS:
                self._idle()

    def wait_while_paused(self) -> None:
        """Return when one more frame may pass."""
        while self.paused and not self._steps and not self.stop.is_set():
            self._obey_next(IDLE_SECONDS)
            self._idle()

    def count_frame(self) -> None:
        self._steps = max(self._steps - 1, 0)

    def _idle(self) -> None:
        self.tuner.switch_if_compiled()
        self._on_idle()

    def _obey_next(self, timeout: float) -> bool:
        try:
            command = self._commands.get(timeout=timeout)
        except queue.Empty:
            return False
        match command:
            case Change(values):
                self.tuner.change(values)
            case Notice():
                self._board.post(command)
            case Action.PAUSE:
                self.paused, self._steps = not self.paused, 0
            case Action.STEP:
                self.paused, self._steps = True, self._steps + 1
            case Action.RELEARN:
                self._segmenter.relearn()
                self._board.post(Notice("Learning the scene again"))
            case Action.FREEZE:
                self.tuner.change({"freeze": not self._segmenter.settings.freeze})
            case Action.NEXT_METHOD:
                self.tuner.next_method()
            case _:
                self._pass_on(command)
        return True
