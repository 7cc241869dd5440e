import sys
import time
from pathlib import Path

import numpy as np
import pytest

from qos.errors import QosError
from tests.clips import index_of, numbered, write_clip
from tests.rtsp import RtspServer
from tests.sources.reading import read_all, reading, source_of, take, until, workers

PASSWORD = "s3@cr#et%+x"


def came_back(taken):
    return taken and taken[-1].gap_since is not None


def test_a_slow_reader_gets_the_newest_frame(counter):
    with RtspServer(counter) as server, reading(source := source_of(server.url)) as frames:
        taken = []
        while len(taken) < 10:
            received = source.counts.received
            taken += take(frames, 1)
            assert taken[-1].number >= received
            time.sleep(0.1)
    assert np.all(np.diff([index_of(frame.image) for frame in taken]) > 0)
    assert source.counts.dropped > 0
    assert source.counts.received == len(taken) + source.counts.dropped


def test_it_recovers_from_a_kill_and_a_freeze(counter, tmp_path):
    with RtspServer(counter) as server, reading(source := source_of(server.url, timeout=1.5)) as frames:
        taken = take(frames, 5)
        server.kill()
        taken += until(frames, lambda _: "refused" in (source.problem or ""))
        server.clip = write_clip(tmp_path / "larger.mp4", numbered(750, 200, 120))
        server.start()
        taken += until(frames, came_back)
        assert taken[-1].image.shape == (120, 200, 3)
        assert taken[-2].time <= taken[-1].gap_since < taken[-1].time
        server.freeze()
        taken += until(frames, lambda _: "does not answer" in (source.problem or ""))
        server.thaw()
        taken += until(frames, came_back)
        assert taken[-1].time - taken[-1].gap_since >= 1.5
        assert (source.counts.outages, source.problem) == (2, None)
    assert np.all(np.diff([(frame.number, frame.time) for frame in taken], axis=0) > 0)
    assert not workers()


def test_a_crash_of_the_decoder_is_only_an_outage(counter, caplog):
    with RtspServer(counter) as server, reading(source := source_of(server.url)) as frames:
        take(frames, 2)
        workers()[0].kill()
        until(frames, came_back)
    assert source.counts.outages == 1
    assert "the decoder crashed" in caplog.text


def test_a_server_that_is_down_fails_unless_told_to_wait(counter):
    with RtspServer(counter) as server:
        with pytest.raises(QosError, match="no such path"):
            read_all(source_of(server.url + "x"))
        server.kill()
        with pytest.raises(QosError, match=r"connection was refused.*input\.wait"):
            read_all(source_of(server.url))
        with reading(source := source_of(server.url, wait=True)) as frames:
            until(frames, lambda _: "refused" in (source.problem or ""))
            server.start()
            assert take(frames, 1)[0].gap_since is None
    assert source.counts.outages == 0


def test_a_server_that_never_answers_times_out(counter):
    with RtspServer(counter) as server, pytest.raises(QosError, match="does not answer"):
        server.freeze()
        read_all(source_of(server.url, timeout=0.1))


@pytest.mark.parametrize("from_environment", [False, True])
def test_a_password_with_special_characters_is_accepted(counter, monkeypatch, from_environment):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    with RtspServer(counter, login=("me", PASSWORD)) as server:
        if from_environment:
            source = source_of(server.url.replace("//", "//me@"), password_env="CAMERA_PASSWORD")
        else:
            source = source_of(server.url.replace("//", f"//me:{PASSWORD}@"))
        with reading(source) as frames:
            take(frames, 2)
            commands = [worker.cmdline() for worker in workers()]
    assert commands and "s3" not in source.name + str([command[1:] for command in commands])


@pytest.mark.skipif(sys.platform != "linux" or Path("/dev/video63").exists(), reason="needs a free index")
@pytest.mark.parametrize("camera", [63, "63", "/dev/video63"])
def test_a_missing_webcam_gets_the_likely_causes(camera):
    with pytest.raises(QosError, match=r"cannot open .*63.*plugged in"):
        read_all(source_of(camera, width=640, format="mjpg"))


def test_on_macos_the_camera_permission_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        source = source_of(63)
    with pytest.raises(QosError, match="Privacy & Security > Camera"):
        read_all(source)
