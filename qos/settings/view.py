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
    host: str = setting(
        "127.0.0.1", "Address of the page. Any but loopback needs a token.", "restart", min_length=1
    )
    port: int = setting(8765, "Port of the page; 0 picks a free one.", "restart", ge=0, le=65535)
    token: str | None = setting(
        None,
        "Secret that opens the page. Unset: $QOS_BGS_TOKEN, else one is generated and printed where needed.",
        "restart",
        max_length=200,
        repr=False,
    )
    public_name: str | None = setting(
        None, "A further host name that the page answers to, such as a proxy's. Needs a token.", "restart"
    )
