import os
import shutil
import signal
import sqlite3
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path

import cv2
import psutil
import pytest

import qos
from qos.archive import examining, planning
from qos.archive.discovery import find_videos
from qos.archive.journal import Journal
from qos.archive.schedule import Schedule, Video
from qos.archive.tasks import Answer, Findings, Plan, Task
from qos.sources import video
from tests.archive.conftest import FPS, SCENE, VISITS, report, rows, visited
from tests.clips import write_clip
from tests.pipeline.runs import wait_until
from tests.scenes import filmed, with_box


def by_name(path):
    return {Path(row["file"]).name: row for row in rows(path)}


def test_each_video_gets_a_row_and_only_a_fully_examined_one_is_empty(reference):
    files = by_name(reference / "files.csv")
    assert [(name, row["status"], row["events"], row["finding"]) for name, row in files.items()] == [
        ("cut short.mp4", "error", "", "unknown"),
        ("EMPTY.MOV", "ok", "0", "empty"),
        ("long.mp4", "ok", "3", "motion"),
        ("fox.mp4", "ok", "1", "motion"),
        ("text.avi", "error", "", "unknown"),
    ]
    assert "cut short" in files["cut short.mp4"]["error"] and "not a video" in files["text.avi"]["error"]
    assert 0 < float(files["cut short.mp4"]["examined"]) < 0.4
    assert [(files[name]["seconds"], files[name]["examined"]) for name in ("fox.mp4", "long.mp4")] == [
        ("8.0", "1.0"),
        ("180.0", "1.0"),
    ]
    assert float(files["fox.mp4"]["peak_area"]) == pytest.approx(400, rel=0.3)


def test_events_have_the_files_clock_and_a_thumbnail(reference):
    event = by_name(reference / "events.csv")["fox.mp4"]
    assert (float(event["start"]), event["clock"]) == (pytest.approx(3, abs=0.11), "2024-05-01 06:30:03")
    assert cv2.imread(str(reference / event["thumbnail"])).shape == (120, 160, 3)
    assert by_name(reference / "files.csv")["long.mp4"]["recorded"] == ""


def test_a_long_file_is_split_and_events_on_its_seams_are_whole(card, reference):
    assert planning.plan(card / "day 2/long.mp4").cuts == (60, 120)
    events = [row for row in rows(reference / "events.csv") if "long" in row["file"]]
    found = [(float(row["start"]), float(row["end"]) + 1 / FPS) for row in events]
    assert found == [pytest.approx(visit, abs=0.11) for visit in VISITS]
    per_second = [
        float(row["strength"]) / (end - start) for row, (start, end) in zip(events, found, strict=True)
    ]
    assert per_second[1] == pytest.approx(per_second[0], rel=0.2)  # the overlap is not counted twice


def test_after_kill_9_the_same_command_carries_on_to_the_same_report(card, reference, start):
    def pieces_done():
        try:
            with closing(sqlite3.connect("file:out/scan.sqlite?mode=ro", uri=True)) as database:
                return database.execute("SELECT count(*) FROM pieces").fetchone()[0]
        except sqlite3.Error:
            return 0

    arguments = "scan", card, "-o", "out", "--jobs", 1
    killed = start(*arguments, quick=False)
    wait_until(lambda: pieces_done() >= 3)
    children = psutil.Process(killed.pid).children()
    killed.kill()
    wait_until(lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children), 10)
    output = start(*arguments, quick=False).ends_with(0)
    assert "of 5 files were finished before" in output and "left" in output
    assert report("out") == report(reference)


def test_ctrl_c_leaves_a_report_that_calls_nothing_unfinished_empty(card, start):
    command = start("scan", card / "day 2/long.mp4", "-o", "out", "--jobs", 1, quick=False)
    wait_until(lambda: psutil.Process(command.pid).children())
    command.send_signal(signal.SIGINT)
    assert "The same command carries on" in command.ends_with(0, 10)
    assert [(row["status"], row["events"]) for row in rows("out/files.csv")] == [("error", "")]


def test_only_what_has_changed_is_done_again(card):
    def scanned(**options):
        heard = []
        files = qos.scan("in", "in/out", jobs=1, on_progress=heard.append, **options)
        return heard[-1].files, [len(file.events) for file in files]

    Path("in").mkdir()
    for name in "ab":
        shutil.copy(card / "fox.mp4", f"in/{name}.mp4")
    assert scanned(outputs=["clips"]) == (2, [1, 1])
    assert scanned(view={"kind": "none"}, vibe={"radius": 9}) == (0, [1, 1])
    assert len(list(Path("in/out").rglob("*.mp4"))) == 2  # kept, and not taken for input
    shutil.copy(card / "day 2/EMPTY.MOV", "in/b.mp4")
    assert scanned() == (1, [1, 0])
    assert scanned(boxes={"min_area": 5000}) == (2, [0, 0])
    assert list(Path("in/out/found").glob("*/*")) == []


def test_a_decoder_that_crashes_or_hangs_is_a_row_and_the_scan_goes_on(card):
    def crash_once(progress):
        if not crashed and (children := psutil.Process().children()):
            workers = [child for child in children if "qos.archive.worker" in child.cmdline()]
            crashed.extend(worker.send_signal(signal.SIGSEGV) for worker in workers)

    crashed, paths = [], [card / "day 2/long.mp4", card / "fox.mp4"]
    first = qos.scan(paths, "out", jobs=1, on_progress=crash_once)
    assert [file.error for file in first if file.error] == ["the decoder crashed (status -11)"]
    assert any(file.events for file in first)
    assert [file.status for file in qos.scan(paths, "out", jobs=1)] == ["ok", "ok"]
    os.mkfifo("stuck.mp4")
    [stuck] = qos.scan("stuck.mp4", "other", input={"timeout": 0.1})
    assert (stuck.error, stuck.finding) == ("the decoder hung", "unknown")


def test_outputs_come_through_the_sinks_of_a_run(card, start):
    start("scan", card / "fox.mp4", "-o", "out", "--clips", "--objects", "--masks", quick=False).ends_with(0)
    [event] = rows("out/events.csv")
    folder, results = Path("out", event["clips"]).parent, list(qos.segment(card / "fox.mp4"))
    assert cv2.VideoCapture(f"out/{event['clips']}").get(cv2.CAP_PROP_FRAME_COUNT) == 8 * FPS
    assert len(rows(folder / "objects.csv")) == sum(len(result.objects) for result in results)
    masks = qos.read_recording(folder / "masks.mkv")
    assert all((each.mask == result.mask).all() for each, result in zip(masks, results, strict=True))


def test_a_failed_second_try_leaves_the_earlier_outputs(card):
    def keep_crashing():
        while not ended.wait(0.05):
            with suppress(psutil.Error):
                for child in psutil.Process().children():
                    if "qos.archive.worker" in child.cmdline():
                        child.kill()

    qos.scan(card / "fox.mp4", "out", outputs=["clips"])
    before, ended = report("out/found"), threading.Event()
    threading.Thread(target=keep_crashing).start()
    try:
        [failed] = qos.scan(card / "fox.mp4", "out", outputs=["masks"])
        [unread] = qos.scan(card / "fox.mp4", "out", seed=1)
    finally:
        ended.set()
    assert "crashed" in failed.error and failed.events[0].clips
    assert (unread.status, unread.events, report("out/found")) == ("error", (), before)
    assert qos.scan(card / "fox.mp4", "out", outputs=["masks"])[0].status == "ok"


@pytest.mark.parametrize("outputs", [(), ("clips", "masks", "objects")], ids=len)
def test_a_large_clip_is_decoded_once_and_keeps_the_sources_units(monkeypatch, outputs):
    def picture(index):
        return cv2.resize(with_box(with_box(SCENE, 3 * index, y=20), 3 * index, y=80), (640, 480))

    def counted(*arguments, **options):
        readings.append(arguments)
        return decode(*arguments, **options)

    clip, readings, decode = write_clip(Path("a.mp4"), filmed(map(picture, range(45)))), [], video.decode
    monkeypatch.setattr(video, "decode", counted)
    settings = qos.load_config(None, {"regions.exclude": [[[0, 240], [640, 240], [640, 480], [0, 480]]]})
    [piece] = planning.plan(clip).pieces
    (scratch := Path("scratch")).mkdir()
    task = Task(clip, settings, piece, frozenset(outputs), scratch)
    [motion] = examining.Examination(task, piece).run().outcome.motions
    assert (len(readings), bool(motion.clips)) == (1, bool(outputs))
    assert motion.peak_area == pytest.approx(80 * 80, rel=0.15)


def test_files_folders_and_globs_give_each_video_once():
    for name in (
        "a/10.mp4",
        "a/9.MP4",
        "a/b/c.mkv",
        "a/.trash/d.mp4",
        "a/e.jpg",
        "f[1].bin",
        "out/found/g.mp4",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    Path("a/b/loop").symlink_to("..")
    found = find_videos(["a/**/*.mkv", ".", "f[1].bin", "a/*"], Path("out/found"))
    assert found == ["a/9.MP4", "a/10.mp4", "a/b/c.mkv", "f[1].bin"]
    for wrong, message in (
        ("b*", "nothing is called"),
        ("a/*.jpg", "found no videos"),
        ("rtsp://u:p@h", "URL"),
    ):
        with pytest.raises(qos.SettingsError, match=message):
            find_videos([wrong], Path("out/found"))


def test_a_folder_with_other_peoples_files_is_refused(card):
    Path("index.html").write_text("mine")
    with pytest.raises(qos.SettingsError, match="not from a scan"):
        qos.scan(card, ".")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("index.html", "mine")]


def test_run_points_to_scan_for_a_folder_of_videos(card, start):
    assert "qos-bgs scan" in start(card).ends_with(2)


def test_few_tasks_are_under_way_however_many_files_there_are():
    class Pool:
        waiting, most = 0, 0

        def submit(self, task):
            self.waiting += 1
            self.most, future = max(self.most, self.waiting), Future()
            future.set_result(Answer(Findings() if task.piece else Plan(cuts=(60, 120))))
            return future

        def workers(self):
            return 3

        def note(self, progress):
            self.waiting, self.progress = max(self.waiting - 1, 0), progress

    pool, videos = Pool(), [Video(f"{n}.mp4", f"/{n}.mp4", 1, "") for n in range(40)]
    with closing(Journal(Path())) as journal:
        Schedule(videos, journal, qos.Settings(), frozenset()).run(pool, threading.Event(), pool.note)
    assert (pool.most, pool.progress) == (6, (40, 40, pytest.approx(1)))


def test_a_file_that_goes_dark_is_not_called_empty():
    frames = list(visited(6))
    write_clip(Path("a.mp4"), [0 * frame for frame in frames[:15]] + frames[15:], fps=FPS)
    [file] = qos.scan("a.mp4", "out")
    assert (file.status, file.finding, file.examined) == ("ok", "unknown", pytest.approx(0.75, abs=0.05))
