"""Passwords in URLs: getting them to the camera, and keeping them from everywhere else."""

import os
import re
from urllib.parse import quote

from qos.errors import SettingsError

_HIDDEN = "***"
_PORT = r"\d+(?:[/?\s]|$)"
_USER = r"[^\s/?:\[]*"
_PORT_AND_PARAMETER = r"\d+[/?][^@\s]*[?;=]"
# People paste passwords unescaped, so one runs to the last @ and may hold anything, even spaces.
_PASSWORD_IN_TEXT = re.compile(
    rf"(://{_USER}:)(?!{_PORT_AND_PARAMETER})((?:(?!://)\S)*|(?!{_PORT})(?:(?!://).)*?)@((?:(?!://)[^\s&])*)"
)
_URL_IN_TEXT = re.compile(r"(://[^\s/?#;&]*)(\S*)")
_LOGIN = re.compile(rf"(\w+://)([^/?:\[]*)(?::(?!{_PORT})(.*))?@([^@]*)", re.S)
_ESCAPED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9a-fA-F]{2})*", re.A)
_PLACEHOLDER = "{password}"


def redact(text: str) -> str:
    """The text with the password, query values and path parameters of every URL in it hidden."""
    text = _PASSWORD_IN_TEXT.sub(_without_password, text)
    return _URL_IN_TEXT.sub(lambda url: url[1] + hide_parameters(url[2]), text)


def redact_source(source: str) -> str:
    """The same for a source as it was typed, where a space does not end the URL."""
    is_url = re.match(r"\s*\w+://", source)
    return redact(re.sub(r"\s", "%20", source.strip())) if is_url else source


def without_login(url: str) -> str:
    login = _LOGIN.fullmatch(url)
    return login[1] + login[4] if login else url


def redact_address(url: str) -> str:
    """Only the scheme, host and port. A webhook's secret is often its path, or a user name alone."""
    found = re.match(r"(\w+://)(?:[^/?#]*@)?([^/?#;&]*)(.*)", redact_source(url), re.S)
    assert found
    return found[1] + (found[2] or _HIDDEN) + (f"/{_HIDDEN}" if found[3].strip("/") else "")


def hide_parameters(path: str) -> str:
    """Hide what follows each `=`, and any parameter without a name. Only `&` is sure to end a value."""
    found = re.fullmatch(r"([^?#;&=]*)(.*)", path, re.S)
    assert found
    return found[1] + re.sub(r"(^=|[?#;&](?:[\w.\[\]-]*=(?![=&]|$))?)([^&]+)", _without_value, found[2])


def _without_value(parameter: re.Match[str]) -> str:
    is_hidden = re.fullmatch(r"\*\*\*[.,:;)]?", parameter[2])  # keeps the punctuation of a sentence
    return parameter[0] if is_hidden else parameter[1] + _HIDDEN


def _without_password(login: re.Match[str]) -> str:
    # In user:password@host/?key=a@b, what passes for the host is the end of a value.
    ends_a_value = re.search(r"@.*[/?;].*=", login[2])
    return f"{login[1]}{_HIDDEN}@{_HIDDEN if ends_a_value else login[3]}"


def with_password(url: str, variable: str | None, key: str = "input.password_env") -> str:
    """The URL with its login escaped, and the password from `variable` if the setting `key` names one."""
    secret = None if variable is None else _escaped_variable(variable, key)
    if secret is not None and _PLACEHOLDER in url:
        return url.replace(_PLACEHOLDER, secret)
    login = _LOGIN.fullmatch(url)
    if login is None:
        if secret is not None:
            scheme = url.partition(":")[0]
            raise SettingsError(
                f"{key} needs a user in the URL, as in {scheme}://admin@host/path, or {_PLACEHOLDER}"
            )
        return url
    scheme, user, password, rest = login.groups()
    if secret is None and password is None:
        return url
    return f"{scheme}{_escape(user)}:{secret or _escape(password or '')}@{rest}"


def _escaped_variable(name: str, key: str) -> str:
    if not os.environ.get(name):
        # The name stays out of the message, because it may be the password itself, put there by mistake.
        raise SettingsError(f"the environment variable that {key} names is not set, or is empty")
    return quote(os.fsencode(os.environ[name]), safe="")


def _escape(part: str) -> str:
    return part if _ESCAPED.fullmatch(part) else quote(os.fsencode(part), safe="")
