"""The queue of commands, and what they do between frames."""

import queue
import threading
import time
from collections.abc import Callable
from typing import Protocol

from qos.commands import Action, Change, Command, Notice, Seek
from qos.pipeline.lineup import Lineup
from qos.pipeline.run import Run
from qos.pipeline.tuning import Tuner

IDLE_SECONDS = 0.1


class Owner(Protocol):
    def idle(self) -> None:
        """Called several times a second during a wait."""

    def redraw(self) -> None:
        """The settings have changed while no frames pass."""

    def move(self, command: Seek | Action) -> None:
        """Seek, step back or restart."""

    def pass_on(self, action: Action) -> None:
        """Take an action that is for the sinks."""


class Controls:
    def __init__(self, run: Run, lineup: Lineup, owner: Owner) -> None:
        self._lineup, self._board, self._owner = lineup, run.board, owner
        self.tuner = Tuner(lineup, run.settings, run.board)
        self.stop = threading.Event()
        self.paused = False
        self.steps = 0  # frames that may pass during the pause
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()

    def send(self, command: Command) -> None:
        if command is Action.QUIT:
            self.stop.set()
        self._commands.put(command)

    def obey_until(self, deadline: Callable[[], float] = float) -> None:
        """Carry out the commands that are waiting, and those that come before a time.monotonic()."""
        self.tuner.switch_if_compiled()
        while not self.stop.is_set() and (time.monotonic() < deadline() or not self._commands.empty()):
            wait = min(max(deadline() - time.monotonic(), 0), IDLE_SECONDS)
            if not self._obey_next(wait) and wait == IDLE_SECONDS:
                self.tuner.switch_if_compiled()
                self._owner.idle()

    def wait_while_paused(self, is_moving: Callable[[], bool]) -> None:
        """Return when one more frame may pass."""
        while self.paused and not (self.steps or is_moving() or self.stop.is_set()):
            self._obey_next(IDLE_SECONDS)
            self.obey_until()  # all that a dragged slider has sent, before drawing any
            self._owner.redraw()
            self._owner.idle()

    def _obey_next(self, timeout: float) -> bool:
        try:
            command = self._commands.get(timeout=timeout)
        except queue.Empty:
            return False
        match command:
            case Change():
                self.tuner.change(command)
            case Notice():
                self._board.post(command)
            case Seek() | Action.BACK | Action.RESTART:
                self._owner.move(command)
            case Action.PAUSE:
                self.paused, self.steps = not self.paused, 0
            case Action.STEP:
                self.paused, self.steps = True, self.steps + 1
            case Action.RELEARN:
                for segmenter in self._lineup:
                    segmenter.relearn()
                self._board.post(Notice("Learning the scene again"))
            case _:
                self._owner.pass_on(command)
        return True
