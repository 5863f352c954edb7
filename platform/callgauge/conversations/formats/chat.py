"""A chat's ``messages``, each with a ``role`` and ``content``, as language models' APIs take them."""

from typing import Any

from callgauge.conversations.conversation import Conversation
from callgauge_workers.spans import Turn

_SPEAKERS = dict.fromkeys(["assistant", "model", "agent", "bot", "ai"], "system")
_SPEAKERS |= dict.fromkeys(["user", "human", "customer", "caller"], "caller")
_NOT_SPOKEN = ("system", "developer", "tool", "function", "ipython")


def read(log: dict[str, Any]) -> Conversation | None:
    messages = log.get("messages")
    if not isinstance(messages, list) or not any(
        isinstance(each, dict) and "content" in each for each in messages
    ):
        return None
    facts = (log["metadata"] if isinstance(log.get("metadata"), dict) else {}) | log

    def fact(*keys: str) -> Any:
        return next((facts[key] for key in keys if isinstance(facts.get(key), str | int)), None)

    roles = [message["role"].strip().lower() for message in messages]
    if unknown := [role for role in roles if role not in _SPEAKERS and not role.startswith(_NOT_SPOKEN)]:
        raise ValueError(f"the role {unknown[0][:30]!r} is neither user nor assistant")
    return Conversation(
        tuple(
            Turn(_SPEAKERS[role], transcript=_text(message.get("content")))
            for role, message in zip(roles, messages, strict=True)
            if role in _SPEAKERS
        ),
        id=fact("call_id", "conversation_id", "id", "session_id"),
        caller=fact("caller_id", "user_id", "user"),
        task=fact("task"),
        system_version=fact("system_version", "model", "version"),
        started_at=fact("started_at"),
        language=fact("language"),
        end_reason=fact("end_reason"),
    )


def _text(content: Any) -> Any:
    """Of a message in parts, those that are text, and no picture, tool call or tool's result."""
    if not isinstance(content, list):
        return content
    parts = ({"text": part} if isinstance(part, str) else part for part in content)
    return " ".join(part["text"] for part in parts if part.get("type", "text").endswith("text"))
