from itertools import groupby

import pytest

from qos.segmenter.engine import Engine
from qos.segmenter.lifecycle import Phase, Signal, next_phase
from subtractors.lanes.thread_pool import ThreadPool
from tests.scenes import backdrop, filmed
from tests.segmenter.support import quick

# A dot stays in the phase.
TABLE = """
            FITS   MISFITS   RELEARN     SEEDED      UNSEEDED  CONVERGED  RESIZED
WARMING_UP  .      .         .           .           .         READY      .
READY       .      CHANGING  RELEARNING  .           .         .          WARMING_UP
RELEARNING  .      CHANGING  .           .           .         READY      WARMING_UP
CHANGING    READY  .         .           RECOVERING  .         READY      WARMING_UP
RECOVERING  READY  .         .           .           CHANGING  READY      WARMING_UP
"""
VIEWS = {letter: backdrop(seed=seed) for seed, letter in enumerate("abc")}


def test_every_phase_and_signal():
    signals, *rows = map(str.split, TABLE.strip().splitlines())
    expected = {
        (Phase[phase], Signal[signal]): Phase[phase if after == "." else after]
        for phase, *row in rows
        for signal, after in zip(signals, row, strict=True)
    }
    assert {(phase, signal): next_phase(phase, signal) for phase in Phase for signal in Signal} == expected


@pytest.mark.parametrize(
    ("story", "phases"),
    [
        ("a50", ""),
        ("a50 b3 a5", "CHANGING READY"),
        ("a50 b20 a5", "CHANGING RECOVERING READY"),
        ("a50 b60", "CHANGING RECOVERING READY"),
        ("a50 b20 c70", "CHANGING RECOVERING CHANGING RECOVERING READY"),
        ("a50 relearn a50", "RELEARNING READY"),
        ("a50 relearn a9 b60", "RELEARNING CHANGING RECOVERING READY"),
        ("a50 freeze b60 a5", "CHANGING READY"),
        ("a50 freeze relearn a50", "RELEARNING READY"),
    ],
)
def test_the_engine_goes_through_the_phases(story, phases):
    """A letter is a view, shown for so many frames."""
    engine, settings, learn, seen = Engine(ThreadPool(1)), quick().settings, True, []
    for word in story.split():
        if word == "relearn":
            engine.relearn()
        elif word == "freeze":
            learn = False
        else:
            for frame in filmed([VIEWS[word[0]]] * int(word[1:])):
                seen.append(engine.step(settings, frame, 0.04, -1 if learn else 0).phase.name)
    assert [phase for phase, _ in groupby(seen)] == ["WARMING_UP", "READY", *phases.split()]
