"""Real mounts, which take a privilege that not every machine gives."""

import subprocess
from contextlib import contextmanager

import pytest

from tests.programs import require


@contextmanager
def mounted(target, *arguments):
    done = subprocess.run([require("mount"), *arguments, target], capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"mounting is not allowed here: {done.stderr.strip()}")
    try:
        yield target
    finally:
        subprocess.run(["umount", "--lazy", target], check=True)
