"""Other files of the kinds in cases/. Each is drafted and read, with no line edited and no database."""

import pytest

from callgauge.ingest import draft_study, write_draft
from callgauge.ingest.coding import codes_by_rubric
from callgauge.ingest.sources.assignments import COUNTING
from callgauge_workers.errors import CallgaugeError
from study_folders import read_folder

SCALE = 'name = "s"\n[rubrics.q]\nscale = [1, 5]\n[[batches]]\nfiles = "s.csv"\nrole = "crowd"\n'


@pytest.fixture
def read(tmp_path):
    def contents(text, settings=None, name="s.csv", **others):
        for file, content in {name: text, **{f"{key}.csv": each for key, each in others.items()}}.items():
            (tmp_path / file).write_text(content.replace(" / ", "\n"), "utf-8")
        (tmp_path / "study.toml").write_text(settings) if settings else write_draft(tmp_path)
        return read_folder(tmp_path)

    return contents


def counting(contents, *columns):
    """The ratings that count, as sorted text: each one's ``columns`` and its code."""
    rows = contents.ratings.assign(code=codes_by_rubric(contents.ratings, contents.settings))
    void = contents.assignments.loc[~contents.assignments["status"].isin(COUNTING), "assignment"]
    rows = rows[~rows["assignment"].isin(void)].dropna(subset="code")
    return ", ".join(sorted(" ".join(map(str, row)) for row in rows[[*columns, "code"]].to_numpy()))


@pytest.mark.parametrize(
    ("text", "ratings"),
    [
        ("id,Anna,Ben,Mean / k1,1,2,1.5 / k2,5,NA,5", "k1 Anna 1, k1 Ben 2, k2 Anna 5"),
        (
            "File;Rater 1;Rater 2;Notes / a.wav;1;2;loud here / b.wav;;5;",
            "a.wav Rater 1 1, a.wav Rater 2 2, b.wav Rater 2 5",
        ),
        (
            ",sc1,sc2 / k1,1,2 / k2,5,4.0e+00 / Mean,3,3 / SD,2.8,1.4",
            "k1 sc1 1, k1 sc2 2, k2 sc1 5, k2 sc2 4",
        ),
        ("ResponseId,Q1,k1,k2 / ID,Tired?,Good?,Good? / R_1,3,1,5", "k1 R_1 1, k2 R_1 5"),
        ("ResponseId,Q1,Q2 / ID,Quick?,Good? / R_1,1,5", "R_1 R_1 1, R_1 R_1 5"),
        ("Name,k1,k2 / Anna,1,2 / Ben,5,", "k1 Anna 1, k1 Ben 5, k2 Anna 2"),
        ("Timestamp,Listener,a.wav,b.wav / 2026-03-02 10:00,L1,1,5", "a.wav L1 1, b.wav L1 5"),
        ("WorkerId,Input.clips,Answer.q0,Answer.q1 / W,a.wav|b.wav,1,5", "a.wav W 1, b.wav W 5"),
        ("""WorkerId,calls,q_1,q_2 / W,"['a', 'b']",1,5 / V,"['b']",2,""", "a W 1, b V 2, b W 5"),
        ("WorkerId,call_id,q / W,a,4/5 / V,a,2 out of 5 / U,a,1-May / T,a,02. Mai", "a V 2, a W 4"),
        (
            "AssignmentId,WorkerId,call_id,q,Approve,Reject / A,W,a,4,FALSE,FALSE / B,V,a,5,nan,x / "
            "C,U,NA,1,,",
            "a W 4",
        ),
    ],
)
def test_who_rated_what(read, text, ratings):
    assert counting(read(text), "call", "rater") == ratings


@pytest.mark.parametrize(
    ("text", "ratings"),
    [
        (
            "call,anna_pace,anna_clarity,ben_pace,ben_clarity / k,1,2,3,5",
            "k anna clarity 2, k anna pace 1, k ben clarity 5, k ben pace 3",
        ),
        (
            "rater,pace_k1,clarity_k1,pace_k2,clarity_k2 / r,1,2,3,5",
            "k1 r clarity 2, k1 r pace 1, k2 r clarity 5, k2 r pace 3",
        ),
        ("call,pace,clarity / k,1,5", "k s clarity 5, k s pace 1"),
    ],
)
def test_a_sheet_may_hold_several_rubrics(read, text, ratings):
    assert counting(read(text), "call", "rater", "rubric") == ratings


def test_a_rater_who_is_not_listed_is_named(read):
    contents = read("call,r1,r2,new / k,1,2,3", SCALE + 'call = "call"\nraters = "r*"\nratings.q = "{rater}"')
    assert counting(contents, "rater") == "r1 1, r2 2"
    assert "does not name them: new" in contents.notes[0]


def test_a_list_that_is_longer_than_its_answers_is_refused(read):
    with pytest.raises(CallgaugeError, match=r"row 2: calls 'a\|b\|c' lists more than the 2"):
        read("rater,calls,q1,q2 / r,a|b|c,1,2", SCALE + 'call = "calls"\nratings.q = "q{n}"')


LEGACY = "V1,V2,V3,V4,V5,V6,V7,V8,V9,V10,call_id,Q1 / {} / R_a,D,,,,,1,,,1,c,1 / R_b,D,,,,,0,,,1,c,4"
IMPORT_IDS = ",".join(f"\"{{'ImportId': '{name}'}}\"" for name in ("status", "_recordId", "QID1", "QID2"))


@pytest.mark.parametrize(
    "text",
    [
        LEGACY.format(
            "ResponseID,ResponseSet,Name,ExternalDataReference,EmailAddress,IPAddress,"
            "Status,StartDate,EndDate,Finished,call_id,How was it?"
        ),
        LEGACY.format("IDRisposta,Set,Nome,Rif,Posta,Indirizzo,Stato,Inizio,Fine,Finito,Chiamata,Com'era?"),
        "Status,ResponseId,call_id,Q1 / Type,ID de réponse,Appel,Avis / "
        "Aperçu de l'enquête,R_a,c,1 / Adresse IP,R_b,c,4",
        f"Stato,Risposta,call_id,Q1 / 種類,回答,通話,評価 / {IMPORT_IDS} /  / "
        "Survey Preview Spam,R_a,c,1 / IPアドレス,R_b,c,4",
        "Status,ResponseId,DistributionChannel,call_id,Q1 / Tyyppi,Tunnus,Kanava,Puhelu,Arvio / "
        "x,R_a,preview,c,1 / y,R_b,anonymous,c,4",
    ],
    ids=["legacy", "legacy in Italian", "no ImportIds", "renamed", "unknown words"],
)
@pytest.mark.parametrize(
    "settings", [None, SCALE + 'call = "call_id"\nratings.q = "Q1"'], ids=["drafted", "own"]
)
def test_qualtrics_is_known_by_its_structure(read, text, settings):
    assert counting(read(text, settings), "call", "rater") == "c R_b 4"


def test_a_legacy_export_may_still_be_mapped_by_its_wording(read):
    text = LEGACY.format(
        "ResponseID,ResponseSet,Name,X,Y,IPAddress,Status,StartDate,EndDate,Finished,Call,How?"
    )
    assert counting(read(text, SCALE + 'call = "Call"\nratings.q = "How?"'), "call") == "c 4"


def test_one_of_two_columns_with_one_name_is_named_by_its_number(read):
    text, settings = "rater,call,Q,Q / r,c,1,2", SCALE + 'call = "call"\nratings.q = '
    assert counting(read(text, settings + '"Q #2"')) == "2"
    with pytest.raises(CallgaugeError, match=r"2 columns named 'Q'.*'Q #1', 'Q #2'"):
        read(text, settings + '"Q"')


def test_prolifics_id_may_have_any_name(read):
    export = "Submission id,Who,Status / s1,p1,RESERVED / s2,p2,TIMED-OUT / s3,p3,PROCESSING"
    contents = read("ResponseId,X,call_id,Q1 / R_1,p1,a,1 / R_2,p2,b,2 / R_3,p3,c,5", export=export)
    assert counting(contents, "rater") == "p1 1, p3 5"


def test_a_question_that_dictates_its_answer_is_a_check_however_many_fail(read):
    wording = 'ID,Call,How was it?,"To show that you are paying attention, select Blue",Any other feedback?'
    contents = read(
        f"ResponseId,call_id,Q1,Q2,Q3 / {wording} / R_1,a,1,Red,n/a / R_2,a,5,blue,Too slow / R_3,a,4,Red,"
    )
    assert contents.attention_checks["passed"].tolist() == [False, True, False]
    assert contents.comments[["rater", "question", "text"]].to_numpy().tolist() == [
        ["R_2", "Any other feedback?", "Too slow"]
    ]
    assert list(contents.settings.rubrics) == ["q1"]


def test_a_numbered_comment_goes_with_its_own_call(read):
    contents = read("WorkerId,clip1,q1,comment1,clip2,q2,comment2 / W,a.wav,1,,b.wav,5,An echo")
    assert contents.comments[["call", "text"]].to_numpy().tolist() == [["b.wav", "An echo"]]


def test_stretches_come_in_any_sheet_and_a_prompts_is_the_systems(read):
    turns = "call_id,speaker,start,end / c,system,0,1.5"
    contents = read(
        "Annotator,Call,Onset,Offset,Pace / a,c,0,1.5,1 / a,c,1:00,1:02.5,5 / a,c,,,3", turns=turns
    )
    assert (
        counting(contents, "speaker", "start", "end") == "caller 60.0 62.5 5, nan nan nan 3, system 0.0 1.5 1"
    )


def test_a_stretch_needs_both_its_times(read):
    with pytest.raises(
        CallgaugeError, match=r"ratings\.csv, row 3: start '2' starts a stretch that has no end"
    ):
        read("call_id,rater_id,role,start,end,q / c,e,expert,0,1,1 / c,e,expert,2,,5", name="ratings.csv")


def test_own_tables_may_hold_one_id_under_two_versions(read):
    contents = read(
        "call_id,system_version,rater_id,role,q / d,A,e,expert,1 / d,B,e,expert,5",
        name="ratings.csv",
        calls="call_id,task / d,pizza",
        turns="call_id,system_version,speaker / d,A,system / d,B,system / d,B,caller",
    )
    assert counting(contents, "call") == "A/d 1, B/d 5"
    assert contents.calls[["call", "task"]].to_numpy().tolist() == [["A/d", "pizza"], ["B/d", "pizza"]]
    assert contents.turns["number"].tolist() == [1, 1, 2]


def test_attributes_may_be_patterns_and_languages_names(read):
    calls = "call_id,language,f_1,f_2,room / a,German,1,2,x / b,en-GB,1,2,y"
    contents = read(calls, 'name = "s"\nattributes = "f_*"\nlanguage = "FR"', name="calls.csv")
    assert (contents.settings.attributes, contents.settings.language) == (["f_1", "f_2"], "fr")
    assert contents.calls["language"].tolist() == ["de", "en"]


def test_a_phone_number_is_kept_only_as_the_callers_id(read):
    calls = "call_id,caller_phone,to_number,phone / a,+12025550123,(202) 555-0100,Pixel 9"
    assert read(calls, name="calls.csv").calls["extra"][0] == {
        "caller_phone": "+12025550123",
        "phone": "Pixel 9",
    }


def test_a_draft_keeps_what_the_study_remembers(tmp_path):
    (tmp_path / "new.csv").write_text("rater,code,Q9,Q10\nr,k,2,3\n")
    batch = {"files": "old.csv", "role": "caller", "call": "code", "ratings": {"ease": "Q9"}}
    remembered = {
        "name": "pilot",
        "caller_channel": 1,
        "rubrics": {"ease": {"scale": [1, 7]}},
        "batches": [batch],
    }
    drafted = draft_study(tmp_path, remembered=remembered).settings
    assert drafted == remembered | {"batches": [batch | {"files": "new.csv"}]}
