import numpy as np

from qos.warmup.sightings import points_of, sightings
from subtractors.common.blobs import Blobs
from tests.subtractors.support import every_size, gray_and_colour, randomly


@every_size
@randomly
def test_a_blobs_points_lie_in_it_and_are_spread_over_its_rows(size, rng):
    mask = (rng.random(size) < 0.6) * np.uint8(255)
    mask[0, 0], blob = 255, np.zeros_like(mask)
    blobs = Blobs(mask)
    index = rng.integers(len(blobs.table))
    blobs.paint(np.arange(len(blobs.table)) == index, blob)
    points, rows = points_of(blobs, index), np.flatnonzero(blob.any(axis=1))
    assert blob[points].all()
    assert points[0].min() == rows[0]
    assert points[0].max() >= rows[len(rows) // 2]


@gray_and_colour
@randomly
def test_sightings_count_the_points_within_their_tolerance(channels, rng):
    picture, *frames = rng.integers(0, 256, (6, 9, channels, 11), np.uint8)
    frames, tolerance = np.array(frames), rng.integers(0, 256, (9, 11), np.uint8)
    points = rng.integers(0, 9, 20), rng.integers(0, 11, 20)
    is_like = abs(frames.astype(int) - picture).max(axis=2) <= tolerance
    np.testing.assert_allclose(
        sightings(frames, picture, tolerance, points), is_like[:, *points].mean(axis=1)
    )
