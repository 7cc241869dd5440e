"""The bundled sample clip."""

from pathlib import Path


def sample_path() -> Path:
    """A wheel carries the clip inside the package; a checkout has it in samples/."""
    package = Path(__file__).parent
    installed = package / "street.mp4"
    return installed if installed.exists() else package.parent / "samples" / "street.mp4"
