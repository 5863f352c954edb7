"""Fetches the models that find turns and words. It needs no database."""

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.pretrained import locate
from callgauge_workers.speech.sizes import has_recogniser, models_to_transcribe


class DetectorMissing(CallgaugeError):
    """A model that is needed cannot be fetched."""


def fetch_models(names: tuple[str, ...]) -> None:
    try:
        for name in names:
            locate(name)
    except CallgaugeError as error:
        raise DetectorMissing(str(error)) from None


def prepare_recogniser(size: str) -> tuple[str, ...]:
    """Fetch the models of that size, and return their names."""
    if not has_recogniser():
        raise DetectorMissing(
            'Transcribing needs the "speech" extra. In your callgauge checkout, run: pip install ".[speech]"'
        )
    fetch_models(models := models_to_transcribe(size))
    return models
