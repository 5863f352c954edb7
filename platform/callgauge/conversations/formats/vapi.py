"""Vapi's call object, or its end-of-call report: ``Call`` and ``Artifact`` in the API of VapiAI/docs."""

from typing import Any

from callgauge.conversations.conversation import Conversation, version_name
from callgauge_workers.spans import Turn

# Its role "system" is the prompt.
_SPEAKERS = {"bot": "system", "assistant": "system", "user": "caller"}
_OWN_KEYS = {"orgId", "assistantId", "endedReason", "artifact"}


def read(log: dict[str, Any]) -> Conversation | None:
    report = log["message"] if isinstance(log.get("message"), dict) else log
    call = report
    if isinstance(report.get("call"), dict):
        # A report holds the call as it began, and beside that, how it went.
        call = report["call"] | {key: value for key, value in report.items() if value and key != "id"}
    if "id" not in call or not _OWN_KEYS & call.keys():
        return None
    artifact, assistant = call.get("artifact") or {}, call.get("assistant") or {}
    files = artifact.get("recording") or {}
    files = {"stereoUrl": files} if isinstance(files, str) else files
    links = [files.get("stereoUrl"), artifact.get("stereoRecordingUrl"), call.get("stereoRecordingUrl")]
    links += [
        (files.get("mono") or {}).get("combinedUrl"),
        artifact.get("recordingUrl"),
        call.get("recordingUrl"),
    ]
    agent = call.get("assistantId") or call.get("squadId") or call.get("workflowId")
    messages = artifact.get("messages") or call.get("messages") or []
    return Conversation(
        tuple(_turn(message) for message in messages if message["role"].strip().lower() in _SPEAKERS),
        id=call["id"],
        caller=(call.get("customer") or {}).get("number") or call.get("customerId"),
        system_version=version_name(
            agent or assistant.get("id") or assistant.get("name"), call.get("assistantVersion")
        ),
        started_at=call.get("startedAt") or call.get("createdAt"),
        language=(assistant.get("transcriber") or {}).get("language"),
        end_reason=call.get("endedReason"),
        recording=next(filter(None, links), None),
    )


def _turn(message: dict[str, Any]) -> Turn:
    start, end = message.get("secondsFromStart"), None
    # These two count milliseconds. `duration` is documented in seconds, yet logs have milliseconds there.
    if None not in (start, message.get("time"), message.get("endTime")):
        end = start + (message["endTime"] - message["time"]) / 1000
    return Turn(_SPEAKERS[message["role"].strip().lower()], start, end, message.get("message"))
