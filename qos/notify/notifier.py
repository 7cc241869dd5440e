"""Delivering notifications in order, from a thread, however long the other end is down."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from qos.event_sink import EventSink, Phase
from qos.notify.message import message
from qos.result import Event, Result
from qos.settings.schema import Settings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5.0  # for each step of an attempt
MAX_WAITING = 1000  # beyond that the oldest are dropped
MAX_AGE_SECONDS = 3600.0
_FIRST_DELAY, LONGEST_DELAY = 0.25, 4.0
_LAST_CHANCE_SECONDS = 5.0  # at the end of a run, from the latest delivery
_HURRIED_SECONDS = 1.0  # when the run was stopped, which must not take long


class Notification(NamedTuple):
    phase: Phase
    event: Event
    body: bytes  # JSON
    made: float  # time.monotonic()


class DeliveryError(Exception):
    """Its text is the cause, and holds no secret."""

    def __init__(self, cause: str, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final  # trying again would get the same answer


def cause_of(error: BaseException) -> str:
    """A network error in words. Its own text may quote the URL."""
    if isinstance(error, TimeoutError):
        return "it does not answer"
    if reason := getattr(error, "verify_message", None):
        return f"its certificate is not trusted ({reason.rstrip('.')}). Name it in notify.ca_file"
    return str(getattr(error, "strerror", None) or type(error).__name__)


class Notifier(EventSink, ABC):
    """A subclass supplies `deliver`."""

    def __init__(self, settings: Settings, name: str) -> None:
        self._settings, self._name = settings, name
        self._waiting: deque[Notification] = deque(maxlen=MAX_WAITING)
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="notifier", daemon=True)
        self._made = self._delivered = 0
        self._is_finished = self._is_dropping = False

    @abstractmethod
    def deliver(self, notification: Notification) -> None:
        """Make one attempt, on the notifier's thread. Raises a `DeliveryError` unless it arrived."""

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        notification = Notification(phase, event, message(self._settings, phase, event), time.monotonic())
        with self._changed:
            was_dropping, self._is_dropping = self._is_dropping, len(self._waiting) == MAX_WAITING
            # Not a `report`: it would take turns with the cause, and both would be logged for every event.
            if self._is_dropping and not was_dropping:
                log.warning("Notifications to %s are being dropped: %d are waiting.", self._name, MAX_WAITING)
            self._waiting.append(notification)
            self._made += 1
            self._changed.notify_all()  # which also ends a wait between attempts
            if self._thread.ident is None:
                self._thread.start()

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        super().finish(ended_by, unfinished)
        with self._changed:
            if ended_by == "stopped":
                self._changed.wait_for(lambda: not self._waiting, _HURRIED_SECONDS)
            else:
                while self._waiting and self._changed.wait(_LAST_CHANCE_SECONDS):
                    pass
            if self._waiting:
                log.warning(
                    "The run ends with %d notifications not sent to %s.", len(self._waiting), self._name
                )
            self._is_finished = True
            self._changed.notify_all()

    def summary(self) -> list[str]:
        lost = self._made - self._delivered
        return [
            f"Notifications sent to {self._name}: {self._delivered}" + f"; {lost} not delivered" * bool(lost)
        ]

    def report_failure(self, cause: str) -> None:
        if not self._is_finished:
            self.report(f"Cannot notify {self._name}: {cause}.")

    def report_success(self) -> None:
        if self.problem:
            log.info("Notifications reach %s again.", self._name)
        self.report(None)

    def _work(self) -> None:
        delay = _FIRST_DELAY
        while notification := self._next():
            is_done = self._attempt(notification)
            with self._changed:
                if not is_done:
                    self._changed.wait(delay)
                elif self._waiting and self._waiting[0] is notification:  # else it was pushed out meanwhile
                    self._waiting.popleft()
                    self._changed.notify_all()
            delay = _FIRST_DELAY if is_done else min(2 * delay, LONGEST_DELAY)

    def _next(self) -> Notification | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_finished)
            return None if self._is_finished else self._waiting[0]

    def _attempt(self, notification: Notification) -> bool:
        """Whether that was the last for this notification."""
        if time.monotonic() - notification.made > MAX_AGE_SECONDS:
            return True
        try:
            self.deliver(notification)
        except DeliveryError as error:
            self.report_failure(str(error))
            return error.is_final
        except Exception as error:
            self.report_failure(cause_of(error))
            return False
        self._delivered += 1
        self.report_success()
        return True
