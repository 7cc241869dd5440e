"""Messages that go to the log and stay in the views for a while."""

import logging
import time

from qos.commands import Notice, Origin
from qos.sources.secrets import redact

log = logging.getLogger(__name__)
_NOTICE_SECONDS = 5.0


class NoticeBoard:
    def __init__(self) -> None:
        self.errors: dict[Origin, str] = {}
        self.recording: str | None = None  # where masks go just now
        self._text, self._until = "", 0.0

    def post(self, notice: Notice, seconds: float = _NOTICE_SECONDS) -> None:
        text = redact(notice.text)
        log.log(logging.ERROR if notice.is_error else logging.INFO, "%s", text)
        if notice.is_error:
            self.errors[notice.origin] = text
        else:
            self._text, self._until = text, time.monotonic() + seconds

    def withdraw(self) -> None:
        self._until = 0.0

    @property
    def notice(self) -> str | None:
        return self._text if time.monotonic() < self._until else None
