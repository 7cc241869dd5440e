"""Packages that may be missing, or in each other's way."""

from importlib import import_module
from types import ModuleType
lazy from importlib.metadata import distributions  # slow to import

from qos.errors import QosError

_OPENCV_WHEELS = (
    "opencv-python",
    "opencv-python-headless",
    "opencv-contrib-python",
    "opencv-contrib-python-headless",
)


def require(module: str, extra: str, package: str | None = None) -> ModuleType:
    """Import a module of one of the optional extras, or say how to get it.

    `package` is its name on PyPI, where that is another.
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = package or module.partition(".")[0]
        raise QosError(
            f"This needs {package}, from the optional extra '{extra}'. Install it with: pip install {package}"
        ) from error


def opencv_conflict() -> str | None:
    """What is wrong and how to cure it, if several OpenCV wheels are installed."""
    wheels = _opencv_wheels()
    if len(wheels) < 2:
        return None
    return (
        f"{' and '.join(wheels)} are installed together. They share the folder cv2, so the last one "
        f"installed has replaced the other's files. Keep one: {opencv_cure()}"
    )


def opencv_cure() -> str:
    """The command that leaves one whole wheel, with the contrib modules if the user had them."""
    wheels = _opencv_wheels()
    kept = "opencv-contrib-python" if any("contrib" in wheel for wheel in wheels) else "opencv-python"
    kept += "-headless" if wheels and all("headless" in wheel for wheel in wheels) else ""
    removal = f"pip uninstall -y {' '.join(wheels)} && " if wheels else ""
    return f'{removal}pip install "{kept}>=5.1,<6"'


def _opencv_wheels() -> list[str]:
    return [wheel for wheel in _OPENCV_WHEELS if any(distributions(name=wheel))]
