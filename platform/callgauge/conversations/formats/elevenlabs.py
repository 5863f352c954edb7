"""ElevenLabs' conversation, alone or in a webhook: ``GetConversationResponseModel`` in elevenlabs-python.

It says in whole seconds when each turn starts, not when it ends, and has no link to the recording.
"""

from typing import Any

from callgauge.conversations.conversation import Conversation, version_name
from callgauge_workers.spans import Turn

_SPEAKERS = {"agent": "system", "user": "caller"}
_SILENCE = "..."


def read(log: dict[str, Any]) -> Conversation | None:
    call = log["data"] if isinstance(log.get("data"), dict) else log
    if "conversation_id" not in call or not isinstance(call.get("transcript"), list):
        return None
    metadata = call.get("metadata") or {}
    return Conversation(
        tuple(
            Turn(_SPEAKERS[entry["role"]], entry.get("time_in_call_secs"), None, entry.get("message"))
            for entry in call["transcript"]
            if entry["role"] in _SPEAKERS and entry.get("message") != _SILENCE
        ),
        id=call["conversation_id"],
        caller=(metadata.get("phone_call") or {}).get("external_number") or call.get("user_id"),
        system_version=version_name(call.get("agent_id"), call.get("version_id") or call.get("branch_id")),
        started_at=metadata.get("start_time_unix_secs"),
        language=metadata.get("main_language"),
        end_reason=metadata.get("termination_reason"),
    )
