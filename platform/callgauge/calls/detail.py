"""What is shown of one call: its measures, its ratings, and why a file cannot be played."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.ratings import ratings
from callgauge.home import Home
from callgauge.study.calls import Call, UnusableFile
from callgauge.study.counted import excluded_raters
from callgauge.study.studies import JUDGE, find_study
from callgauge_workers.text.measures import is_of_a_party, measure_call


def measured_facts(call: Call) -> dict[str, float]:
    """Talk, silence, response times, interruptions and repeats, as far as the turns define them."""
    facts = measure_call(
        call.turns, call.duration if call.recordings else None, overlaps_known=call.overlaps_known
    )
    return {
        name: value
        for name, value in facts.items()
        if value is not None and not (call.roles_guessed and is_of_a_party(name))
    }


def call_ratings(home: Home, call: Call, *, study: str | None = None) -> pd.DataFrame:
    """Every rating of the call or its parts. ``excluded`` is null for those that count, or else says why."""
    with home.reading() as connection:
        found = find_study(connection, study)
        by_excluded_rater = sa.case((ratings.c.rater.in_(excluded_raters(found.id)), "rater excluded"))
        query = sa.select(
            *ratings.c["rubric_id", "role", "rater", "speaker", "start", "end", "turn", "value", "code"],
            sa.func.coalesce(ratings.c.excluded, by_excluded_rater).label("excluded"),
        )
        given = read_frame(
            connection, query.where(ratings.c.call_id == call.id).order_by(ratings.c.rubric_id, ratings.c.id)
        )
    rubrics = {rubric.id: rubric for rubric in found.rubrics}
    # As the rubric spells it, so that "4" and "4.0" are one answer. A judge keeps its decimals.
    values = [
        row.value if row.role == JUDGE else rubrics[row.rubric_id].classes.get(row.code, row.value)
        for row in given.itertuples()
    ]
    names = [rubrics[each].name for each in given.pop("rubric_id")]
    return given.assign(rubric=names, value=values).astype(
        {"start": float, "end": float, "rubric": "str", "value": "str"}
    )


def file_problems(call: Call) -> list[str]:
    """Why each of the call's files that cannot be played cannot, with the fix."""
    return [
        str(file)
        if file.problem
        else f"{file.name} has not been loaded. Upload it with its batch on the Runs page."
        for file in call.files
        if isinstance(file, UnusableFile)
    ]
