"""What a scan has done so far, and the files that came of it. Each answer is stored whole or not at all."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from qos.archive.tasks import Findings, Output, Piece, Plan
from qos.errors import SettingsError
from qos.files import write_atomically

NAME, FOUND = "scan.sqlite", "found"
FORMAT_VERSION = 1
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, plan TEXT NOT NULL);
    CREATE TABLE pieces (path BLOB, number INTEGER, findings TEXT NOT NULL, PRIMARY KEY (path, number));
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_PLAN, _FINDINGS = TypeAdapter(Plan), TypeAdapter(Findings)


class Record(NamedTuple):
    """Of a file."""

    plan: Plan | None
    findings: dict[int, Findings]  # by the piece's number

    @property
    def needs_plan(self) -> bool:
        return self.plan is None or bool(self.plan.trouble and self.plan.trouble.may_pass)

    def missing(self, outputs: frozenset[Output]) -> list[Piece]:
        """The pieces that are still to be examined."""
        done = {
            number
            for number, each in self.findings.items()
            if outputs <= each.outputs and not (each.trouble and each.trouble.may_pass)
        }
        return [piece for piece in (self.plan.pieces if self.plan else ()) if piece.number not in done]


def folder_of(path: str) -> str:
    """For a video's thumbnails and outputs, from the scan's folder. It is safe in a URL and a spreadsheet."""
    digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    return f"{FOUND}/{re.sub(r'[^A-Za-z0-9_]+', '-', Path(path).stem)[:40].strip('-')}-{digest}"


def _falls_short(findings: Findings, earlier: Findings) -> bool:
    """A full disk can spoil the files of a try that reached the end."""
    if findings.trouble and findings.trouble.may_pass:
        return bool(earlier.files) and findings.reached <= earlier.reached
    return findings.reached < earlier.reached


class Journal:
    """Videos go by their absolute paths. A `stamp` stands for the state of a video and the settings."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._database = folder, sqlite3.connect(folder / NAME)
        version = self._database.execute("PRAGMA user_version").fetchone()[0]
        if version == 0:
            self._database.executescript(_SCHEMA)
        elif version != FORMAT_VERSION:
            self.close()
            raise SettingsError(
                f"{folder} was scanned by a later qos-bgs. Upgrade, or choose another folder."
            )

    def read(self, path: str, stamp: str) -> Record:
        query = "SELECT plan FROM files WHERE path = ? AND stamp = ?"
        row = self._database.execute(query, (os.fsencode(path), stamp)).fetchone()
        plan = _PLAN.validate_json(row[0]) if row else None
        return Record(plan, self._findings(path) if plan and plan.pieces else {})

    def note_plan(self, path: str, stamp: str, plan: Plan) -> None:
        """What was found before goes, unless the file could not even be read."""
        key, outdated = os.fsencode(path), self._findings(path) if plan.pieces else {}
        with self._database:
            if outdated:
                self._database.execute("DELETE FROM pieces WHERE path = ?", (key,))
            self._database.execute("REPLACE INTO files VALUES (?, ?, ?)", (key, stamp, _PLAN.dump_json(plan)))
        self._delete(path, {name for findings in outdated.values() for name in findings.files})

    def note_findings(self, path: str, piece: Piece, findings: Findings, contents: Sequence[bytes]) -> None:
        """A second try that does worse than the first leaves that one's files, and is to be repeated."""
        folder, earlier = self._folder / folder_of(path), self._findings(path, piece.number).get(piece.number)
        files = dict(zip(findings.files, contents, strict=True))
        if earlier and findings.trouble and _falls_short(findings, earlier):
            findings, files = earlier._replace(trouble=findings.trouble._replace(may_pass=True)), {}
        for name, data in files.items():
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(folder / name, data, sync=True)
        with self._database:
            row = os.fsencode(path), piece.number, _FINDINGS.dump_json(findings)
            self._database.execute("REPLACE INTO pieces VALUES (?, ?, ?)", row)
        self._delete(path, set(earlier.files if earlier else ()) - set(findings.files))

    def close(self) -> None:
        self._database.close()

    def _findings(self, path: str, number: int | None = None) -> dict[int, Findings]:
        query = "SELECT number, findings FROM pieces WHERE path = ? AND number = coalesce(?, number)"
        rows = self._database.execute(query, (os.fsencode(path), number))
        return {number: _FINDINGS.validate_json(text) for number, text in rows}

    def _delete(self, path: str, names: set[str]) -> None:
        for name in names:
            (self._folder / folder_of(path) / Path(name).name).unlink(missing_ok=True)
