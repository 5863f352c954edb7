"""Which of a collection's workers can be approved, and whom a person should look at. Nobody is rejected."""

import os
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from callgauge.collect.collections import find_collection
from callgauge.collect.enrolment import ANONYMOUS, MARKETPLACE_ID
from callgauge.collect.sessions import SKIPPED
from callgauge.db.frames import read_frame
from callgauge.db.schema import now
from callgauge.db.tables.collecting import collections, items, sessions
from callgauge.home import Home
from callgauge.output_folder import fill_folder
from callgauge.ratings.raters import FLAGS, rater_quality
from callgauge.spreadsheet import safe_csv

_MOST_SOUND_FAILURES = 2

REASONS = FLAGS | {
    "excluded": "is excluded",
    "unfinished": "did not finish",
    "sound_check": "failed the sound check three times or more",
    "skipped": "could not play a recording",
    "nothing_rated": "finished with no rating that counts",
}


def approval_list(home: Home, name: str | None = None, *, study: str | None = None) -> pd.DataFrame:
    """List which of a collection's workers to approve, and which to review.

    Args:
        name: The collection's name. It is needed only if there are several.
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each worker who finished or gave up: the ``decision``, its ``reasons``, and their finished
        ``sessions``.

    Example:
        >>> _ = open_collection(home)
        >>> approval_list(home).empty  # Nobody has come yet.
        True
    """
    with home.reading() as connection:
        collection = find_collection(home, connection, name, study)
        of_session = items.c.session_id == sessions.c.id
        work = read_frame(
            connection,
            sa.select(
                *sessions.c["rater", "name"],
                sessions.c.finished_at.is_not(None).label("finished"),
                ((sessions.c.held_until > now()) & collections.c.secret.is_not(None)).label("active"),
                (sessions.c.sound_failures > _MOST_SOUND_FAILURES).label("sound_check"),
                sa.exists().where(of_session, items.c.excluded == SKIPPED).label("skipped"),
                (~sa.exists().where(of_session, items.c.excluded.is_(None))).label("nothing_rated"),
            )
            .join_from(sessions, collections)
            .where(collections.c.id == (collection.id or 0))
            .order_by(sessions.c.id),
        )
    quality = rater_quality(home, study=study).set_index("rater")
    rows = []
    for worker, own in work[~work["active"].eq(True)].groupby("rater"):
        finished = own[own["finished"].eq(True)]
        reasons = [each for each in ("sound_check", "skipped", "nothing_rated") if finished[each].any()]
        if finished.empty:
            reasons.append("unfinished")
        if worker in quality.index:
            reasons += [*quality.at[worker, "flags"], *["excluded"] * int(quality.at[worker, "excluded"])]
        rows.append((worker, "review" if reasons else "approve", tuple(reasons), tuple(finished["name"])))
    return pd.DataFrame(rows, columns=["worker", "decision", "reasons", "sessions"])


def write_approval_lists(
    home: Home, folder: str | os.PathLike[str], name: str | None = None, *, study: str | None = None
) -> pd.DataFrame:
    """Write ``approve.txt`` and ``review.txt``, with a worker's id on each line, and ``workers.csv``.

    Args:
        folder: Where to write them.
        name: The collection's name. It is needed only if there are several.
        home, study: See ``help(callgauge)``.

    Returns:
        The ``approval_list``.

    Example:
        >>> _ = open_collection(home)
        >>> write_approval_lists(home, "payment").empty
        True
    """
    workers = approval_list(home, name, study=study)

    def ids(decision: str) -> bytes:
        chosen = workers.loc[workers["decision"] == decision, "worker"]
        # A survey's caller may have no id, or one that no marketplace would know.
        named = ("".join(worker.split()) for worker in chosen if not worker.startswith(ANONYMOUS))
        return "".join(f"{worker}\n" for worker in named if MARKETPLACE_ID.fullmatch(worker)).encode()

    in_words = workers.assign(
        reasons=["; ".join(REASONS[reason] for reason in reasons) for reasons in workers["reasons"]],
        sessions=[" ".join(names) for names in workers["sessions"]],
    )
    files = {
        "approve.txt": lambda: ids("approve"),
        "review.txt": lambda: ids("review"),
        "workers.csv": lambda: safe_csv(in_words).encode("utf-8-sig"),
    }
    fill_folder(Path(folder).expanduser(), "listed", files)
    return workers
