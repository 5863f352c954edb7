"""Which raters deserve a look, and excluding or restoring one."""

from typing import Any

import pandas as pd
import streamlit as st

from callgauge.colours import NEUTRAL
from callgauge.phrases import joined
from callgauge.ratings.exclusions import exclude_rater, exclusion_history, restore_rater
from callgauge.ratings.raters import FLAGS, rater_quality
from callgauge_dashboard import charts, link
from callgauge_dashboard.choices import CHOICE_WIDTH, say_no_ratings
from callgauge_dashboard.paging import page_of
from callgauge_dashboard.permission import admin_action
from callgauge_dashboard.tables import UNFILTERED, offer_download, show_table
from callgauge_dashboard.text import explained, say, show_facts
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import capital, count, formatted

_FIGURES = {
    "ratings": ("Ratings", ","),
    "counted": ("Of those, counted", ","),
    "calls": ("Calls", ","),
    "checks": ("Checks", ",.0f"),
    "checks_failed": ("Of those, failed", ",.0f"),
    "rejected": ("Rejected assignments", ",.0f"),
    "relative_time": ("Time taken, against the usual", ".0%"),
    "same_answer_share": ("Share of their commonest answer", ".0%"),
    "correlation": ("Correlation with others", ".2f"),
    "bias": ("Points above or below others", "+z.2f"),
}


def show(view: View) -> None:
    raters = view.ask(rater_quality)
    if raters.empty:
        say_no_ratings(view)
        return
    flagged = raters["flags"].map(bool)
    say(_summary(len(raters), flagged.sum(), raters["excluded"].sum()), "answer")
    if outcome := st.session_state.pop("rater outcome", None):
        say(outcome, "done")
    if flagged.any():
        raised = raters.loc[flagged, "flags"].explode().map(FLAGS).map(capital).value_counts()
        bars = pd.DataFrame({"name": raised.index, "value": raised.to_numpy()})
        charts.counted_bars(bars, NEUTRAL, "Raters with this flag", ",", "Raters with each flag")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sought = link.search("Find a rater", "search", width=CHOICE_WIDTH)
        only = link.select("Show", "show", ["All", "Flagged", "Excluded"], width=CHOICE_WIDTH)
    listed = raters[{"Flagged": flagged, "Excluded": raters["excluded"]}.get(only, slice(None))]
    if sought:
        listed = listed[listed["rater"].str.contains(sought, case=False, regex=False)]
    if listed.empty:
        say("No rater matches.", "aside")
    elif picked := _list(listed):
        _show_rater(view, raters[raters["rater"] == picked].iloc[0])
    _show_history(view)


def _summary(raters: int, flagged: int, excluded: int) -> str:
    found = (
        f"{flagged:,} of {count(raters, 'rater')} {'has' if flagged == 1 else 'have'} a quality flag"
        if flagged
        else f"No quality flag was raised for the {count(raters, 'rater')}"
    )
    if excluded:
        return f"{found}, and {excluded:,} {'is' if excluded == 1 else 'are'} excluded."
    return f"{found}." + (
        " A flag is a reason to look: nobody is excluded until you say so." if flagged else ""
    )


def _flags_in_words(flags: list[str]) -> str | None:
    return capital("; ".join(FLAGS[flag] for flag in flags)) or None


def _status(rater: Any) -> str:
    if rater.excluded:
        return "Excluded"
    return "Counted" if rater.counted == rater.ratings else "Partly rejected" if rater.counted else "Rejected"


def _list(listed: pd.DataFrame) -> str | None:
    with page_of(len(listed)) as rows:
        shown = listed.iloc[rows]
        shown = shown.assign(
            role=shown["role"].map(capital),
            flags=shown["flags"].map(_flags_in_words),
            status=list(map(_status, shown.itertuples())),
        )
        columns = {"rater": "Rater", "role": "Role", "status": "Status", "flags": "Flags"}
        figures = {name: _FIGURES[name] for name in ("ratings", "counted", "correlation", "bias")}
        say(
            "Choose a rater to see the figures behind the flags, and to exclude or restore them. "
            "The filters choose who is listed, and each rater's figures are of all their work.",
            "aside",
        )
        picked = show_table("Raters", shown, columns | figures, pick="rater", download=False)
    offer_download(
        "Raters", lambda: listed.assign(flags=listed["flags"].map("; ".join)), "Download every figure as CSV"
    )
    return picked


@st.dialog("Rater", width="medium")
def _show_rater(view: View, rater: Any) -> None:
    say(rater["rater"], "question")
    if rater["flags"]:
        say(f"{_flags_in_words(rater['flags'])}.", "caution")
    show_facts(
        {name: formatted(rater[key], form) for key, (name, form) in _FIGURES.items() if pd.notna(rater[key])}
    )
    if rater["excluded"]:
        say(f"Excluded because: {rater['exclusion_reason']}")
    if not view.visitor.may_manage:
        say("Only an admin can exclude or restore a rater.", "aside")
    elif rater["excluded"]:
        if st.button("Restore", type="primary"):
            with explained():
                with admin_action(view, "restored a rater") as admin:
                    stale = restore_rater(the_home(), rater["rater"], study=view.study.name, by=admin)
                _report(f"The ratings of {rater['rater']} count again.", stale)
    else:
        with st.form("exclude", border=False):
            reason = st.text_input("Reason for excluding", max_chars=500, required=True)
            say(
                "Their ratings stop counting everywhere. Nothing is deleted, and you can restore them.",
                "aside",
            )
            if st.form_submit_button("Exclude", type="primary"):
                with explained():
                    with admin_action(view, "excluded a rater") as admin:
                        stale = exclude_rater(
                            the_home(), rater["rater"], reason, study=view.study.name, by=admin
                        )
                    _report(f"The ratings of {rater['rater']} no longer count.", stale)


def _report(outcome: str, stale: list[int]) -> None:
    again = f" Results are now out of date for run {joined(map(str, stale))}." if stale else ""
    st.session_state["rater outcome"] = outcome + again
    st.rerun()


def _show_history(view: View) -> None:
    history = view.ask_unfiltered(exclusion_history)
    if len(history):
        st.header("Exclusions so far")
        when = "%Y-%m-%d %H:%M"
        columns: dict[str, Any] = {
            "excluded_at": ("Excluded (UTC)", when),
            "excluded_by": "Excluded by",
            "restored_at": ("Restored (UTC)", when),
            "restored_by": "Restored by",
        }
        show_table("Exclusions", history, {"rater": "Rater", "reason": "Reason", **columns}, about=UNFILTERED)
