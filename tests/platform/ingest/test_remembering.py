import tomllib

from callgauge import ingest_study
from callgauge.ingest.uploads.loading import propose_mapping
from study_folders import CALLER_BATCH, assignment, write_study, write_table


def test_init_and_uploads_draft_from_the_studys_mapping_channel_and_scale(cli, sqlite_home, tmp_path):
    mapping = "caller_channel = 1" + CALLER_BATCH.replace('"caller"', '"expert"')
    rubrics = {"quality": {"scale": [0, 10]}}
    ingest_study(
        sqlite_home,
        write_study(
            tmp_path / "first", toml=mapping, rubrics=rubrics, batch=[assignment("A1", "W1", "c1", 4)]
        ),
    )
    for name in ("upload", "named", "guessed"):
        write_table(
            tmp_path / name / "Batch_2.csv", [assignment(f"B{n}", f"W{n}", f"d{n}", n) for n in (1, 2, 3)]
        )
    cli("init", tmp_path / "named", "--study", "pilot")
    assert "fit the study pilot" in cli("init", tmp_path / "guessed").stdout
    drafts = [tomllib.loads((tmp_path / name / "study.toml").read_text()) for name in ("named", "guessed")]
    drafts.append(propose_mapping(sqlite_home, tmp_path / "upload").settings)
    assert [draft["name"] for draft in drafts] == ["pilot", "guessed", ""]
    for draft in drafts:
        assert (draft["caller_channel"], draft["batches"][0]["role"], draft["rubrics"]) == (
            1,
            "expert",
            rubrics,
        )
