"""A chat's ``messages``, each with a ``role`` and ``content``, as language models' APIs take them."""

from typing import Any

from callgauge.conversations.conversation import Conversation
from callgauge_workers.spans import Turn

# The roles "system" and "developer" are the prompt, and "tool" is a tool's result.
_SPEAKERS = {"assistant": "system", "model": "system", "agent": "system", "bot": "system"}
_SPEAKERS |= {"user": "caller", "human": "caller"}


def read(log: dict[str, Any]) -> Conversation | None:
    messages = log.get("messages")
    if not isinstance(messages, list) or not any(
        isinstance(each, dict) and "content" in each for each in messages
    ):
        return None
    facts = (log["metadata"] if isinstance(log.get("metadata"), dict) else {}) | log

    def fact(*keys: str) -> Any:
        return next((facts[key] for key in keys if isinstance(facts.get(key), str | int)), None)

    return Conversation(
        tuple(
            Turn(_SPEAKERS[message["role"].lower()], transcript=_text(message.get("content")))
            for message in messages
            if message["role"].lower() in _SPEAKERS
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
