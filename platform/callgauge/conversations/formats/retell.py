"""Retell's call object, alone or in a webhook: ``PhoneCallResponse`` in RetellAI/retell-python-sdk."""

import re
from itertools import takewhile
from typing import Any

from callgauge.conversations.conversation import Conversation, version_name
from callgauge_workers.spans import Turn

_SPEAKERS = {"agent": "system", "user": "caller"}
_TRANSCRIPTS = ("transcript_object", "transcript_with_tool_calls", "scrubbed_transcript_with_tool_calls")
_RECORDINGS = ("recording_multi_channel_url", "recording_url")
_RECORDINGS_WITHOUT_PII = tuple(f"scrubbed_{key}" for key in _RECORDINGS)


def read(log: dict[str, Any]) -> Conversation | None:
    call = log["call"] if isinstance(log.get("call"), dict) else log
    if "call_id" not in call or not {"agent_id", "call_status", *_TRANSCRIPTS} & call.keys():
        return None
    entries = next(filter(None, map(call.get, _TRANSCRIPTS)), None) or _lines(call.get("transcript") or "")
    # After a transfer, the caller speaks to someone else.
    entries = takewhile(lambda entry: entry["role"] != "transfer_target", entries)
    return Conversation(
        tuple(_turn(entry) for entry in entries if entry["role"] in _SPEAKERS),
        id=call["call_id"],
        caller=call.get("to_number" if call.get("direction") == "outbound" else "from_number"),
        system_version=version_name(call.get("agent_id"), call.get("agent_version")),
        started_at=call.get("start_timestamp"),
        end_reason=call.get("disconnection_reason"),
        recording=next(filter(None, map(call.get, _RECORDINGS + _RECORDINGS_WITHOUT_PII)), None),
    )


def _turn(utterance: dict[str, Any]) -> Turn:
    words = utterance.get("words") or []
    starts, ends = ([word[key] for word in words if word.get(key) is not None] for key in ("start", "end"))
    speaker = _SPEAKERS[utterance["role"]]
    return Turn(speaker, min(starts, default=None), max(ends, default=None), utterance.get("content"))


def _lines(transcript: str) -> list[dict[str, str]]:
    said = re.findall(r"(?m)^(Agent|User): ?(.*)", transcript)
    return [{"role": role.lower(), "content": content} for role, content in said]
