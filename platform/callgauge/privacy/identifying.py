"""From the one id that `forget` is given to all the ids of that person."""

from typing import NamedTuple

import sqlalchemy as sa

from callgauge.db.tables.ratings import ratings
from callgauge.ingest.ledger.claims import people_of
from callgauge.ingest.ledger.history import latest_ingest, read_ledger
from callgauge.privacy.redacting import in_study
from callgauge.privacy.traces import rater_ids
from callgauge.study.forgotten import (
    EVERY_STUDY,
    Forgotten,
    Side,
    forget_id,
    forget_theirs,
    tell_apart,
    this_study,
)
from callgauge.study.mentions import UNMISTAKABLE_LENGTH, is_distinctive
from callgauge.study.people import People, id_key, load_people, loose_key, phone_digits, phone_key
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError

_FEWEST_SHARED_DIGITS = 7


class _Known(NamedTuple):
    """The ids of one study."""

    study_id: int
    callers: list[People]
    """By the database, and by the ledger, which also knows callers who left every question blank."""
    raters: set[str]
    listeners: set[str]
    """The raters in another role than the caller's."""

    @property
    def ids(self) -> set[str]:
        return self.raters.union(*(people.ids["id"] for people in self.callers))

    def spellings(self, person: str, among: set[str]) -> set[str]:
        exact = self.callers[0].exact
        return {each for each in among if id_key(each, exact=exact) == id_key(person, exact=exact)}

    def as_caller(self, ids: set[str]) -> set[str]:
        return {other for people in self.callers for person in ids for other in people.ids_of(person)}


def record_person(
    connection: sa.Connection, person: str, names: list[str], study: str | None, role: str | None
) -> tuple[list[str], list[str]]:
    """Record the person as forgotten in the studies ``names``.

    Returns their ids, the given one first, and the phone numbers that may be theirs too but are left alone.
    """
    known = {name: _known_in(connection, name) for name in names}
    if role is None and not is_distinctive(person):
        _refuse_namesakes(person, known)
    side: Side = "caller" if role == "caller" else "rater" if role == "rater" else "person"
    all_ids = set[str]().union(*(each.ids for each in known.values()))
    typed = {person} | {
        other for other in all_ids if phone_digits(other) and phone_key(other) == phone_key(person)
    }
    similar = _similar_numbers(person, all_ids - typed)
    is_known = id_key(person) in map(id_key, all_ids) or len(typed) > 1
    if (
        similar
        and not is_known
        and not any(Forgotten(connection, name).people([person], side) for name in names)
    ):
        raise CallgaugeError(
            f"Nobody has the id {person}, so nothing was erased. "
            f"If you mean {' or '.join(similar)}, run `forget` with that."
        )
    # A marketplace's id is theirs in every study. One that a study made up, such as P44, only there.
    lasting = typed | {
        other
        for each in known.values()
        for other in each.as_caller(typed if side != "rater" else set())
        if len(other) >= UNMISTAKABLE_LENGTH or (other in each.raters and is_distinctive(other))
    }
    found = set(lasting)
    for each in known.values():
        everyone = each.ids
        spelled = {spelling for one in lasting for spelling in each.spellings(one, everyone)}
        further = each.as_caller(lasting) - spelled if side != "rater" else set()
        forget_theirs(connection, each.study_id, further)
        found |= further | spelled
        for spelling in spelled:
            forget_id(connection, spelling, side, this_study(each.study_id))
            # A spreadsheet may yet turn their 03 into 3.
            if (stripped := loose_key(spelling)) not in map(id_key, everyone):
                forget_id(connection, stripped, side, this_study(each.study_id))
        for one in lasting | further if each.callers[0].exact else ():
            tell_apart(
                connection,
                each.study_id,
                one,
                {other for other in everyone - spelled - further if id_key(other) == id_key(one)},
            )
    for one in lasting:
        forget_id(connection, one, side, study or EVERY_STUDY)
    return [person, *sorted(found - {person})], [other for other in similar if other not in found]


def _similar_numbers(person: str, ids: set[str]) -> list[str]:
    """Those that are this phone number with or without a country's or area's code."""
    digits = phone_digits(person)
    pairs = {other: sorted((digits, phone_digits(other)), key=len) for other in ids} if digits else {}
    return sorted(
        other
        for other, (short, long) in pairs.items()
        if len(short) >= _FEWEST_SHARED_DIGITS and long.endswith(short)
    )


def _known_in(connection: sa.Connection, name: str) -> _Known:
    study_id = find_study(connection, name).id
    callers = [load_people(connection, study_id)]
    if latest := latest_ingest(connection, study_id):
        callers.append(people_of(read_ledger(connection, latest.id)))
    listeners = (
        sa.select(ratings.c.rater).distinct().where(in_study(ratings, study_id), ratings.c.role != "caller")
    )
    return _Known(study_id, callers, rater_ids(connection, study_id), set(connection.scalars(listeners)))


def _refuse_namesakes(person: str, known: dict[str, _Known]) -> None:
    """Callers and experts are often numbered separately, and each study numbers its own."""
    bearers = [
        f"{who} in {name}"
        for name, each in known.items()
        for who, found in (
            ("a caller", each.as_caller({person})),
            ("an expert or crowd worker", each.spellings(person, each.listeners)),
        )
        if found
    ]
    if len(bearers) > 1:
        raise CallgaugeError(
            f"{person} is the id of {' and '.join(bearers)}. "
            "They may be different people, so nothing was erased. "
            "Say which with --study NAME, --role caller or --role rater, or erase them all with --role any."
        )
