"""How each column of the emobase sets correlates with openSMILE's over EmoDB's clips.

python benchmarks/emobase_agreement.py [DATA]      (needs: pip install opensmile)
"""

import sys
from pathlib import Path

import pandas as pd

from callgauge_workers.features import FEATURE_SETS
from emobase_peer import PAIRS, decode, read_calls
from measuring import DATA


def main(data: Path) -> None:
    clips = decode(data / "emodb", read_calls(data / "emodb"))
    for name, pair in PAIRS.items():
        ours, peer = (
            pd.DataFrame(map(describe, clips), columns=pair.columns, dtype=float)
            for describe in (pair.ours, pair.peer)
        )
        # A column that is constant on either side counts as no agreement.
        agreement = ours.corrwith(peer).fillna(0)
        groups = pd.Series(FEATURE_SETS[name].groups, index=agreement.index)
        spectral = agreement.filter(regex=r"(mfcc|logMelFreqBand)_sma\[\d+\]_(amean|stddev)")
        of_deltas = agreement.filter(regex=r"(mfcc|logMelFreqBand)_sma_de\[\d+\]_(amean|stddev)")
        print(f"\n{name}, {len(clips)} clips")
        print(f"lowest of the MFCC and mel amean and stddev columns: {spectral.min():.4f}")
        print(f"the same of their deltas: {of_deltas.min():.4f}")
        print(f"median of all columns but loudness: {agreement[groups != 'loudness'].median():.4f}")
        print(agreement.groupby(groups).agg(["size", "median"]).round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else DATA)
