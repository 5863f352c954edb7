import pytest

from callgauge.runs.automatic import sets_meant
from callgauge.runs.inventory import Inventory
from callgauge.runs.planning import plan_run
from callgauge.runs.spec import make_spec, read_settings
from callgauge.study.studies import Rubric, Study
from callgauge_workers.errors import CallgaugeError

SCALES = [
    Rubric(n, name, 1, 5, (), None) for n, name in enumerate(("experience", "audio_quality", "video_quality"))
]
STATE = Rubric(9, "state", None, None, ("A", "B", "C"), None)


def plan(
    rubrics=SCALES,
    media=("audio", "video"),
    rated="call",
    attributes=(),
    speakers=("caller", "system"),
    further=(),
    **settings,
):
    study = Study(1, "pilot", attributes, True, 0, tuple(rubrics))
    given = {(rubric, "expert"): [rated] for rubric in rubrics}
    has = {
        "sound": "audio" in media,
        "picture": "video" in media,
        "turns": speakers,
        "attributes": attributes,
    }
    inputs = frozenset(kind for kind in has if has[kind]) | set(further)
    inventory = Inventory(study, given, inputs, frozenset(speakers), bool(speakers), has_system_sound=False)
    return plan_run(make_spec(settings), inventory, fetch_models=False)


def features(found):
    return {
        (target.rubric.name, target.level): {cell.features for cell in cells}
        for target, cells in found.cells.items()
    }


def test_the_ets_preset_judges_audio_quality_from_audio_and_video_quality_from_video():
    turn_sets = {"emobase2010", "emobase", "proficiency"}
    assert features(plan(preset="ets")) == {
        ("experience", "turn"): turn_sets,
        ("experience", "call"): {"emobase2010", "sift3d", "emobase2010+sift3d"},
        ("audio_quality", "turn"): turn_sets,
        ("audio_quality", "call"): {"emobase2010"},
        ("video_quality", "call"): {"sift3d"},
    }


def test_a_preset_lists_what_it_skips_and_flags_narrow_it():
    found = plan(preset="ets", media=["audio"], level="call", learner="forest")
    assert features(found) == {
        ("experience", "call"): {"emobase2010"},
        ("audio_quality", "call"): {"emobase2010"},
    }
    assert {cell.learner for cells in found.cells.values() for cell in cells} == {"forest"}
    assert found.skipped == [{"what": "sift3d", "reason": "no call has a usable recording with video"}]


def test_the_behaviors_preset_has_the_papers_conditions():
    found = plan([STATE], preset="behaviors", rated="exchange", attributes=("fillers",))
    ((target, cells),) = found.cells.items()
    assert target.level == "exchange"
    learners = [cell.learner for cell in cells]
    assert [learners.count(name) for name in ("mlp", "rbf-svm", "mkl-svm")] == [2, 5 + 125, 125]


def test_the_behaviors_preset_runs_what_applies_to_audio_alone():
    found = plan([STATE], preset="behaviors", media=["audio"], speakers=())
    assert features(found) == {("state", "call"): {f"voice:{size}" for size in (4, 8, 16, 32, 64)}}
    assert {entry["what"] for entry in found.skipped} == {"attributes", "face", "gaze"}


def test_a_bare_run_puts_auto_beside_the_papers_method():
    cells = next(iter(plan(media=["audio"]).cells.values()))
    assert [(cell.features, cell.learner) for cell in cells[:2]] == [("auto", "auto"), ("emobase2010", "svc")]
    assert len(cells) == 7


@pytest.mark.parametrize(
    ("speakers", "given", "used", "unused"),
    [
        ((), True, {"intelligibility", "ngrams"}, {"dialog", "proficiency-fast"}),
        (("caller", "system"), True, {"intelligibility", "dialog"}, {"proficiency-fast"}),
        ((), False, {"dialog", "ngrams"}, {"intelligibility"}),
    ],
)
def test_auto_hears_given_words_only_and_needs_no_aligner(speakers, given, used, unused):
    inputs = frozenset(("sound", "turns", "words"))
    inventory = Inventory(
        None,
        {},
        inputs,
        frozenset(speakers),
        bool(speakers),
        False,
        has_transcripts=given,
        has_callers_words=given,
    )
    sets = set(sets_meant("auto", inventory, "call"))
    assert used <= sets
    assert not unused & sets


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rubric": "joy"}, "no rubric 'joy'.*experience"),
        ({"features": "mfcc"}, "no feature set called 'mfcc'.*emobase2010"),
        ({"features": "emobase:8"}, "not a bag"),
        ({"features": "voice:1"}, "codebook size"),
        ({"features": "voice/emobase"}, "share a codebook"),
        ({"learner": "magic"}, "no learner called 'magic'.*forest"),
        ({"folds": 1}, "folds to 1"),
        ({"role": "caller"}, "no caller ratings"),
        ({"media": (), "speakers": ()}, "Add turns or recordings"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(CallgaugeError, match=message):
        plan(**settings)


def test_a_spec_file_takes_flags_as_keys_and_names_a_wrong_one(tmp_path):
    path = tmp_path / "spec.toml"
    path.write_text('group-by = "call"\nlearner = "svc"\ndrop_label = [1]\n')
    spec = make_spec(read_settings(path))
    assert (spec.group_by, spec.learner, spec.drop_label) == ("call", ("svc",), ("1",))
    path.write_text("fold = 3")
    with pytest.raises(CallgaugeError, match=r"spec\.toml has no setting 'fold'"):
        read_settings(path)
