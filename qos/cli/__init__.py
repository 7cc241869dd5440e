"""The `qos-bgs` command: a client of the library. Nothing slow is imported until a command needs it."""

import gc
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from qos.cli.interrupts import exit_at_once, interrupts
from qos.cli.messages import log_to_stderr, report
from qos.cli.streams import repair_streams, surviving_lost_streams

COMMANDS = ("run", "scan", "evaluate", "inspect", "config", "compile")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command, by default the process's own, and exit with its status."""
    repair_streams()
    if arguments is None:
        # Our matrices are tiny, and each copy of OpenBLAS would spin a thread on every core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with interrupts.watched(), log_to_stderr(), surviving_lost_streams():
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    if arguments is None:
        if threading.active_count() > 1:
            # A thread still inside LLVM or a network read can crash the interpreter's shutdown.
            exit_at_once(status)
        gc.freeze()  # collecting numba's objects would be most of the time that leaving takes
    sys.exit(status)


def _dispatch(arguments: list[str]) -> int:
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "run"
    try:
        import_module(f"qos.cli.{name}").command.main(
            arguments,
            "qos-bgs" if name == "run" else f"qos-bgs {name}",
            standalone_mode=False,
            windows_expand_args=False,
            help_option_names=["-h", "--help"],
            max_content_width=110,
        )
    except Exception as error:
        return report(error, with_traceback=bool(os.environ.get("QOS_DEBUG")))
    return 0
