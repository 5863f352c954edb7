"""An upload's mapping while someone works on it: the text of its study.toml, and edits to that.

The text is all the state there is. It is kept with the upload, so it outlasts a page and a session.
"""

import json
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, ConfigDict, ValidationError, conlist
from tomlkit.exceptions import TOMLKitError

from callgauge.home import Home
from callgauge.ingest.drafting.draft import Draft
from callgauge.ingest.uploads.loading import draft_for, propose_mapping, spelled_as_stored, stored_rubrics
from callgauge_workers.errors import CallgaugeError

_STATE_FILE = ".mapping.json"
Keys = MutableMapping[str, Any]


class _Outline(BaseModel):
    model_config = ConfigDict(strict=True)


class RubricOutline(_Outline):
    scale: conlist(int, min_length=2, max_length=2) | None = None  # type: ignore[valid-type]
    labels: list[str] | None = None


class BatchOutline(_Outline):
    files: str | list[str]
    role: str = ""
    call: str = ""
    recording: str = ""
    task: str = ""
    system_version: str = ""
    ratings: dict[str, str] | None = None


class Outline(_Outline):
    """The keys that a form shows. It checks only their types, since a form passes through wrong values."""

    name: str = ""
    caller_channel: int | None = None
    rubrics: dict[str, RubricOutline] = {}
    batches: list[BatchOutline] = []


@dataclass
class Upload:
    folder: Path
    sender: str | None
    text: str
    drafted: dict[str, Any] | None = None
    """The keys as they were last drafted, by which edits are known. None for an upload's own study.toml."""
    doubts: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """Those of all its tables."""

    @property
    def outline(self) -> Outline | None:
        """None if the text is more than a form can show."""
        with suppress(TOMLKitError, ValidationError):
            return Outline.model_validate(tomlkit.parse(self.text).unwrap())
        return None

    def save(self) -> None:
        state = {key: value for key, value in asdict(self).items() if key != "folder"}
        partial = self.folder / f"{_STATE_FILE}.partial"
        try:
            partial.write_text(json.dumps(state, default=str), encoding="utf-8")
            partial.replace(self.folder / _STATE_FILE)
        except FileNotFoundError:
            raise CallgaugeError("These files are no longer here. Upload them again.") from None

    def reload(self) -> None:
        """Take up what was saved since, perhaps from another tab."""
        with suppress(FileNotFoundError):
            vars(self).update(json.loads((self.folder / _STATE_FILE).read_bytes()))

    @contextmanager
    def editing(self) -> Iterator[Keys]:
        """Yields the keys to change. Comments and all other keys stay as they are."""
        if self.outline is None:
            raise CallgaugeError("Mend the text under “Edit as study.toml” first.")
        keys = tomlkit.parse(self.text)
        yield keys
        self.text = tomlkit.dumps(keys)
        self.save()

    def _take(self, draft: Draft) -> None:
        self.drafted, self.doubts = draft.settings, draft.doubts
        self.columns = list(dict.fromkeys(name for names in draft.columns.values() for name in names))


def begin_upload(home: Home, folder: Path, sender: str | None, *, likely: str | None = None) -> Upload:
    """Draft a staged upload's mapping: for the ``likely`` study, if that has all its rubrics."""
    proposal = propose_mapping(home, folder, likely=likely)
    upload = Upload(folder, sender, proposal if isinstance(proposal, str) else proposal.toml)
    if isinstance(proposal, Draft):
        upload._take(proposal)
    upload.save()
    if upload.drafted is not None and likely is not None:
        stored = stored_rubrics(home, likely)
        if all(spelled_as_stored(name, stored) in stored for name in upload.drafted["rubrics"]):
            choose_study(home, upload, likely)
    return upload


def waiting_upload(home: Home, sender: str | None) -> Upload | None:
    """Their latest upload that is neither ingested nor discarded."""
    waiting = []
    for file in (home.folder / "uploads").glob(f"*/{_STATE_FILE}"):
        with suppress(OSError, ValueError, TypeError):
            waiting.append((file.stat().st_mtime, Upload(file.parent, **json.loads(file.read_bytes()))))
    own = (each for each in waiting if each[1].sender == sender)
    return max(own, key=lambda each: each[0], default=(0, None))[1]


def choose_study(home: Home, upload: Upload, name: str) -> None:
    """Draft again for that study, stored or new. Edits stay, but a stored rubric keeps its scale."""
    draft, stored = draft_for(home, upload.folder, name), stored_rubrics(home, name)
    with upload.editing() as keys:
        _follow(keys, upload.drafted or {}, draft.settings)
        keys["name"] = name
        for rubric, definition in keys.get("rubrics", {}).items():
            if own := stored.get(spelled_as_stored(rubric, stored)):
                for key in ("scale", "labels"):
                    put(definition, key, own.get(key))
        upload._take(draft)


def put(keys: Keys, key: str, value: Any) -> None:
    """None takes the key out."""
    if value is None:
        keys.pop(key, None)
    elif keys.get(key) != value:
        keys[key] = value


def map_column(home: Home, upload: Upload, batch: int, column: str, rubric: str | None) -> None:
    """Have a column of a batch answer that rubric, or with None, no rubric."""
    with upload.editing() as keys:
        stored, rubrics = stored_rubrics(home, keys.get("name", "")), keys.setdefault("rubrics", {})
        ratings = keys["batches"][batch].setdefault("ratings", {})
        before = next((name for name, read in ratings.items() if read == column), None)
        if rubric is not None:
            rubric = spelled_as_stored(rubric.strip(), {**rubrics, **stored})
            if ratings.get(rubric, column) != column:
                raise CallgaugeError(f"The column {ratings[rubric]} answers {rubric} already.")
            if rubric not in rubrics:
                drafted = (upload.drafted or {}).get("rubrics", {}).get(rubric)
                carried = rubrics[before].unwrap() if before and before in rubrics else None
                rubrics[rubric] = stored.get(rubric) or carried or drafted or {"scale": [1, 5]}
            ratings[rubric] = column
        if before not in (None, rubric):
            del ratings[before]
            if before not in stored and not any(
                before in each.get("ratings", {}) for each in keys["batches"]
            ):
                rubrics.pop(before, None)


def _follow(keys: Keys, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Change what was not edited, and so is still as in ``old``, to what it is in ``new``."""
    for key in dict.fromkeys([*old, *new]):
        own, before, after = keys.get(key), old.get(key), new.get(key)
        if before == after:
            continue
        if own == before:
            put(keys, key, after)
        elif all(isinstance(each, dict) for each in (own, before, after)):
            _follow(own, before, after)  # type: ignore[arg-type]
        elif key == "batches" and own and before and after and len(own) == len(before) == len(after):
            for batch in zip(own, before, after, strict=True):
                _follow(*batch)
