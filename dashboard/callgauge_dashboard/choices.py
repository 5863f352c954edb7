"""Choices and empty states that several pages share."""

from collections.abc import Sequence

from callgauge.study.studies import Rubric
from callgauge_dashboard import link
from callgauge_dashboard.text import say
from callgauge_dashboard.view import View
from callgauge_dashboard.wording import title

CHOICE_WIDTH = 260


def choose_rubric(view: View, names: Sequence[str]) -> Rubric:
    name = link.select("Rubric", "rubric", {name: title(name) for name in names}, width=CHOICE_WIDTH)
    return view.study.rubric(name)


def say_no_ratings(view: View) -> None:
    if view.filtered:
        say("No ratings match these filters.", "answer")
        say("Widen or clear the filters in the sidebar.", "next")
    else:
        say("This study has no ratings that count yet.", "answer")
        say("Upload a batch file on the Runs page, or rate calls yourself on the Rate page.", "next")


def say_how_to_add_recordings() -> None:
    say("Upload the batch file together with its recordings on the Runs page.", "next")
