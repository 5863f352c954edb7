import csv
import unicodedata

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from callgauge.cli import main
from callgauge.ingest.settings import StudySettings
from callgauge.ingest.tables.cells import ids, seconds
from callgauge.ingest.tables.table import Table, read_table
from callgauge.ingest.tables.times import times
from callgauge_workers.errors import CallgaugeError


def read(path):
    table = read_table(path, path.name, ["call_id", "start"])
    return table.required("call_id").tolist(), seconds(table, table.required("start")).tolist()


def column(*texts):
    table = Table("t.csv", pd.DataFrame({"x": texts}, dtype="str"), ",")
    return table, table.cells["x"]


@pytest.mark.parametrize(
    "content",
    [
        b"call_id,start,note\n007,1.5\nZoe\xcc\x88,1200.25,x\n",
        "sep=;\r\nCall ID;Start\r\n007;1,5\r\n;\r\nZoë;1.200,25\r\n".encode("cp1252"),
        "Pilot, day 1\n\n CALL_ID \tstart\n007\t1.5\n CALL_ID \tstart\nZoë\t20:00.25\n".encode("utf-16"),
        '\ufeff"call_id","start",,\n"007","1.5",,\n\n"Zoë","1,200.25",,'.encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    assert read(tmp_path / "t.csv") == (["007", "Zoë"], [1.5, 1200.25])


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About", "this", "file"])
    sheet = book.create_sheet()
    for row in (["Title"], ["call_id", "start"], ["007", 1.5], [12, 3]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx") == (["007", "12"], [1.5, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("call_id,start\nc1,1,5\n", "row 2: there are more cells"),
        ('call_id,start\nc1,1\n"c2', "row 3: a quoted cell is not closed"),
        ("call_id,start,start\nc1,1,2\n", "2 columns named 'start'"),
        ("call_id,start\nc1,soon\n", "row 2: start 'soon' is not a time"),
        ("", "is empty"),
    ],
)
def test_a_damaged_table_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(CallgaugeError, match=message):
        read(tmp_path / "t.csv")


@given(
    st.lists(st.text('ab é,;\t|"\n', min_size=1).map(lambda text: f"x{text}x"), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [["call_id", "start"], *([text, 1] for text in texts)]
        )
    assert read_table(path, path.name, ["call_id", "start"]).required("call_id").tolist() == texts


@pytest.mark.parametrize(
    "text",
    [
        "Mon Jul 13 07:05:00 PDT 2020",
        "2020-07-13T14:05:00.123Z",
        "2020-07-13 16:05+02:00",
        "7/13/2020 2:05 PM",
        "13/07/20 14:05",
        "13.07.2020 14:05",
        "1594649100",
        "44025.5868055556",
    ],
)
def test_times_are_read_as_utc(text):
    assert times(*column(text), StudySettings(name="s")).tolist() == [pd.Timestamp("2020-07-13 14:05Z")]


def test_an_ambiguous_date_needs_the_order():
    with pytest.raises(CallgaugeError, match="date_order"):
        times(*column("01/02/2024"), StudySettings(name="s"))
    assert times(*column("01/02/2024"), StudySettings(name="s", date_order="day-first"))[0].month == 2


@given(st.text(st.characters(categories=["Lo", "Ll", "So"], min_codepoint=0xC0), min_size=1, max_size=3))
@settings(derandomize=True, max_examples=50, deadline=None)
def test_valid_utf8_is_utf8_however_little_of_it_there_is(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "short.csv"
    path.write_text(f"call_id,start\n{text},1\nb,2\n", "utf-8")
    assert read(path)[0] == [unicodedata.normalize("NFC", text), "b"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "call_id," + ",".join(map(str, range(100_000))), "more than 10,000 columns"),
        (lambda: "call_id,start\nc1," + "x" * 10_000_001, "row 2: a cell has more than 10,000,000"),
        (lambda: "call_id,start\n" + "予" * 1200, "row 2: call_id .* too long for an id"),
    ],
)
def test_a_table_past_a_limit_is_refused(tmp_path, make, message):
    (tmp_path / "t.csv").write_text(make(), "utf-8")
    with pytest.raises(CallgaugeError, match=message):
        table = read_table(tmp_path / "t.csv", "t.csv", ["call_id"])
        ids(table, table.required("call_id"))


def test_a_console_that_lacks_a_character_shows_its_escape(tmp_path):
    (tmp_path / "ratings.csv").write_text("call_id,rater_id,role,予約\nc,e,expert,4\n", "utf-8")
    assert "\\u4e88\\u7d04" in CliRunner(charset="cp1252").invoke(main, ["init", str(tmp_path)]).stdout
