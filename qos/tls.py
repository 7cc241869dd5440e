"""Whom to trust on an encrypted connection."""

import ssl

from qos.errors import SettingsError


def tls_context(ca_file: str | None, key: str) -> ssl.SSLContext:
    """It trusts the certificates in the file that the setting `key` names, or else the system's."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise SettingsError(f"cannot use {key} {ca_file}: {cause}") from None
