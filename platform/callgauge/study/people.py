"""Who is who: the one place that decides which ids are one person, and whose a call is."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import sqlalchemy as sa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, recordings, rubrics, studies

_ID_COLUMN = re.compile(
    r"(amazon|amt|mturk|turk|prolific|crowd)?(worker|turker|participant|caller)(p?id|code|number|no|nr)?"
    r"|(prolific|mturk|amt|user|speaker|subject|respondent|customer|person)(p?id|code|number|no|nr)|pid"
    r"|(caller|customer|user)phone(number|no)?|msisdn"
)
# Written where there is no id to give.
_PLACEHOLDERS = ["", "-", "?", "na", "n/a", "none", "null", "unknown", "anonymous", "anon"]
_PLACEHOLDERS += ["self", "caller", "user", "customer", "speaker", "participant"]
_MOST_IDS_OF_A_PERSON = 4
_DIGITS_OF_A_PHONE_NUMBER = 10


def id_key(person: str, *, exact: bool = False) -> str:
    """What all spellings of an id share: ``W 1362`` and ``w1362`` have one key, unless ids are ``exact``."""
    return person if exact else "".join(unicodedata.normalize("NFKC", person).casefold().split())


def loose_key(person: str) -> str:
    """What an id shares with what a spreadsheet makes of it: ``03``, ``3`` and ``3.0`` have one."""
    return re.sub(r"^0*(\d+)([.,]0)?$", r"\1", id_key(person))


def phone_digits(person: str) -> str:
    """The digits of an id that is written like a phone number, without leading zeros. Otherwise empty."""
    number = re.fullmatch(r"(?:tel:)?([+\d()./\u2010-\u2015-]{7,})", id_key(person))
    return re.sub(r"\D", "", number[1].replace("(0)", "")).lstrip("0") if number else ""


def phone_key(person: str) -> str:
    """What all ways to punctuate a whole phone number share. Of any other id, its ``id_key``."""
    digits = phone_digits(person)
    return digits if len(digits) >= _DIGITS_OF_A_PHONE_NUMBER else id_key(person)


def id_keys(ids: pd.Series, *, exact: bool = False) -> pd.Series:
    """The ``id_key`` of each. Blanks stay blank."""
    positions, distinct = ids.factorize()
    keys = pd.array([id_key(each, exact=exact) for each in distinct.tolist()], "str")
    return pd.Series(keys.take(positions, allow_fill=True), ids.index)


def is_id_column(name: str) -> bool:
    """Whether a further column of calls, such as ``WorkerId`` or ``Participant id``, names the caller."""
    return bool(_ID_COLUMN.fullmatch(re.sub(r"[\W_]", "", name.casefold())))


def ids_in_columns(extra: pd.Series) -> pd.DataFrame:
    """The ``call`` and ``id`` of each id among further columns. ``extra`` holds dictionaries, by call."""
    rows = extra.dropna()
    columns = sorted(filter(is_id_column, set().union(*rows)))
    found = [(call, str(row[name])) for name in columns for call, row in rows.items() if name in row]
    return pd.DataFrame(found, columns=["call", "id"]).astype({"call": extra.index.dtype, "id": "str"})


@dataclass(frozen=True)
class People:
    """A study's callers. A person goes by one of their ids: their ``caller_id``, if they have one."""

    ids: pd.DataFrame
    """Each spelling of a caller's ``id``, with its ``key`` and its ``person``."""
    claims: pd.DataFrame
    """Each ``call`` with each ``person`` who is said to have made it, the most credible first."""
    exact: bool

    @cached_property
    def callers(self) -> pd.Series:
        """The person who made each call, by call."""
        return self.claims.drop_duplicates("call").set_index("call")["person"]

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return dict(zip(self.ids["key"].tolist(), self.ids["person"].tolist(), strict=True))

    def person(self, spelling: str) -> str | None:
        """The caller who has this id, if any does."""
        return self._by_key.get(id_key(spelling, exact=self.exact))

    def ids_of(self, spelling: str) -> list[str]:
        """All ids of the caller who has this one."""
        return sorted(self.ids.loc[self.ids["person"] == self.person(spelling), "id"])

    def calls_of(self, spelling: str) -> set:
        """The calls that the person with this id made, or says that they made."""
        return set(self.claims.loc[self.claims["person"] == self.person(spelling), "call"].tolist())


def identify(named: pd.DataFrame, rated: pd.DataFrame, *, exact: bool = False) -> People:
    """Work out who made each call. Both frames have the columns ``call`` and ``id``.

    ``named`` are the ids that tables give to calls, ``caller_id`` first. ``rated`` are those who rated a call
    as its caller, with whether their work ``counts``. The ids of one call are one person's, except where that
    looks like a mistake: then the call is claimed by several people.
    """
    given = pd.concat([named.assign(rater=False, counts=True), rated.assign(rater=True)], ignore_index=True)
    given = given.dropna(subset="id").astype({"id": "str", "counts": bool})
    given["key"] = id_keys(given["id"], exact=exact)
    given = given[~given["key"].str.lower().isin(_PLACEHOLDERS)]
    given["node"], keys = given["key"].factorize()
    given["place"] = given["call"].factorize()[0]
    credible = _credible(given.sort_values(["rater", "counts"], ascending=[True, False], kind="stable"))
    pairs = _same_person(credible)
    person = _components(pairs["node"], pairs["node_other"], len(keys))
    # The name is chosen by what the ids are, and not by the order in which they came.
    ids = credible.assign(further=credible.duplicated("place"), group=person[credible["node"]])
    ids = ids.drop_duplicates(["id", "rater", "further"]).sort_values(["rater", "further", "id"])
    names = ids.drop_duplicates("group").set_index("group")["id"]
    claims = credible.assign(group=person[credible["node"]]).drop_duplicates(["place", "group"])
    return People(
        ids.assign(person=ids["group"].map(names)).drop_duplicates("id")[["id", "key", "person"]],
        claims.assign(person=claims["group"].map(names).astype("str"))[["call", "person"]],
        exact,
    )


def _pairs(given: pd.DataFrame) -> pd.DataFrame:
    """Each id that a table gives to a call, beside each other id of that call."""
    # Most calls have one id alone, and so no pair.
    has_several = given["node"] != given.groupby("place")["node"].transform("first")
    rows = given.loc[given["place"].isin(given["place"][has_several]), ["place", "node", "rater", "counts"]]
    rows = rows.drop_duplicates(["place", "node", "rater"])
    pairs = rows.loc[~rows["rater"], ["place", "node"]].merge(
        rows.rename(columns={"node": "node_other"}), on="place"
    )
    return pairs[pairs["node"] != pairs["node_other"]]


def _credible(given: pd.DataFrame) -> pd.DataFrame:
    """Without ids that stand for everyone, and rejected claims to a call that is known to be another's."""
    pairs = _pairs(given)
    ends = np.unique(np.sort(pairs[["node", "node_other"]].to_numpy(int), axis=1), axis=0)
    partners = pd.Series(ends.ravel()).value_counts()
    stand_ins = partners.index[partners > max(_MOST_IDS_OF_A_PERSON, len(partners) / 3)]
    given = given[~given["node"].isin(stand_ins)]
    vouched = given[given["rater"] & given["counts"]]
    # A caller's id is spoken for once some call of theirs has a rater whose work counts.
    named = given[~given["rater"]]
    known = named.loc[named["place"].isin(vouched["place"]), "node"]
    taken = pd.concat([vouched["place"], named.loc[named["node"].isin(known), "place"]])
    return given[given["counts"] | ~given["place"].isin(taken)]


def _same_person(given: pd.DataFrame) -> pd.DataFrame:
    pairs = _pairs(given)
    raters = given[given["rater"]].drop_duplicates(["place", "node"])
    # Where two workers' ids meet in a call, one of them has more likely mistyped the call's.
    workers = given[given["node"].isin(raters["node"])].drop_duplicates(["place", "node"])
    disputed = workers.loc[workers.duplicated("place"), "place"]
    pairs = pairs[~(pairs["place"].isin(disputed) & pairs["node_other"].isin(raters["node"]))]
    pairs = pairs[~(pairs["place"].isin(disputed) & pairs["node"].isin(raters["node"]))]
    # The same goes for a pair whose ids each have another partner, in more calls or as many.
    seen = pairs.groupby(["node", "node_other"]).size().rename("calls").reset_index()
    rivalled = seen["node_other"].isin(raters["node"]).to_numpy()
    of_raters = seen[rivalled]
    for end, other in (("node", "node_other"), ("node_other", "node")):
        calls_of_end = of_raters.groupby(end)["calls"]
        rivalled = rivalled & seen.index.isin(
            of_raters.index[
                (of_raters.groupby(end)[other].transform("size") > 1)
                & (of_raters["calls"] <= calls_of_end.transform("sum") - of_raters["calls"])
            ]
        )
    return seen[~rivalled]


def _components(first: pd.Series | np.ndarray, second: pd.Series | np.ndarray, size: int) -> np.ndarray:
    """Numbers each node's connected component, in the order of the components' first nodes."""
    edges = (np.asarray(first, int), np.asarray(second, int))
    return connected_components(coo_array((np.ones(len(first), bool), edges), (size, size)), False)[1]


def has_exact_ids(connection: sa.Connection, study_id: int) -> bool:
    """Whether the study says that ids which differ in case or spacing are different people's."""
    settings = connection.scalar(sa.select(studies.c.settings).where(studies.c.id == study_id))
    return bool(settings and settings.get("exact_ids"))


def load_people(
    connection: sa.Connection,
    study_id: int,
    *,
    exact: bool | None = None,
    accepted: pd.DataFrame | None = None,
) -> People:
    """A stored study's callers, with calls by their ids. ``exact`` defaults to the study's setting.

    ``accepted`` saves reading them again: the ``call`` and rater's ``id`` of callers' accepted ratings.
    """
    in_study = calls.c.study_id == study_id
    named = sa.select(calls.c.id.label("call"), calls.c.caller.label("id"))
    further = connection.execute(
        sa.select(calls.c.id, calls.c.extra).where(in_study, calls.c.extra.is_not(None))
    )
    extra = dict(further.all())
    own = sa.select(ratings.c.call_id.label("call"), ratings.c.rater.label("id")).where(
        ratings.c.rubric_id.in_(sa.select(rubrics.c.id).where(rubrics.c.study_id == study_id)),
        ratings.c.role == "caller",
    )
    if accepted is None:
        accepted = read_columns(connection, own.where(ratings.c.excluded.is_(None)))
    refused = read_columns(connection, own.where(ratings.c.excluded.is_not(None)))
    rated = pd.concat([accepted.assign(counts=True), refused.assign(counts=False)]).drop_duplicates()
    return identify(
        pd.concat(
            [
                read_columns(connection, named.where(in_study, calls.c.caller.is_not(None))),
                ids_in_columns(pd.Series(list(extra.values()), pd.Index(list(extra), int), object)),
            ]
        ),
        rated.sort_values("id", kind="stable"),
        exact=has_exact_ids(connection, study_id) if exact is None else exact,
    )


def call_groups(connection: sa.Connection, study_id: int, people: People | None = None) -> pd.Series:
    """A number for each call, by its id, which it shares with all that have its caller or its recording.

    Folds keep such a group whole, and intervals count it as one sample. The numbers follow the names of the
    callers, and then of the calls that have none, so they do not depend on the order of ingests.
    """
    people = people or load_people(connection, study_id)
    stored = read_columns(connection, sa.select(*calls.c["id", "name"]).where(calls.c.study_id == study_id))
    stored["caller"] = people.callers.reindex(stored["id"]).array
    ids = pd.Index(stored.sort_values(["caller", "name"])["id"])
    # One empty or corrupt file is like any other, and links nothing.
    heard = pd.concat(
        read_columns(
            connection,
            sa.select(calls.c.id.label("call"), link.label("recording"))
            .select_from(calls.join(recordings, recordings.c.id == link))
            .where(calls.c.study_id == study_id, recordings.c.problem.is_(None)),
        )
        for link in (calls.c.recording_id, calls.c.video_id)
    )
    places, firsts = [], []
    for links, shared in ((people.claims, "person"), (heard, "recording")):
        place = pd.Series(ids.get_indexer(pd.Index(links["call"])))
        places.append(place)
        firsts.append(place.groupby(links[shared].factorize()[0]).transform("first"))
    return pd.Series(_components(pd.concat(places), pd.concat(firsts), len(ids)), ids)
