import threading
import weakref

import numpy as np
import pytest
from numba import njit

from qos import limits
from subtractors.lanes import memory, ops
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import f32, i16, u8, u16
from subtractors.lanes.planes import MARGIN, as_pixels, padded, split
from subtractors.lanes.thread_pool import ThreadPool, rows
from tests.subtractors.support import every_size, gray_and_colour, picture_of, randomly


@njit
def _on_bytes(first, second, out):
    for x in range(0, len(first), 32):
        a, b = load(first, (x,)), load(second, (x,))
        results = (
            a + b, a - b, a * b, a & b, a | b, a ^ b, ~a, a >> 3, a << 3, 200 - a,
            ops.minimum(a, b), ops.maximum(a, b), ops.add_sat(a, b), ops.sub_sat(a, b), ops.absdiff(a, b),
            ops.popcount(a), ops.where(a < b, a, 7), u8(a <= b), u8((a == b) | ~(a > 128)),
            u8((u16(a) * u16(b)) >> 8), u8(i16(a) - i16(b) < 0), u8(ops.floor(ops.sqrt(f32(a) * f32(b)))),
            u8(ops.ceil(f32(a) / 4)),
        )  # fmt: skip
        for index in range(len(results)):
            store(out, (index, x), results[index])


def test_operations_on_every_pair_of_bytes():
    a, b = np.indices((256, 256)).reshape(2, -1)
    expected = np.array([
        a + b, a - b, a * b, a & b, a | b, a ^ b, ~a, a >> 3, a << 3, 200 - a,
        np.minimum(a, b), np.maximum(a, b), np.minimum(a + b, 255), np.maximum(a - b, 0), abs(a - b),
        np.bitwise_count(a), np.where(a < b, a, 7), a <= b, (a == b) | (a <= 128),
        (a * b) >> 8, a < b, np.sqrt(a * b).astype(int), (a + 3) // 4,
    ]) % 256  # fmt: skip
    out = np.zeros(expected.shape, np.uint8)
    _on_bytes(a.astype(np.uint8), b.astype(np.uint8), out)
    np.testing.assert_array_equal(out, expected)


@njit
def _across_lanes(values):
    vector = load(values, (0,))
    flags = ops.bits(vector > 100)
    return flags, ops.lowest_bit(flags), ops.total(vector), ops.total(vector > 100), ops.lane(vector, 31)


@randomly
def test_operations_across_lanes(rng):
    values = rng.integers(0, 256, 32, np.uint8)
    high = np.flatnonzero(values > 100)
    assert _across_lanes(values) == ((1 << high).sum(), high[0], values.sum(), len(high), values[31])


@njit
def _mul_high(values):
    store(values, (0, 0), ops.mul_high(load(values, (0, 0)), load(values, (1, 0))))


@pytest.mark.parametrize("kind", [np.int16, np.uint16])
@randomly
def test_fixed_point_products_round_down(kind, rng):
    values = rng.integers(0, 2**16, (2, 32)).astype(kind)
    expected = values.prod(axis=0, dtype=int) >> 16
    _mul_high(values)
    np.testing.assert_array_equal(values[0], expected)


@njit
def _narrow(reals, unsigned, signed):
    store(unsigned, (0,), ops.u8(load(reals, (0,))))
    store(signed, (0,), ops.i16(load(reals, (0,))))


@randomly
def test_reals_stop_at_the_ends_of_a_narrow_type(rng):
    reals = (rng.normal(size=32) * 10 ** rng.uniform(0, 6, 32)).astype(np.float32)
    unsigned, signed = np.empty(32, np.uint8), np.empty(32, np.int16)
    _narrow(reals, unsigned, signed)
    np.testing.assert_array_equal(unsigned, np.trunc(reals).clip(0, 255))
    np.testing.assert_array_equal(signed, np.trunc(reals).clip(-(2**15), 2**15 - 1))


@every_size
@gray_and_colour
@randomly
def test_split_gives_planes_with_their_edges_repeated(size, channels, rng):
    frame = rng.integers(0, 256, (*size, channels), np.uint8)
    planes = padded(size[0], channels, size[1])
    ThreadPool(1).run(split, size[0], as_pixels(frame), planes)
    np.testing.assert_array_equal(picture_of(planes, size[1]), frame)
    assert (planes[..., :MARGIN] == frame[:, 0, :, None]).all()
    assert (planes[..., MARGIN + size[1] :][..., :MARGIN] == frame[:, -1, :, None]).all()
    assert frame.flags.writeable


@njit(nogil=True)
def _visit(share, visits):
    for y in rows(share):
        visits[y] += 1


@pytest.mark.parametrize("height", [1, 2, 35, 1000])
def test_a_team_does_each_row_once(height, eager_helpers):
    thread_pool, visits = ThreadPool(3), np.zeros(height + 1, np.int64)
    for _ in range(50):
        thread_pool.run(_visit, height, visits)
    assert visits.tolist() == [50] * height + [0]


def test_a_helper_can_do_all_the_rows(eager_helpers):
    caller, thread_pool, visits = threading.current_thread(), ThreadPool(2), np.zeros(100, np.int64)

    def work(share, caller_joins):
        if caller_joins or threading.current_thread() is not caller:
            _visit(share, visits)

    thread_pool.run(work, 100, True)  # a kernel's first run is alone, to time it
    thread_pool.run(work, 100, False)
    assert (visits == 2).all()


def test_a_helper_that_falls_behind_keeps_no_arrays(eager_helpers):
    caller, thread_pool, is_stuck, may_go_on = (
        threading.current_thread(),
        ThreadPool(2),
        threading.Event(),
        threading.Event(),
    )

    def work(share, visits, awaits_helper=False):
        if threading.current_thread() is caller:
            assert not awaits_helper or is_stuck.wait(30)
            _visit(share, visits)
        else:
            is_stuck.set()
            may_go_on.wait()

    try:
        for awaits_helper in (False, True):
            thread_pool.run(work, 9, np.zeros(9, np.int64), awaits_helper)
        visits = np.zeros(9, np.int64)
        thread_pool.run(work, 9, visits)
        reference = weakref.ref(visits)
        del visits
        assert reference() is None
    finally:
        may_go_on.set()


def test_scratch_rows_fit_the_widest_frame():
    assert memory.MAX_WIDTH >= limits.MAX_WIDTH
