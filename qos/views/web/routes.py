"""What the page can ask for."""

import json
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

from flask import Flask, Response, abort, request, send_file
from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError
from werkzeug.exceptions import HTTPException

from qos.clip_files import is_complete, parts_of
from qos.commands import Seek
from qos.errors import QosError
from qos.sources.secrets import redact
from qos.views.controls import CONTROLS
from qos.views.render import MODES
from qos.views.web.access import Access
from qos.views.web.form import form as sections
from qos.views.web.stage import WebStage
from qos.views.web.state import about_picture, state_of

MAX_BODY_BYTES = 256 * 1024
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_Coordinate = Annotated[float, Field(ge=0, le=100_000)]
_CHANGES = TypeAdapter(dict[str, JsonValue])


class _FrameQuery(BaseModel):
    after: int = -1
    width: int = Field(1280, ge=240, le=2560)
    height: int = Field(720, ge=240, le=1600)
    zoom: float = Field(1, ge=1, le=2)


class _Choice(BaseModel):
    mode: str = Field("overlay", pattern=f"^({'|'.join(MODES)})$")
    pixel: tuple[_Coordinate, _Coordinate] | None = None
    centre: tuple[_Coordinate, _Coordinate] | None = None


class _Place(BaseModel):
    seconds: float = Field(ge=0, le=10**9)


class _Pointer(BaseModel):
    pointer: tuple[_Coordinate, _Coordinate] | None = None


def create_app(stage: WebStage, access: Access) -> Flask:
    app = Flask(__name__)
    app.before_request(access.check)
    for kind in (HTTPException, ValidationError, QosError, OSError):
        app.register_error_handler(kind, _explain)

    @app.before_request
    def require_json() -> None:
        # No other site can send JSON without the browser asking first.
        if request.method == "POST" and not request.is_json:
            abort(415, "Send application/json.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"  # Windows' registry may say otherwise
        return response

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/form")
    def form() -> dict[str, Any]:
        controls = [
            {"name": name, **control._asdict(), "command": None} for name, control in CONTROLS.items()
        ]
        return {"sections": sections(), "controls": controls, "modes": MODES, "file": stage.edits.path.name}

    @app.get("/state")
    def state() -> dict[str, Any]:
        return state_of(stage)

    @app.get("/frame")
    def frame() -> Response:
        query = _FrameQuery.model_validate(request.args.to_dict())
        picture = stage.picture_after(query.after, query.width, query.height, query.zoom)
        if picture is None:
            return Response(status=204)
        about = json.dumps(about_picture(picture))
        return Response(picture.jpeg, mimetype="image/jpeg", headers={"X-Frame": about})

    @app.get("/snapshot")
    def snapshot() -> Response:
        name, png = stage.snapshot() or abort(409, "No frame has come yet.")
        return send_file(BytesIO(png), as_attachment=True, download_name=name)

    @app.get("/events/<event_id>/picture")
    def event_picture(event_id: str) -> Response:
        jpeg = stage.events.picture(event_id) or abort(404, "There is no such picture.")
        return Response(jpeg, mimetype="image/jpeg")

    def clips_of(event_id: str) -> dict[str, Path]:
        """Only this run's events lead to files, so the page cannot name any other."""
        if not (stage.settings.clips.path and event_id in stage.events):
            abort(404, "There is no such clip.")
        return {path.name: path for path in parts_of(stage.settings.clips, event_id)}

    @app.get("/events/<event_id>/clips")
    def clips(event_id: str) -> list[dict[str, Any]]:
        return [{"name": name, "isComplete": is_complete(path)} for name, path in clips_of(event_id).items()]

    @app.get("/events/<event_id>/clips/<name>")
    def clip(event_id: str, name: str) -> Response:
        return send_file(clips_of(event_id).get(name) or abort(404, "There is no such clip."), "video/mp4")

    @app.post("/control/<name>")
    def control(name: str) -> dict[str, Any]:
        if name not in CONTROLS:
            abort(404, "There is no such control.")
        stage.perform(name, _Pointer.model_validate_json(request.data).pointer)
        return {}

    @app.post("/seek")
    def seek() -> dict[str, Any]:
        stage.send(Seek(_Place.model_validate_json(request.data).seconds))
        return {}

    @app.post("/view")
    def choose_view() -> dict[str, Any]:
        choice = _Choice.model_validate_json(request.data)
        stage.update(**choice.model_dump(exclude_unset=True))
        return {}

    @app.post("/settings")
    def change_settings() -> dict[str, Any]:
        return stage.change(_CHANGES.validate_json(request.data))

    @app.post("/save")
    def save() -> dict[str, Any]:
        return {"saved": stage.edits.save(stage.settings)}

    return app


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, text = error.code, error.description or error.name
    elif isinstance(error, ValidationError):
        status, text = 400, error.errors()[0]["msg"]
    else:
        status, text = 500 if isinstance(error, OSError) else 400, redact(str(error))
    return Response(text, status, mimetype="text/plain")
