"""The page's events, and which files they lead to."""

import json
from pathlib import Path

from qos.result import Event
from qos.views.web.events import MAX_EVENTS, EventList
from tests.alerts.support import GRAY, STATUS, begin, end
from tests.views.support import Served, eventually, result_of


def test_the_list_is_bounded_and_begins_with_the_event_under_way():
    events, motions = EventList(), []
    for _ in range(MAX_EVENTS + 5):
        motions.append(begin(events))
        end(events, motions[-1])
    events.add(result_of(GRAY, events=(gap := Event("gap", 2, 3),)), STATUS)
    ongoing = begin(events)
    listed = [(event["id"], event["isOngoing"]) for event in events.as_json()]
    assert listed[:3] == [(ongoing.id, True), (gap.id, False), (motions[-1].id, False)]
    assert len(listed) == MAX_EVENTS + 1
    assert all(events.picture(event.id).startswith(b"\xff\xd8") for event in (ongoing, motions[-1]))
    assert events.picture(gap.id) is events.picture(motions[0].id) is None


def test_only_the_clips_of_this_run_are_served_and_in_ranges(clip):
    Path("clips").mkdir()
    Path("clips/other.mp4").write_text("someone's")
    with Served(clip, **{"clips.path": "clips"}) as run:
        folder = f"/events/{eventually(lambda: run.state()['events'])[-1]['id']}/clips"
        name = eventually(lambda: json.loads(run.ask(folder).body))[0]["name"]
        eventually(lambda: Path("clips", name).stat().st_size)
        part = run.ask(f"{folder}/{name}", Range="bytes=4-7")
        assert (part.status, part.body, part.headers["Content-Type"]) == (206, b"ftyp", "video/mp4")
        for path in (f"{folder}/other.mp4", "/events/other/clips/other.mp4", "/events/*/clips"):
            assert run.ask(path).status == 404
