"""Passwords in URLs: getting them to the camera, and keeping them from everywhere else."""

import os
import re
from urllib.parse import quote

from qos.errors import SettingsError

_HIDDEN = "***"
_PORT = r"\d+(?:[/?\s]|$)"
# People paste passwords unescaped, so one runs to the last @ and may hold anything, even spaces.
_PASSWORD_IN_TEXT = re.compile(rf"(://[^\s/:\[]*:)(?:(?:(?!://)\S)*|(?!{_PORT})(?:(?!://).)*?)@")
_PASSWORD_IN_QUERY = re.compile(r"((?:pass(?:word|wd|phrase)?|pwd|loginpas)=)[^&\s]+", re.I)
_TOKEN_IN_QUERY = re.compile(r"((?:token|secret|signature|[?&](?:key|auth|sig))=)[^&\s]+", re.I)
_LOGIN = re.compile(rf"(\w+://)([^/:\[]*)(?::(?!{_PORT})(.*))?@([^@]*)", re.S)
_ESCAPED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9a-fA-F]{2})*", re.A)
_PLACEHOLDER = "{password}"


def redact(text: str) -> str:
    """The text with the password of every URL in it hidden.

    A text that is itself a URL also loses its access tokens. A sentence keeps them, since the log has to give
    the browser page's address.
    """
    if "://" not in text:
        return text
    if (login := _LOGIN.fullmatch(text)) and login[3] and "://" not in login[3]:
        text = f"{login[1]}{login[2]}:{_HIDDEN}@{login[4]}"
    if re.fullmatch(r"\s*\w+://\S*\s*", text):
        text = _TOKEN_IN_QUERY.sub(rf"\1{_HIDDEN}", text)
    return _PASSWORD_IN_QUERY.sub(rf"\1{_HIDDEN}", _PASSWORD_IN_TEXT.sub(rf"\1{_HIDDEN}@", text))


def with_password(url: str, variable: str | None) -> str:
    """The URL as FFmpeg needs it: its login escaped, and the password from `variable` if one is named."""
    secret = None if variable is None else _escaped_variable(variable)
    if secret is not None and _PLACEHOLDER in url:
        return url.replace(_PLACEHOLDER, secret)
    login = _LOGIN.fullmatch(url)
    if login is None:
        if secret is not None:
            raise SettingsError(
                "input.password_env needs a user in the URL, as in rtsp://admin@camera/stream"
            )
        return url
    scheme, user, password, rest = login.groups()
    if secret is None and password is None:
        return url
    return f"{scheme}{_escape(user)}:{secret or _escape(password or '')}@{rest}"


def _escaped_variable(name: str) -> str:
    if not os.environ.get(name):
        # The name stays out of the message, because it may be the password itself, put there by mistake.
        raise SettingsError("the environment variable that input.password_env names is not set, or is empty")
    return quote(os.fsencode(os.environ[name]), safe="")


def _escape(part: str) -> str:
    return part if _ESCAPED.fullmatch(part) else quote(os.fsencode(part), safe="")
