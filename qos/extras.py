"""Heavy packages that only some features need."""

from importlib import import_module
from types import ModuleType

from qos.errors import QosError


def require(module: str, extra: str) -> ModuleType:
    """Import a module of one of the optional extras, or say how to get it."""
    # OpenCV's window hangs if PyAV was loaded first.
    import_module("cv2")
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise QosError(
            f"This needs {package}, from the optional extra '{extra}'. Install it with: pip install {package}"
        ) from error
