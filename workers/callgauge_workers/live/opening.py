"""Settles the turns, spans and sound of a call that is in no study."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import BinaryIO, NamedTuple

from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.levels import Timetable, spans_of
from callgauge_workers.media.probe import probe
from callgauge_workers.media.stereo import has_one_sounding_channel, is_one_scene
from callgauge_workers.models.cautions import Caution, CautionKind
from callgauge_workers.models.inputs import Inputs, Recognition
from callgauge_workers.spans import OTHER_PARTY, Span
from callgauge_workers.speech.parties import (
    CLIP_SECONDS,
    Basis,
    Detection,
    Parties,
    track_in_turns,
    with_speakers,
    wordless_turns,
)
from callgauge_workers.speech.roles import Evidence, assign_roles
from callgauge_workers.speech.sizes import has_recogniser, models_to_transcribe
from callgauge_workers.speech.turns import DETECTOR_MODELS, can_fetch, parties_of
from callgauge_workers.stretches import Track
from callgauge_workers.tasks import open_file


class LooseCall(NamedTuple):
    path: str | None
    """Of its recording, if it has one."""
    channel: int | None = None
    """The caller's, as the user gave it."""
    usual_channel: int | None = None
    """The training calls', which serves for any file that has several channels."""
    context: CallContext = CallContext()
    """What a transcript or a log says of it."""
    speakers_assumed: bool = False
    """Whether that is a transcript that names no speakers."""
    finds_channel: bool = False
    """This and the next two are as in the model's card."""
    voices: str | None = None
    usual_opener: str | None = None
    roles_guessed: bool = False
    """Whether its transcript names several speakers, and nothing shows which is the system."""


class Opened(NamedTuple):
    context: CallContext
    spans: list[Span]
    tracks: dict[str, Track]
    """Of each party that can be heard."""
    has_video: bool = False
    duration: float = 0.0
    sample_rate: int = 0
    mixed: bool | None = False
    """Whether both parties speak on one channel; None if that could not be found out."""
    seems_swapped: bool = False
    """Whether the voice on the caller's channel opens the call, as the system's did in training."""
    cautions: tuple[Caution, ...] = ()
    """About how its parties and words were found."""
    transcribed: CallContext | None = None
    """The context with the words that were recognised, if any were."""


def open_call(call: LooseCall, inputs: Inputs) -> Opened:
    """Voices are detected if the model needs turns, or might hear the system where it expects the caller."""
    context = call.context
    if call.path is None:
        return Opened(context, spans_of(context.turns, inputs.level), {}, cautions=tuple(_doubts(call)))
    with open_file(call.path) as source:
        info = probe(source)
        is_short = info.duration < (
            CLIP_SECONDS if context.turns or info.channels > 1 else inputs.clip_seconds
        )
        detection = cache(partial(_voices, source, of_one=is_short and info.channels == 1))
        channel, seems_swapped = call.channel, False
        of_both = _channel_of_both(call, source, detection) if info.channels > 1 else None
        if of_both is not None:
            channel = of_both
        elif info.channels > 1:
            channel, seems_swapped = _callers_channel(call, source, detection)
        tracks = {"caller": Track(channel)} if info.channels else {}
        if info.channels > 1 and channel is not None:
            tracks["system"] = Track(int(channel == 0))
        has_times = bool(context.turns) and Timetable(context.turns).has_times
        parties = None
        if call.speakers_assumed and has_times and info.channels and can_fetch(DETECTOR_MODELS):
            parties = parties_of(
                source, Evidence(detection(), channel, call.voices), context.turns, call.usual_opener
            )
            if "system" in parties.speakers:
                named = tuple(with_speakers(context.turns, parties.turns))
                context = replace(context, turns=named, overlaps_known=False)
        has_both = len({turn.speaker for turn in context.turns}) > 1
        finds_turns = bool(info.channels) and inputs.needs_turns and not context.turns
        may_be_mixed = bool(
            info.channels
            and (inputs.separates_parties or call.usual_channel is not None)
            and inputs.sets_of("audio")
            and (finds_turns or has_both or (inputs.needs_speech and not is_short))
            and (info.channels == 1 or of_both is not None or is_one_scene(source))
        )
        shared, is_known = None, True
        if may_be_mixed and has_both and has_times:
            shared = {party: track_in_turns(context.turns, party, channel) for party in OTHER_PARTY}
        elif finds_turns or (may_be_mixed and can_fetch(DETECTOR_MODELS)):
            opener = context.turns[0].speaker if has_both else None
            parties = parties_of(
                source, Evidence(detection(), channel, call.voices, opener=opener), (), call.usual_opener
            )
            if finds_turns:
                context = replace(
                    context, turns=tuple(parties.turns), overlaps_known=not parties.share_a_channel
                )
            if may_be_mixed and parties.track("caller").without:
                shared = {party: parties.track(party) for party in OTHER_PARTY}
        else:
            is_known = not may_be_mixed
        cautions = _doubts(call, parties)
        transcribed = None
        if info.channels and (recognition := inputs.recognition):
            heard = {party: parties.track(party) for party in OTHER_PARTY} if parties else shared or tracks
            transcribed = _transcribed(source, context, heard, info.duration, recognition)
            if transcribed and not recognition.as_in_training:
                cautions.append(Caution(CautionKind.RECOGNISED))
    # With no turn of the right speaker, the file may be a clip of one turn or exchange.
    spans = spans_of(context.turns, inputs.level) or [Span()]
    tracks = shared if shared and inputs.separates_parties else tracks
    mixed = bool(shared) if is_known else None
    return Opened(
        context,
        spans,
        tracks,
        info.has_video,
        info.duration,
        info.sample_rate,
        mixed,
        seems_swapped,
        tuple(cautions),
        transcribed,
    )


def _doubts(call: LooseCall, parties: Parties | None = None) -> list[Caution]:
    is_guess = call.roles_guessed or bool(parties and parties.basis is Basis.GUESS)
    return [Caution(CautionKind.MAYBE_SWAPPED)] * is_guess


def _transcribed(
    source: BinaryIO, context: CallContext, tracks: dict[str, Track], duration: float, how: Recognition
) -> CallContext | None:
    """With words for the turns that have none, as ``transcribe`` gives them in a study."""
    wordless = wordless_turns(context.turns, context.transcript, tracks, duration)
    if not (wordless and has_recogniser() and can_fetch(models_to_transcribe(how.size))):
        return None
    from callgauge_workers.speech.transcription import transcribe_turns

    source.seek(0)
    heard = transcribe_turns(source, list(wordless.values()), size=how.size, usual_language=how.language)
    texts = dict(zip(wordless, heard.texts, strict=True))
    turns = (
        turn._replace(transcript=texts.get(at) or turn.transcript) for at, turn in enumerate(context.turns)
    )
    return replace(context, turns=tuple(turns)) if any(heard.texts) else None


def _channel_of_both(call: LooseCall, source: BinaryIO, detection: Callable[[], Detection]) -> int | None:
    """The channel that holds both parties while the others are silent, unless the user chose another."""
    if not (has_one_sounding_channel(source) and can_fetch(DETECTOR_MODELS)):
        return None
    (parties,) = assign_roles([Evidence(detection(), voices=call.voices)])
    channel = parties.voices[0].channel if parties.share_a_channel else None
    return channel if call.channel in (None, channel) else None


def _callers_channel(
    call: LooseCall, source: BinaryIO, detection: Callable[[], Detection]
) -> tuple[int | None, bool]:
    """Of a file that has several, by a study's rules, and whether who opens the call speaks against it."""
    if call.channel is not None:
        return call.channel, False
    usual, turns = call.usual_channel, call.context.turns
    timed = turns if turns and Timetable(turns).has_times else ()
    given, cues = ((), timed) if call.speakers_assumed else (timed, ())
    if not (
        (call.finds_channel or ((given or call.voices or call.usual_opener) and usual is None))
        and can_fetch(DETECTOR_MODELS)
    ):
        return usual, False
    if not detection().has_a_channel_each:
        return usual, False
    evidence = Evidence(detection(), voices=call.voices, turns=given)
    if given or usual is None:
        return parties_of(source, evidence, cues, call.usual_opener).track("caller").channel, False
    if assign_roles([evidence])[0].track("caller").channel == usual:
        return usual, False
    parties = parties_of(source, evidence, cues)
    return (parties.track("caller").channel, False) if parties.basis is Basis.WORDS else (usual, True)


def _voices(source: BinaryIO, *, of_one: bool) -> Detection:
    # Imported here, so that a model that needs no detector does not wait for it to load.
    from callgauge_workers.speech.voices import find_voices

    source.seek(0)
    found = find_voices(source)
    return found._replace(separation=None) if of_one else found
