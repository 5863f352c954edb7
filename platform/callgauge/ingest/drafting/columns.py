"""Guesses which of a batch's columns hold the call, the ratings and the rest."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from callgauge.ingest.drafting import checks
from callgauge.ingest.drafting.kinds import ColumnKinds
from callgauge.ingest.drafting.questions import families_of, name_qualities, rubric_name, share
from callgauge.ingest.drafting.scales import guess_rubric
from callgauge.ingest.drafting.sheets import as_sheet, without_summaries
from callgauge.ingest.locating import names_a_recording
from callgauge.ingest.sources.answers import questions_of
from callgauge.ingest.sources.assignments import USUAL_COLUMNS, USUAL_NAMES
from callgauge.ingest.sources.attention import Guessed, guess_attention_checks
from callgauge.ingest.sources.slots import items_of
from callgauge.ingest.sources.stretches import stretch_columns
from callgauge.ingest.tables import qualtrics
from callgauge.ingest.tables.spelling import listed, name_key, words_of
from callgauge.ingest.tables.table import Table

_FACTS = {
    "task": ("task", "scenario", "task_name"),
    "system_version": ("system_version", "version", "system", "model", "condition", "system_id", "variant"),
    "turn": ("turn",),
}
_LONG = {
    "rubric": ("rubric", "question", "dimension", "criterion", "metric", "aspect"),
    "value": ("value", "rating", "score", "answer", "response"),
}
USUAL_HEADINGS = [*USUAL_NAMES, "call_id", "call", *_LONG["rubric"], *_LONG["value"]]
_NO_QUESTIONS = set(map(name_key, [*USUAL_NAMES, "Approve", "Reject", "RequesterFeedback", "Timestamp"]))


class ColumnGuess:
    """``keys`` is the batch's section of study.toml, and ``answers`` is what was answered to each rubric.

    ``known_calls`` and ``participants`` are the ids, in lower case, that the folder's other files hold.
    """

    def __init__(self, table: Table, known_calls: set[str], participants: set[str]) -> None:
        self._table, self._kinds = table, ColumnKinds(table, known_calls)
        self.keys: dict[str, Any] = {}
        self.answers: dict[str, pd.Series] = {}
        self.wording: dict[str, str] = {}
        self.doubts = (
            [f"left out, since they share a name: {listed(table.repeated)}."] if table.repeated else []
        )
        own = _NO_QUESTIONS | (set(map(name_key, qualtrics.OWN_COLUMNS)) if table.is_survey else set())
        # The questions that nothing has claimed yet.
        self._free = {
            name: values for name, values in questions_of(table).items() if name_key(name) not in own
        }
        self._guess_facts()
        self._guess_rater(participants)
        self._add_checks(guess_attention_checks(table, self._free))
        comments = [name for name, values in self._free.items() if checks.is_comment(table, name, values)]
        self._comments = {name: self._free.pop(name) for name in comments}
        if not (self._guess_several_calls() or self._guess_column_per_call()):
            self._guess_one_call()
        self._take_comments()
        self.keys = {key: self.keys[key] for key in ("call", *self.keys) if key in self.keys}

    def _claim(self, key: str, column: str) -> None:
        self.keys[key] = column
        self._free.pop(column, None)

    def _guess_facts(self) -> None:
        for key, names in _FACTS.items():
            spellings = [prefix + name for name in names for prefix in ("Input.", "Answer.", "")]
            if column := self._table.find(*spellings):
                self._claim(key, column)
        if "turn" not in self.keys and (stretch := stretch_columns(self._table)):
            self._claim("start", stretch[0])
            self._claim("end", stretch[1])

    def _guess_rater(self, participants: set[str]) -> None:
        usual = self._table.find(*USUAL_COLUMNS["rater"])
        if usual and usual != self._table.find("ResponseId"):
            return
        wording = self._table.wording
        sure = [
            name
            for name, values in self._free.items()
            if share(values.str.lower(), participants.__contains__) > 0.5
        ]
        sure += [name for name in self._free if "prolific" in wording.get(name, "").lower()]
        likely = [name for name, values in self._free.items() if self._kinds.may_name_raters(name, values)]
        if sure or likely:
            self._claim("rater", (sure or likely)[0])
            self.doubts += [] if sure else [f"is {likely[0]} the column that names the rater?"]
        elif usual:
            self.doubts.append("no column names the participant, so each response is its own rater.")

    @property
    def _has_rater(self) -> bool:
        return "rater" in self.keys or bool(self._table.find(*USUAL_COLUMNS["rater"]))

    def _guess_several_calls(self) -> bool:
        """Numbered columns of answers, with the calls in numbered columns too, or listed in one cell."""
        families = families_of(self._free)
        stacks = {
            template: pd.concat(members.values(), ignore_index=True) for template, members in families.items()
        }
        by_numbers = defaultdict(list)
        for template, members in families.items():
            by_numbers[frozenset(members)].append(template)
        # Each column that may name the calls: with those, and the families that may answer about them.
        candidates = {name: (stacks[name], by_numbers[frozenset(families[name])]) for name in families}
        for name, values in self._free.items() if families else ():
            if share(values, lambda text: bool(re.search(r"^[\[(]|[|,;]", text))) > 0.5:
                lists = values.dropna().map(items_of)
                fitting = [other for other in families if len(families[other]) == lists.map(len).max()]
                candidates[name] = lists.explode().astype("str"), fitting
        likeness = {call: self._kinds.call_likeness(call, values) for call, (values, _) in candidates.items()}
        for call in sorted(
            (call for call in candidates if likeness[call] >= 1), key=lambda call: -likeness[call]
        ):
            calls, alike = candidates[call]
            facts = {
                key: name for key, names in _FACTS.items() for name in alike if rubric_name(name) in names
            }
            if self._take_ratings(
                {name: stacks[name] for name in alike if name not in (call, *facts.values())}
            ):
                self.keys |= {"call": call, **facts}
                rubrics = list(self.keys["ratings"])
                scale = (guess_rubric(self.answers[rubrics[0]]) or {}).get("scale", (0, 0))
                gold = checks.guess_gold_items(self._table, self._free, calls, scale)
                self._add_checks(gold, {"rubric": rubrics[0]} if rubrics[1:] else {})
                return True
        return False

    def _guess_column_per_call(self) -> bool:
        """Where a row is a rater's and no column names a call, the columns of answers are the calls."""
        likeness = {name: self._kinds.call_likeness(name, values) for name, values in self._free.items()}
        columns = without_summaries(self._kinds.rating_columns(self._free))
        others = [name for name in self._free if name not in columns and likeness[name] >= 0]
        like_calls = (values for name, values in self._free.items() if likeness[name] >= 1)
        if len(columns) < 2 or any("scale" not in (guess_rubric(values) or {}) for values in like_calls):
            return False
        columns = self._alike(columns)
        sheet = as_sheet(columns, "{call}", self._kinds.known_calls, self._table.wording)
        calls = list(next(iter(sheet.values())))
        known = (
            share(pd.Series(calls), lambda call: self._kinds.is_known(call) or names_a_recording(call)) > 0.5
        )
        wordings = {self._table.wording.get(column, column) for column in columns}
        asks_alike = len(wordings) == len(sheet) or bool(self._table.wording and len(sheet) > 1)
        unnamed = self._has_rater and not self._table.find("HITId") and not name_qualities(calls)
        if not (
            known
            or asks_alike
            or (unnamed and not any(self._kinds.names_rows(name, self._free[name]) for name in others))
        ):
            return False
        if not self._has_rater and others:
            self._claim("rater", others[0])
        self.keys |= {"call": "{call}", "calls": calls}
        self.doubts.append(f"each of the columns {listed(columns, 3)} is taken as one call's.")
        return self._take_sheet(sheet)

    def _alike(self, columns: list[str]) -> list[str]:
        """Without questions about the rater: those that name no known call, or that are asked only once."""
        times_asked = Counter(self._table.wording.get(column) for column in columns)
        known = [column for column in columns if self._kinds.is_known(column)]
        repeated = [column for column in columns if times_asked[self._table.wording.get(column)] > 1]
        return next(some for some in (known, repeated, columns) if len(some) > 1)

    def _guess_one_call(self) -> None:
        likeness = {name: self._kinds.call_likeness(name, values) for name, values in self._free.items()}
        best = max(
            likeness,
            key=lambda name: (likeness[name], self._kinds.names_rows(name, self._free[name])),
            default=None,
        )
        call = best if best and likeness[best] >= 1 else self._table.find("HITId") or best
        if best and call == best and likeness[best] < 1 and not self._may_name_calls(best):
            # Each response to a survey may be about a call of its own.
            call = self._table.find("ResponseId")
        if call is None:
            return
        if likeness.get(call, 0) < 4:
            self.doubts.append(f"is {call} the column that names the call?")
        self._claim("call", call)
        for name, values in list(self._free.items()):
            if share(values, names_a_recording) > 0.5:
                key = "video" if "video" in words_of(name) and "recording" in self.keys else "recording"
                self._claim(key, self.keys.get(key, name))
        rubric, value = (self._table.find(*names) for names in _LONG.values())
        if rubric in self._free and value in self._free and self._free[str(rubric)].nunique() <= 50:
            self.keys |= {"rubric": rubric, "value": value}
            by_rubric = self._free[str(value)].groupby(self._free[str(rubric)], sort=False)
            self.answers = {str(name): given for name, given in by_rubric}
        elif self._has_rater or not self._guess_column_per_rater():
            self._take_ratings(self._free)
        if not (self._has_rater or "raters" in self.keys):
            self.keys["constants"] = {"rater": PurePosixPath(self._table.name).stem[:100]}
            self.doubts.append("no column names the rater, so all its ratings are taken as one person's.")

    def _guess_column_per_rater(self) -> bool:
        columns = without_summaries(self._kinds.rating_columns(self._free))
        sheet = as_sheet(columns, "{rater}", set(), {})
        raters = list(next(iter(sheet.values())))
        if len(raters) < 2 or name_qualities(raters):
            return False
        self.keys["raters"] = raters
        self.doubts.append(f"each of the columns {listed(columns, 3)} is taken as one rater's.")
        return self._take_sheet(sheet)

    def _may_name_calls(self, name: str) -> bool:
        """Small numbers may, in a sheet's first column."""
        is_first = name == next(iter(self._free)) and not self._table.is_survey
        return (
            not guess_rubric(self._free[name], labels=False)
            or self._kinds.names_rows(name, self._free[name])
            or (is_first and (self._has_rater or self._free[name].is_unique))
        )

    def _take_ratings(self, candidates: dict[str, pd.Series]) -> bool:
        columns = self._kinds.rating_columns(candidates)
        for column in columns:
            self._take_rubric(
                rubric_name(column), column, self._kinds.with_choices(column, candidates[column]), column
            )
        asked = {
            name: values
            for name, values in candidates.items()
            if not self._table.find("AssignmentId") or name.startswith("Answer.")
        }
        if columns and (
            passed_over := [name for name in asked if name not in columns and asked[name].count()]
        ):
            self.doubts.append(f"not taken as ratings: {listed(passed_over, 10)}.")
        return bool(columns)

    def _take_sheet(self, sheet: dict[str, dict[str, str]]) -> bool:
        for template, columns in sheet.items():
            given = pd.concat([self._free[column] for column in columns.values()], ignore_index=True)
            self._take_rubric(rubric_name(template), template, given, next(iter(columns.values())))
        return True

    def _take_rubric(self, name: str, template: str, given: pd.Series, column: str) -> None:
        ratings = self.keys.setdefault("ratings", {})
        name += f"_{len(ratings) + 1}" if name in ratings else ""
        ratings[name], self.answers[name] = template, given
        if (wording := self._table.wording.get(column, column)) != column:
            self.wording[name] = wording

    def _add_checks(self, guesses: list[Guessed], more: dict[str, str] | None = None) -> None:
        for check, doubt in guesses:
            self.keys.setdefault("checks", []).append(check | (more or {}))
            self.doubts.append(doubt)
            self._free.pop(check.get("question", ""), None)

    def _take_comments(self) -> None:
        names = list(self._comments)
        if "{n}" in "".join(self.keys.get("ratings", {}).values()):
            for template, members in families_of(self._comments).items():
                numbered = {template.replace("{n}", number) for number in members}
                names = [*(name for name in names if name not in numbered), template]
        if names and "raters" not in self.keys:
            self.keys["comments"] = names if names[1:] else names[0]
