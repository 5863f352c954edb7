"""Guesses what the folders that hold recordings, transcripts and logs say of their calls."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from callgauge.conversations.speakers import is_numbered, party_named_by
from callgauge.ingest.sources.call_files import Told
from callgauge.ingest.tables.spelling import listed

_VERSION = re.compile(
    r"(?i)(.*[\W_])?(v|ver|version|build|release|rc|model|system|variant|arm|bot|agent|prompt)[\W_]?(\d[\w.-]*|[a-z])"
    r"([\W_].*)?|[ab]|\d+(\.\d+)+|(.*[\W_])?(baseline|candidate|control|treatment|old|new|before|after|prod\w*"
    r"|staging|gpt|claude|gemini|llama)([\W_\d].*)?"
)
_CALLER = re.compile(
    r"(?i)(speaker|spk|caller|user|participant|subject|worker|actor|[psw])[\W_]?\d+|\+?\d{2,}"
)
# Dates, kinds of file, platforms, parts of a corpus and of a delivery.
_NOTHING = re.compile(
    r"(?i)\d{4}([\W_]?\d\d){0,2}|(audio|video|wav|mp3|flac|media|recording|transcript|subtitle|caption|log|json|vtt"
    r"|srt|call|chat|export|whisperx?|retell|vapi|eleven_?labs|train|dev|test|valid\w*|day|week|batch|part)s?[\W_]?\d*"
)
_FEWEST_TRANSCRIPTS = 3


def guess_paths(files: list[str], *, only_versions: bool) -> tuple[list[str], list[str]]:
    """``paths`` for study.toml, and what to check about them. Logs know more than their folders' names."""
    by_depth = defaultdict(list)
    for file in files:
        by_depth[file.count("/")].append(PurePosixPath(file))
    patterns, doubts = [], []
    for depth, paths in sorted(by_depth.items()):
        meanings = _meanings(paths, depth)
        meanings = {
            at: column for at, column in meanings.items() if column == "system_version" or not only_versions
        }
        if meanings:
            patterns.append(
                "/".join([*(f"{{{meanings[at]}}}" if at in meanings else "*" for at in range(depth)), "*"])
            )
        doubts += [
            f"The folders {listed(sorted({path.parts[at] for path in paths}), 3)} are taken as each call's "
            f"{column}. If not, correct paths: it takes task, system_version, caller_id or any name."
            for at, column in meanings.items()
        ]
    return patterns, doubts


def _meanings(paths: list[PurePosixPath], depth: int) -> dict[int, str]:
    """The column that each level of folders stands for."""
    meanings: dict[str, int] = {}
    unknown = []
    for at in range(depth):
        names = {path.parts[at] for path in paths}
        calls = {(path.parts[: at + 1], path.parts[at + 1 : -1], path.stem) for path in paths}
        is_in_a_year = any(re.fullmatch(r"20\d\d", part) for part in paths[0].parts[:at])
        if all(map(_VERSION.fullmatch, names)):
            meanings.setdefault("system_version", at)
        elif len(names) == 1 or all(map(_NOTHING.fullmatch, names)) or len(names) == len(calls) > 3:
            continue
        elif all(map(_CALLER.fullmatch, names)) and not is_in_a_year:
            meanings.setdefault("caller_id", at)
        elif not all(name.isdigit() for name in names):
            # The same scripts, played to each of several systems.
            repeats = len({call[1:] for call in calls}) <= 0.6 * len(calls) and len(calls) > len(names)
            unknown.append((not repeats, at))
    for position, (differs, at) in enumerate(sorted(unknown)):
        is_version = (not differs or unknown[position + 1 :]) and "system_version" not in meanings
        meanings.setdefault("system_version" if is_version else "task", at)
    return {at: column for column, at in meanings.items()}


def guess_speakers(told: list[Told]) -> dict[str, str]:
    """The one name that speaks in every dialog, while the others come and go, is the system's."""
    dialogs = [
        labels for each in told if len(labels := {turn.speaker for turn in each.conversation.turns}) > 1
    ]
    named = [
        labels for labels in dialogs if not any(is_numbered(each) or party_named_by(each) for each in labels)
    ]
    everywhere = [
        label
        for label, times in Counter(each for labels in named for each in labels).items()
        if times == len(named)
    ]
    return {everywhere[0]: "system"} if len(everywhere) == 1 and len(named) >= _FEWEST_TRANSCRIPTS else {}
