"""The section that views read."""

from typing import Literal

from subtractors.section import Section, setting


class ViewSettings(Section):
    """The window and the browser page."""

    kind: Literal["auto", "window", "web", "none"] = setting(
        "auto",
        "auto: a window where one can open, else the page for a live source and a progress bar for a file.",
        "restart",
    )
    host: str = setting("127.0.0.1", "Address of the page. Any but loopback needs a token.", "restart")
    port: int = setting(8765, "Port of the page; 0 picks a free one.", "restart", ge=0, le=65535)
