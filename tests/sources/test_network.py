"""Certificates, logins and snapshots, against servers on loopback."""

import shutil
import subprocess
import time

import pytest

from qos.errors import QosError, SettingsError
from qos.sources import live
from tests.clips import index_of
from tests.programs import require
from tests.rtsp import RtspServer
from tests.sources.reading import reading, source_of, take, until
from tests.sources.servers import HttpCamera, behind_tls, running, self_signed


def first_frames(url, count=1, **settings):
    with reading(source_of(url, **settings)) as frames:
        return take(frames, count)


@pytest.fixture
def camera():
    with running(HttpCamera()) as server:
        yield server


@pytest.fixture(params=["https", "https snapshot", "rtsps"])
def plain_url(request, camera, counter, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    if request.param == "rtsps":
        with RtspServer(counter) as server:
            yield server.url
    else:
        yield camera.url + ("/video" if request.param == "https" else "/snap.jpg")


def test_a_self_signed_camera_is_refused_until_it_is_trusted(plain_url, tmp_path):
    certificate = self_signed(tmp_path)
    with behind_tls(plain_url, certificate) as url:
        with pytest.raises(
            QosError, match=r"certificate is not trusted \(self.signed.*input\.ca_file"
        ) as error:
            first_frames(url)
        assert "password" not in str(error.value)
        assert first_frames(url, 2, ca_file=str(certificate))[1].image.shape == (120, 160, 3)


def test_a_certificate_for_another_name_needs_the_check_turned_off(camera, tmp_path):
    certificate = self_signed(tmp_path, "DNS:camera.invalid")
    with behind_tls(f"{camera.url}/video", certificate) as url:
        with pytest.raises(QosError, match=r"mismatch.*input\.tls_verify=false"):
            first_frames(url, ca_file=str(certificate))
        assert first_frames(url, tls_verify=False)


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_the_certificates_that_openssl_trusts_are_trusted(camera, tmp_path, monkeypatch, variable):
    certificate = self_signed(tmp_path / "camera")
    (store := tmp_path / "store").mkdir()
    shutil.copy(certificate, store)
    subprocess.run([require("openssl"), "rehash", store], check=True)
    monkeypatch.setenv(variable, str(certificate if variable == "SSL_CERT_FILE" else store))
    with behind_tls(f"{camera.url}/video", certificate) as url:
        assert first_frames(url)


def test_an_unusable_ca_file_is_refused_at_once(tmp_path):
    with pytest.raises(SettingsError, match=r"input\.ca_file.*No such file"):
        source_of("https://127.0.0.1/video", ca_file=str(tmp_path / "ca.pem"))
    (tmp_path / "ca.pem").write_text("no")
    with pytest.raises(SettingsError, match="no PEM certificate"):
        source_of("https://127.0.0.1/video", ca_file=str(tmp_path / "ca.pem"))


def test_a_server_without_tls_is_named(camera):
    with pytest.raises(QosError, match="no TLS connection"):
        first_frames(camera.url.replace("http", "https"))


@pytest.mark.parametrize("changed_while_running", [False, True])
def test_a_refused_password_is_tried_three_times_and_then_rests(camera, monkeypatch, changed_while_running):
    monkeypatch.setattr(live, "LOGIN_DELAYS", [min(d, 0.05) if d < 60 else d for d in live.LOGIN_DELAYS])
    camera.login = "me:old" if changed_while_running else "me:new"
    source = source_of(camera.url.replace("//", "//me:old@") + "/snap.jpg", wait=not changed_while_running)
    with reading(source) as frames:
        if changed_while_running:
            take(frames, 1)
            camera.login = "me:new"
        until(frames, lambda _: "in 5 minutes" in (source.problem or ""))
        time.sleep(1)
    assert camera.refused_logins == 3


def test_a_camera_that_wants_sha_256_is_to_be_set_to_md5(camera):
    camera.login, camera.challenge = "me:right", 'Digest realm="c", nonce="1", qop="auth", algorithm=SHA-256'
    with pytest.raises(QosError, match=r"password was refused.*MD5"):
        first_frames(camera.url.replace("//", "//me:right@") + "/video")


@pytest.mark.parametrize(
    "path", ["snap.jpg", "snapshot.cgi?channel=1", "unsized.jpg?at=%20d", "unsized?as=a.jpg", "unsized.jpg"]
)
def test_a_snapshot_url_is_polled_at_the_set_rate(camera, path, caplog):
    with reading(source := source_of(f"{camera.url}/{path}", fps=10)) as frames:
        taken = take(frames, 6)
    assert [index_of(frame.image) for frame in taken] == [frame.number - 1 for frame in taken]
    assert 0.08 < taken[-1].time / (taken[-1].number - 1) < 0.19
    assert (source.fps, source.counts.outages, source.counts.damaged, caplog.messages) == (10, 0, 0, [])


def test_the_rest_between_snapshots_is_no_silence(camera):
    taken = first_frames(f"{camera.url}/snap.jpg", 2, fps=0.5, timeout=1)
    assert taken[1].time > 1.5 and taken[1].gap_since is None


def test_a_slow_mjpeg_stream_opens_in_time_whatever_its_suffix(camera):
    camera.fps = 1
    with reading(source := source_of(f"{camera.url}/video.jpg")) as frames:
        until(frames, lambda taken: taken and taken[-1].time > 0.8)
    assert (source.counts.outages, source.counts.damaged) == (0, 0)
