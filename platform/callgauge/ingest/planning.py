"""Works out the ledger that an ingest would leave, before the database is locked."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.db.tables.ingests import ingests
from callgauge.ingest.contents import Contents
from callgauge.ingest.files import list_files
from callgauge.ingest.ledger.forgetting import (
    Cleaned,
    find_theirs,
    with_redacted_names,
    without_calls,
    without_forgotten,
)
from callgauge.ingest.ledger.history import current_ledger, latest_ingest
from callgauge.ingest.ledger.ledger import UPLOAD, Ledger, empty_ledger, ledger_of
from callgauge.ingest.ledger.recognising import Heard, call_contents, heard_in
from callgauge.ingest.ledger.updating import updated
from callgauge.ingest.locating import media_files
from callgauge.ingest.recordings import Reach, offered_folders
from callgauge.ingest.unlisted import check_unlisted
from callgauge.study.forgotten import Forgotten
from callgauge.study.studies import Study, find_study, study_names


class Seen(NamedTuple):
    """The state of a study on which an ingest builds."""

    study: Study | None
    latest: sa.Row[Any] | None
    forgotten: Forgotten

    @property
    def version(self) -> tuple[object, ...]:
        """Ratings from the rating page make no difference to it."""
        return self.study and (self.study.id, self.study.base_revision), self.latest, len(self.forgotten)


def look(connection: sa.Connection, name: str) -> Seen:
    study = find_study(connection, name) if name in study_names(connection) else None
    return Seen(study, latest_ingest(connection, study.id) if study else None, Forgotten(connection, name))


class Plan(NamedTuple):
    folder: str
    """What the ledger calls the folder."""
    cleaned: Cleaned
    has_new_files: bool
    unmasked: set[str]
    """The stored calls that the files show for the first time to be a forgotten person's."""
    notes: list[str]
    news: list[str]
    """Notes that hold for this ingest only, and not for the next of the same files."""


def plan_ingest(
    connection: sa.Connection, seen: Seen, contents: Contents, origin: str | None, reach: Reach
) -> Plan:
    """``origin`` is the folder's path, or None for an upload."""
    old, forgotten = current_ledger(connection, seen.study) if seen.study else empty_ledger(), seen.forgotten
    folder = forgotten.redact(origin or _next_upload(old))
    # A file that cannot be read for now is no reason to withdraw what it said.
    in_folder, broken = forgotten.redact([list(list_files(contents.folder)), contents.broken])
    new = with_redacted_names(ledger_of(contents, folder), forgotten)
    suspects = forgotten.calls(new.mentions["call"]) if forgotten else set()
    heard = _heard(contents, reach, new, suspects) if suspects else {}
    # Where a stranger's call in another folder has its name, a forgotten call must not be joined to that.
    if shared := suspects and suspects & set(old.mentions.loc[old.mentions["folder"] != folder, "call"]):
        shared &= find_theirs(new, forgotten, before=old, heard=heard, by_name_alone=False).calls
        new, heard = without_calls(new, shared), {call: heard[call] for call in heard.keys() - shared}
    before = sa.exists().where(
        ingests.c.study_id == (seen.study and seen.study.id), ingests.c.folder == folder
    )
    again = bool(origin and connection.scalar(sa.select(before)))
    update = updated(old, new, in_folder, broken, contents.folder, again=again)
    cleaned = without_forgotten(update.ledger, forgotten, before=old, heard=heard)
    notes, news = list(contents.notes), [*update.notes, *check_unlisted(old, cleaned.ledger, folder)]
    calls, ratings = (
        len(cleaned.theirs.calls | shared),
        len(update.ledger.rows["ratings"]) - len(cleaned.ledger.rows["ratings"]),
    )
    if calls or ratings:
        notes.append(f"Left out, as from or about forgotten people: calls {calls:,}, ratings {ratings:,}.")
    stored = old.mentions["call"]
    # A stranger's chat may have stood on that line before.
    unmasked = {
        name
        for name, was in call_contents(old, set(stored[stored.isin(cleaned.theirs.calls)]), forgotten).items()
        if not (was.nameless and was.words) or was.words & cleaned.contents[name].words
    }
    if unmasked:
        news.append(
            "Some stored calls turn out to be a forgotten person's, and are taken out. "
            "Run `callgauge forget` for them again, to wipe the files."
        )
    return Plan(folder, cleaned, update.has_new_files, unmasked, notes, news)


def _heard(contents: Contents, reach: Reach, ledger: Ledger, names: set[str]) -> Heard:
    folders = [contents.folder, *offered_folders(contents.folder, contents.settings, reach)]
    files = {each / file for each in folders for file in media_files(list_files(each))}
    return heard_in(files, contents.folder, ledger, names)


def _next_upload(ledger: Ledger) -> str:
    numbers = (int(folder.removeprefix(UPLOAD)) for folder in ledger.settings if folder.startswith(UPLOAD))
    return f"{UPLOAD}{max(numbers, default=0) + 1}"
