"""Who an expert is. A name alone proves nothing: it takes a login, or the secret of a personal link."""

import sqlalchemy as sa

from callgauge.collect.refusals import Invalid, Refusal
from callgauge.collect.sessions import Session, add_session, new_secret, writing
from callgauge.db.tables.collecting import sessions
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import studies
from callgauge.home import Home
from callgauge.study.forgotten import Forgotten
from callgauge.study.people import has_exact_ids, id_key
from callgauge.study.studies import Study, find_study
from callgauge_workers.errors import CallgaugeError

LONGEST_NAME = 100
LINK_PREFIX = "/collect/"

_OF_EXPERTS = sessions.select().where(sessions.c.collection_id.is_(None))


def invite_expert(home: Home, name: str, *, study: str | None = None) -> str:
    """Make an expert's personal link to the rating page. Whoever has the link rates as that expert.

    Args:
        name: The expert's name. Asking again gives the same link.
        home, study: See ``help(callgauge)``.

    Returns:
        The path of the link, to put after the address of the rating server.

    Example:
        >>> invite_expert(home, "Dana") == invite_expert(home, "Dana")
        True
    """
    name = _checked(name)
    with writing(home) as connection:
        found = _locked_study(connection, study)
        session = _ensure_session(connection, found, _known_spelling(connection, found, name) or name)
        secret = session.secret or new_secret()
        connection.execute(sessions.update().where(sessions.c.id == session.id).values(secret=secret))
    return LINK_PREFIX + secret


def revoke_expert(home: Home, name: str, *, study: str | None = None) -> None:
    """End an expert's personal link. Their ratings stay.

    Args:
        name: The expert's name.
        home, study: See ``help(callgauge)``.

    Example:
        >>> link = invite_expert(home, "Dana")
        >>> revoke_expert(home, "Dana")
        >>> invite_expert(home, "Dana") == link
        False
    """
    with writing(home) as connection:
        found = _locked_study(connection, study)
        session = expert_named(connection, found, _known_spelling(connection, found, name) or name)
        if session is None or session.secret is None:
            raise CallgaugeError(f"{name} has no personal link in the study {found.name}.")
        connection.execute(sessions.update().where(sessions.c.id == session.id).values(secret=None))


def register_expert(home: Home, typed: str, study: str) -> str:
    """Give a name that no expert has yet to whoever typed it, and return their secret."""
    name = _checked(typed)
    with writing(home) as connection:
        found = _locked_study(connection, study)
        if _known_spelling(connection, found, name):
            raise Invalid(
                "An expert already has this name. Choose another, or if it is yours, open your personal "
                "link. `callgauge collect --expert NAME` prints it."
            )
        _refuse_forgotten(connection, found, name)
        return add_session(connection, study_id=found.id, rater=name, secret=new_secret()).secret


def signed_in_expert(home: Home, login: str, study: Study) -> Session:
    """The session of someone whom a proxy has signed in. It gets no secret, so their role always applies."""
    with home.reading() as connection:
        if session := expert_named(connection, study, login):
            return session
    with writing(home) as connection:
        return _ensure_session(connection, _locked_study(connection, study.name), login)


def expert_named(connection: sa.Connection, study: Study, name: str) -> Session | None:
    return connection.execute(_OF_EXPERTS.filter_by(study_id=study.id, rater=name)).first()


def expert_with_secret(connection: sa.Connection, secret: str) -> Session | None:
    return connection.execute(_OF_EXPERTS.filter_by(secret=secret)).first()


def _checked(typed: str) -> str:
    name = " ".join(typed.split())
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise Invalid(f"A rater's name has 1 to {LONGEST_NAME} printable characters.")
    return name


def _locked_study(connection: sa.Connection, name: str | None) -> Study:
    """On PostgreSQL, the lock is what keeps two people from taking one name at once."""
    study = find_study(connection, name)
    connection.execute(
        sa.select(studies.c.id).where(studies.c.id == study.id).with_for_update(key_share=True)
    )
    return study


def _ensure_session(connection: sa.Connection, study: Study, name: str) -> Session:
    _refuse_forgotten(connection, study, name)
    return expert_named(connection, study, name) or add_session(connection, study_id=study.id, rater=name)


def _refuse_forgotten(connection: sa.Connection, study: Study, name: str) -> None:
    if Forgotten(connection, study.name).people([name], "rater"):
        raise Refusal("The person of this name asked to be forgotten, so nothing can be stored under it.")


def _known_spelling(connection: sa.Connection, study: Study, name: str) -> str | None:
    rated = sa.select(ratings.c.rater).where(
        ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics]), ratings.c.role == "expert"
    )
    invited = _OF_EXPERTS.filter_by(study_id=study.id).with_only_columns(sessions.c.rater)
    exact = has_exact_ids(connection, study.id)
    known = sorted(connection.scalars(sa.union(rated, invited)))
    alike = [each for each in known if id_key(each, exact=exact) == id_key(name, exact=exact)]
    return name if name in alike else next(iter(alike), None)
