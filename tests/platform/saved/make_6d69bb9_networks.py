"""Made ``6d69bb9-networks.tar.xz``. It runs only on that commit: ``python make_6d69bb9_networks.py ARCHIVE``.

It holds models that rest on pretrained networks, trained in the home of ``6d69bb9.tar.xz``, and
``networks.json``: their estimates of its unrated calls.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from make_6d69bb9 import LABELS, SCALE, anonymous, records

import callgauge

MODELS = {
    "embedding": SCALE | {"features": "embedding", "learner": "ridge"},
    "face": LABELS | {"features": "face:4", "learner": "svc"},
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
        with tarfile.open(Path(__file__).with_name("6d69bb9.tar.xz")) as saved:
            saved.extractall(scratch, filter="data")
        home, answers = callgauge.Home(Path(scratch, "home")), {}
        for name, settings in MODELS.items():
            path, study = Path(scratch, f"{name}.model"), settings["study"]
            callgauge.train_model(home, path, folds=3, **settings)
            unrated = callgauge.predict_unrated(home, path, study=study)
            answers[name] = {"study": study, "unrated": records(unrated)}
            archive.add(path, path.name, filter=anonymous)
        Path(scratch, "networks.json").write_text(json.dumps(answers))
        archive.add(Path(scratch, "networks.json"), "networks.json", filter=anonymous)
