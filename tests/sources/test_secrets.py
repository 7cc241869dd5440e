from urllib.parse import unquote, urlsplit

import pytest

from qos.errors import QosError, SettingsError
from qos.sources.secrets import redact, with_password
from tests.sources.reading import source_of

PASSWORDS = ["plain", "p@#%ss", "a/b?c", "two words", "a:b@c@d", "100%", "1234", "é+&"]


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_is_hidden_and_reaches_the_camera_as_typed(password, monkeypatch):
    url = f"rtsp://admin:{password}@camera:554/one"
    assert redact(url) == "rtsp://admin:***@camera:554/one"
    assert redact(f"lost {url} at noon") == "lost rtsp://admin:***@camera:554/one at noon"
    monkeypatch.setenv("SECRET", password)
    for usable in (with_password(url, None), with_password("rtsp://admin@camera:554/one", "SECRET")):
        parts = urlsplit(usable)
        assert (parts.username, unquote(parts.password), parts.hostname) == ("admin", password, "camera")


def test_an_escaped_password_is_not_escaped_again():
    assert with_password("rtsp://u:p%40ss@camera/", None) == "rtsp://u:p%40ss@camera/"


@pytest.mark.parametrize(
    "text", ["rtsp://camera:554/one", "http://[::1]:80/a", "rtsp://me@camera/", "a:b@c.mp4"]
)
def test_text_without_a_password_is_unchanged(text):
    assert redact(text) == text
    assert with_password(text, None) == text


def test_passwords_in_queries(monkeypatch):
    assert redact("http://camera/live?user=me&pwd=x1&n=2") == "http://camera/live?user=me&pwd=***&n=2"
    monkeypatch.setenv("SECRET", "a&b")
    assert with_password("http://camera/?pwd={password}", "SECRET") == "http://camera/?pwd=a%26b"


def test_a_token_is_hidden_in_a_source_but_not_in_an_announcement():
    url = "http://127.0.0.1:8000/?token=abc"
    assert redact(url) == "http://127.0.0.1:8000/?token=***"
    assert redact(f"Watch at {url}") == f"Watch at {url}"


def test_a_password_variable_that_cannot_be_used_is_an_error(monkeypatch):
    monkeypatch.delenv("SECRET", raising=False)
    with pytest.raises(SettingsError, match="not set"):
        with_password("rtsp://me@camera/", "SECRET")
    monkeypatch.setenv("SECRET", "x")
    with pytest.raises(SettingsError, match="needs a user"):
        with_password("rtsp://camera/", "SECRET")


@pytest.mark.parametrize("typed", ["rtsp:/me:hunter2@camera/one", "rtsp//me:hunter2@camera/one?channel=1"])
def test_a_mistyped_url_does_not_echo_its_password(typed):
    with pytest.raises(QosError) as error:
        source_of(typed)
    assert "hunter2" not in str(error.value)
