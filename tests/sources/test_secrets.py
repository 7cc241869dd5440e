from urllib.parse import unquote, urlsplit

import pytest

from qos.errors import QosError, SettingsError
from qos.sources.secrets import redact, redact_source, with_password
from tests.sources.reading import source_of

PASSWORDS = [
    "plain",
    "p@#%ss",
    "a/b?c",
    "two words",
    "a:b@c@d",
    "100%",
    "1234",
    "12=a",
    "12;a",
    "1&a=b",
    "é+&",
]


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_is_hidden_and_reaches_the_camera_as_typed(password, monkeypatch):
    url = f"rtsp://admin:{password}@camera:554/one"
    assert redact_source(url) == "rtsp://admin:***@camera:554/one"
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


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("camera/live?user=me&anything=S&n=2", "camera/live?user=***&anything=***&n=***"),
        ("camera?pw=S:S@S", "camera?pw=***"),
        ("camera:80/user=me&password=S@S&channel=1", "camera:80/user=***&password=***&channel=***"),
        ("camera:554/user=me_password=S/S_channel=1.sdp", "camera:554/user=***"),
        ("camera/live;session=S;S", "camera/live;session=***"),
        ("camera:80/live?S@S", "camera:80/live?***"),
        ("camera/live?SSS==", "camera/live?***"),
        ("camera/live?pw=S&S#S S", "camera/live?pw=***&***"),
        ("camera/live#S", "camera/live#***"),
        ("me:S@camera/live?pw=S@S&n=1", "me:***@***&n=***"),
        ("me:S?S=S@camera/live?n=1", "me:***@camera/live?n=***"),
        ("me:S@S S@camera/live", "me:***@camera/live"),
        ("me:554?S@camera/live", "me:***@camera/live"),
        ("me:554/S@camera/live", "me:***@camera/live"),
        ("proxy:80/?src=rtsp://me:S@camera/live", "proxy:80/?src=***"),
        ("proxy:80/rtsp://me:S@camera/live", "proxy:80/rtsp://me:***@camera/live"),
    ],
)
def test_every_query_value_and_path_parameter_is_hidden(typed, shown):
    assert redact_source(f"http://{typed}") == f"http://{shown}"
    sentence = f"cannot open http://{shown}: it is down. Set input.wait=true"
    assert redact(sentence) == sentence


def test_urls_within_a_sentence_are_hidden_and_paths_are_not():
    assert (
        redact("lost http://a/?key=S and http://b/k=S at n=1")
        == "lost http://a/?key=*** and http://b/k=*** at n=1"
    )
    assert redact_source("clips/day=1 a;b.mp4") == "clips/day=1 a;b.mp4"


def test_the_password_can_go_into_the_query(monkeypatch):
    monkeypatch.setenv("SECRET", "a&b")
    assert with_password("http://camera/?pwd={password}", "SECRET") == "http://camera/?pwd=a%26b"


def test_a_password_variable_that_cannot_be_used_is_an_error(monkeypatch):
    monkeypatch.delenv("SECRET", raising=False)
    with pytest.raises(SettingsError, match="not set"):
        with_password("rtsp://me@camera/", "SECRET")
    monkeypatch.setenv("SECRET", "x")
    with pytest.raises(SettingsError, match="needs a user"):
        with_password("rtsp://camera/", "SECRET")


@pytest.mark.parametrize(
    "typed",
    [
        "rtsp:/me:hunter2@camera/one",
        "camera/video?pw=hunter2",
        "rtsp:/camera/key=hunter2",
        "rtsp//me:hunter2@camera/one?channel=1",
    ],
)
def test_a_mistyped_url_does_not_echo_its_password(typed):
    with pytest.raises(QosError) as error:
        source_of(typed)
    assert "hunter2" not in str(error.value)
