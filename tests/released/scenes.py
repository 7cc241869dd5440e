"""The footage on which the pinned files were made. It must not change, so it uses no random generator."""

import numpy as np

LEARNED = 140  # frames before each model was saved
WIDTH, HEIGHT, SIDE, TOP = 70, 40, 14, 12
_FIRST_VISIT = LEARNED + 30
_QUICK = {"warmup": {"max_frames": 40}}
_AS_PUBLISHED = {"warmup": {"mode": "none"}}

MODELS = {
    **{method: ("colour", {"method": method, **_QUICK}) for method in ("steady", "vibe", "pbas", "subsense")},
    "kde": ("colour", {"method": "kde", "kde": {"samples": 20}, **_QUICK}),
    **{
        f"{method}-none": ("gray", {"method": method, **_AS_PUBLISHED})
        for method in ("vibe", "pbas", "subsense")
    },
    "kde-none": ("gray", {"method": "kde", "kde": {"samples": 20}, **_AS_PUBLISHED}),
    "steady-16-bit": ("16-bit", _QUICK),
    "steady-binned": ("gray", {"steady": {"binning": 2, "median": 3}, **_QUICK}),
    "steady-dimmed": ("dimmed", _QUICK),
    "steady-recovering": ("inverted", {"steady": {"samples": 4}, **_QUICK}),
}


def box_at(index):
    """The left edge of the box in a frame, or None."""
    return 4 + 2 * (index - _FIRST_VISIT) if index >= _FIRST_VISIT else None


def frames(variant):
    y, x, channel = np.indices((HEIGHT, WIDTH, 3))
    scene = 70 + abs((x * 7 + channel * 20) % 100 - 50) + abs((y * 9 + x * 2) % 60 - 30)
    film = []
    for index in range(_FIRST_VISIT + 22):
        picture = scene + (x * 31 + y * 17 + index * (3 + x % 4)) % 5 - 2
        if variant == "inverted" and index >= LEARNED - 12:
            picture = 190 - picture[::-1, ::-1]
        if (left := box_at(index)) is not None:
            picture[TOP : TOP + SIDE, left : left + SIDE] = 240, 230, 250
        if variant == "dimmed" and index >= LEARNED - 12:
            picture = picture * 2 // 3
        if variant == "16-bit":
            film.append((7000 + 4 * picture[..., 0]).astype(np.uint16))
        else:
            film.append((picture[..., 0] if variant in ("gray", "inverted") else picture).astype(np.uint8))
    return film
