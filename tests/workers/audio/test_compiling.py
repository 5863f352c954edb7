import subprocess
import sys

import numpy as np
from numba.core.dispatcher import Dispatcher

from callgauge_workers.audio import cycles, framing, functionals, line_spectra, pitch, spectra
from callgauge_workers.audio.compiling import kernel
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.spans import Span
from synthetic_voices import RATE, utterance


def test_no_input_compiles_a_kernel_a_second_time():
    """Workers rely on a cache filled beforehand from one second of audio."""
    block_and_one_frame = (framing.BLOCK_FRAMES * framing.HOP + pitch.SUBHARMONIC_WIDTH) / RATE
    read_only = utterance()
    read_only.flags.writeable = False
    for name in ("emobase2010", "emobase", "voice"):
        for samples in (np.zeros(RATE, np.float32), read_only, read_only[::2], read_only[:1600]):
            extractor = FEATURE_SETS[name].start([Span(), Span(0, block_and_one_frame)], CallContext())
            extractor.push(samples)
            extractor.finish()
    modules = (cycles, framing, functionals, line_spectra, pitch, spectra)
    kernels = [item for module in modules for item in vars(module).values() if isinstance(item, Dispatcher)]
    assert kernels
    assert [item.__name__ for item in kernels if len(item.signatures) > 1] == []


def test_a_kernel_runs_where_nothing_can_be_cached():
    without_a_file = eval("lambda value: value + 1")
    assert kernel(without_a_file)(1) == 2


def test_the_audio_sets_import_no_slow_library():
    script = (
        "import sys; from callgauge_workers.features import emobase, emobase2010, voice; "
        "print(*{'librosa', 'scipy.signal', 'scipy.fft', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
