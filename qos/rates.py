"""The frame rates that hold where neither the source nor `input.fps` gives one."""

ASSUMED_FPS = 25.0
SNAPSHOT_FPS = 5.0  # lower, since each is a request that a camera must answer
