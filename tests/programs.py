"""Outside programs that tests drive."""

import os
import shutil

import pytest


def missing(what):
    """Skip the test, except in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def require(program):
    return shutil.which(program) or missing(program)
