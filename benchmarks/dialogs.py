"""A bare run on the rated dialogs, with cold caches, beside simple peers on the same folds.

    python benchmarks/dialogs.py [dstc2 dstc9 conture]

Scores are given for all callers, and for those on whom no setting was chosen. Where a study names no
callers, its calls stand for them.
"""

import sys
import tempfile
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from callgauge import Home
from callgauge.results.stored_scores import cell_predictions
from callgauge.study.calls import Call, load_calls
from callgauge.study.studies import find_study
from callgauge_workers.spans import Turn
from callgauge_workers.text.sentence_encoder import Encoder
from commands import callgauge
from measuring import DATA, tuning_callers


def counts(turns: Sequence[Turn]) -> list[float]:
    """Each party's turns, words, different words, repeated turns and questions, and the misheard turns."""
    found = [sum(turn.heard not in (None, turn.transcript) for turn in turns)]
    for speaker in ("caller", "system"):
        texts = [turn.transcript or "" for turn in turns if turn.speaker == speaker]
        words = " ".join(texts).lower().split()
        found += [len(texts), len(words), len(set(words)), len(texts) - len(set(texts))]
        found.append(sum("?" in text for text in texts))
    return [*np.log1p(found), *np.divide(found, len(turns))]


def peers(spans: pd.DataFrame, calls: dict[int, Call]) -> dict[str, np.ndarray]:
    """Out-of-fold estimates from simple models, none of which uses callgauge's features."""
    turns = [
        calls[row.call_id].turns[: None if pd.isna(row.turn) else int(row.turn)] for row in spans.itertuples()
    ]
    own = turns if spans["turn"].isna().all() else [each[-2:] for each in turns]
    texts = [[turn.transcript or "" for turn in each] for each in own]
    distinct = sorted({text for each in texts for text in each})
    vectors = dict(zip(distinct, Encoder()(distinct), strict=True))
    ridge = RidgeCV(np.logspace(-1, 3, 9))
    trees = ExtraTreesRegressor(200, min_samples_leaf=5, max_features=1 / 3, random_state=0)
    models = {
        "number of turns": (LinearRegression(), np.log([[len(each)] for each in turns])),
        "TF-IDF and ridge": (
            make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), ridge),
            list(map(" ".join, texts)),
        ),
        "MiniLM and ridge": (ridge, [np.mean([vectors[text] for text in each], axis=0) for each in texts]),
        "counts and trees": (trees, list(map(counts, own))),
    }
    folds = PredefinedSplit(spans["fold"])
    found = {name: cross_val_predict(*model, spans["mean"], cv=folds) for name, model in models.items()}
    return found | {"the mean of the last three": np.mean(list(found.values())[1:], axis=0)}


def score(study: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        callgauge(home, "ingest", DATA / study)
        run = callgauge(home, "run", "--json")
        results = [row for row in run.json()["results"] if row["task"] is None]
        with Home(home).reading() as connection:
            calls = load_calls(connection, find_study(connection).id)
            predictions = [cell_predictions(connection, result["cell"]) for result in results]
    print(f"{study}: {run.seconds:.0f} s, {run.coordinator_mb:.0f} MB, {run.worker_mb:.0f} MB a worker")
    person = {key: call.caller or call.name for key, call in calls.items()}
    for result, spans in zip(results, predictions, strict=True):
        rest = ~spans["call_id"].map(person).isin(tuning_callers(person.values())).to_numpy()
        right = (spans["label"] == spans["predicted"]).to_numpy()
        print(
            f"  {result['rubric']} per {result['level']} ({result['verdict']}): accuracy {right.mean():.3f}"
            f" / {right[rest].mean():.3f}, commonest answer {result['baseline']:.3f}"
        )
        if result["pearson"] is not None:
            for name, values in ({"auto": spans["expected"].to_numpy()} | peers(spans, calls)).items():
                whole, others = (
                    np.corrcoef(values[part], spans["mean"].to_numpy()[part])[0, 1] for part in (..., rest)
                )
                print(f"    Pearson, {name}: {whole:.3f} / {others:.3f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("dstc2", "dstc9", "conture"):
        score(name)
