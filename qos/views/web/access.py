"""Who may use the page. It shows a camera, so the answer is this machine, or whoever holds the token."""

import os
import secrets
import socket
from hashlib import sha256
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import unquote, urlsplit

from flask import abort, make_response, redirect, render_template, request
from werkzeug import Response

from qos.settings.view import ViewSettings

TOKEN_VARIABLE = "QOS_BGS_TOKEN"
_FOR_ANYONE = ("/static/style.css", "/static/icon.svg")  # of the form that asks for the token


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _digest(token: str) -> str:
    """Any text as ASCII of one length, fit for a cookie and for comparing."""
    return sha256(os.fsencode(token)).hexdigest()


class Access:
    def __init__(self, settings: ViewSettings, bound_address: str, port: int) -> None:
        self._is_local = ip_address(bound_address).is_loopback
        names = ["localhost", settings.host, settings.public_name]
        if not self._is_local:
            names += [socket.gethostname(), f"{socket.gethostname()}.local"]
        self._names = {name.lower() for name in names if name}
        self._cookie = f"qos_bgs_{port}"  # browsers share cookies among the ports of a host
        chosen = settings.token or os.environ.get(TOKEN_VARIABLE)
        needs_token = not self._is_local or settings.public_name
        self.generated_token = secrets.token_urlsafe(18) if needs_token and not chosen else None
        self.token = chosen or self.generated_token

    def check(self) -> Response | None:
        """Run before every request."""
        if not self._is_own_host():
            abort(403, "This host name is not known here. To use it, set view.public_name.")
        if not self._is_own_origin():
            abort(403, "Requests from other sites are refused.")
        if not self.token or request.path in _FOR_ANYONE:
            return None
        expected = _digest(self.token)
        # A form sends a space as "+", while a person types the "+" of a token as it is.
        typed = unquote(request.query_string.partition(b"token=")[2])
        offered = (request.args.get("token", ""), typed) if request.path == "/" else ()
        if any(secrets.compare_digest(_digest(token), expected) for token in offered):
            response = redirect("./")  # takes the token out of the address bar
            response.set_cookie(self._cookie, expected, httponly=True, samesite="Lax")
            return response
        if not secrets.compare_digest(request.cookies.get(self._cookie, "").encode(), expected.encode()):
            if request.path == "/":
                return make_response(render_template("token.html", is_wrong=bool(typed)), 401)
            abort(401, "This page needs its token. Load it again.")
        return None

    def _is_own_host(self) -> bool:
        """A foreign name that resolves to this machine would let its site read the page."""
        try:
            name = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
        except ValueError:
            return False
        if address := _address(name):
            # Behind a container's or router's port mapping, the address typed is none of this machine's.
            return address.is_loopback or not self._is_local or name in self._names
        return name in self._names

    def _is_own_origin(self) -> bool:
        host, origin = request.headers["Host"], request.headers.get("Origin")
        if origin is not None:
            return origin in (f"http://{host}", f"https://{host}")
        # An <img> on another site sends no Origin. A link to the page is fine.
        return request.path == "/" or request.headers.get("Sec-Fetch-Site") not in ("cross-site", "same-site")
