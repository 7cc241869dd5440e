"""Notifications as HTTP POST requests."""

import os
import string
from base64 import b64encode
from http import HTTPStatus
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote_to_bytes
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from qos.notify.message import address
from qos.notify.notifier import TIMEOUT_SECONDS, DeliveryError, Notification, Notifier
from qos.result import Result
from qos.settings.schema import Settings
from qos.sources.secrets import redact_address
from qos.tls import tls_context

_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)  # beside the server's own errors


class _NoRedirects(HTTPRedirectHandler):
    """One would turn the POST into a GET without its body, and could take the login to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Webhook(Notifier):
    def __init__(self, settings: Settings) -> None:
        parts = address(settings, "webhook")
        super().__init__(settings, f"the webhook at {redact_address(settings.notify.webhook or '')}")
        login, _, host = parts.netloc.rpartition("@")
        path, query = (quote(os.fsencode(part), string.punctuation) for part in (parts.path, parts.query))
        self._url = parts._replace(netloc=host, path=path, query=query, fragment="").geturl()
        self._headers = {"Content-Type": "application/json", "User-Agent": "qos-bgs"}
        if login:
            pair = unquote_to_bytes(login if ":" in login else f"{login}:")
            self._headers["Authorization"] = f"Basic {b64encode(pair).decode()}"
        context = tls_context(settings.notify.ca_file, "notify.ca_file")
        self._opener = build_opener(_NoRedirects, HTTPSHandler(context=context))

    def keeps(self, result: Result) -> bool:
        return False  # it sends no picture

    def deliver(self, notification: Notification) -> None:
        request = Request(self._url, notification.body, self._headers)
        try:
            self._opener.open(request, timeout=TIMEOUT_SECONDS).close()
        except HTTPError as error:
            error.close()
            is_final = error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in _PASSING
            raise DeliveryError(f"it answers with status {error.code}", is_final) from None
        except URLError as error:
            raise (error.reason if isinstance(error.reason, OSError) else error) from None
