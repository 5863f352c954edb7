"""URLs without their passwords and signatures, which differ from one download to the next and are secret."""

import re
from hashlib import blake2b

from callgauge_workers.media.suffixes import MEDIA_SUFFIXES

# A cell may hold several, in a list or in a sentence.
_URL = re.compile(r"""\b[a-zA-Z][\w+.-]{1,15}://(?:(?![,;|]\w+://)[^\s"'<>\\])+(?<![,;\]])""")
_PARTS = re.compile(r"(\w[\w+.-]*://)(?:[^/?#]*@)?([^?#]*)(?:\?([^#]*))?(#.*)?")
_SECRET = re.compile(
    r"(?i).*(signature|token|password|secret|credential|api_?-?key|access_?key)_*|sig|sign|hmac|jwt|auth"
    r"|authorization|auth_?key|rlkey|pwd|hdnts|tempauth"
)
# What S3, CloudFront, Google Cloud and Azure sign along with a link.
_SIGNED_ALONG = re.compile(
    r"(?i)x-(amz|goog|oss|id).*|response-.*|expires?(_?(at|in))?|exp|policy|timestamp|nonce|key-pair-id"
    r"|\w*access(key)?id|s[veptrsi]|spr|sip|srt|sk\w+|rsc\w"
)
_NAMES_THE_FILE = re.compile(r"(?i)(\w+_|version|file|call)?id|generation|file|path|name|channel")
_ANY_FILE = re.compile(r"(?i)audio|call|download|file|get|media|play|recording|stream|video")
_SHORTEST_KEY = 8


def without_secrets(text: str, links: dict[str, str]) -> str:
    """The text with each URL as it may be shown. ``links`` is given the whole URL behind each such name."""

    def replacement(found: re.Match[str]) -> str:
        if (name := _public_form(found[0])) != found[0]:
            links[name] = found[0]
        return name

    return _URL.sub(replacement, text)


def _public_form(url: str) -> str:
    if not (parts := _PARTS.fullmatch(url)):
        return url
    scheme, path, query, fragment = parts.groups("")
    pairs = [pair.partition("=")[::2] for pair in re.split("&(?:amp;)?", query) if pair]
    if secrets := [pair for pair in pairs if _is_secret(*pair)]:
        kept = [pair for pair in pairs if pair not in secrets and not _SIGNED_ALONG.fullmatch(pair[0])]
        naming = [pair for pair in kept if _NAMES_THE_FILE.fullmatch(pair[0])]
        is_signed = any(re.fullmatch(r"(?i).*signature|sig", key) for key, _ in secrets)
        if not (naming or is_signed or _names_one_file(path)):
            # In /download?token=..., only the secret tells one recording from another.
            kept.append(("link", blake2b(repr(secrets).encode(), digest_size=6).hexdigest()))
        elif _is_media(path):
            kept = naming
        query = "&".join(map("=".join, kept))
    return scheme + path + (f"?{query}" if query else "") + fragment


def _is_secret(key: str, value: str) -> bool:
    # A key is as often the name of what is stored.
    is_api_key = key.lower() == "key" and len(value) >= _SHORTEST_KEY and not _is_media(value)
    return is_api_key or bool(_SECRET.fullmatch(key))


def _is_media(name: str) -> bool:
    return name.lower().endswith(MEDIA_SUFFIXES)


def _names_one_file(path: str) -> bool:
    """Whether it ends in a number or in a recording's own name, and not in that of a service."""
    *_, folder, name = ["", "", *path.split("/")[1:]]
    stem = name.rpartition(".")[0] or name
    if re.search(r"\d", stem) or re.search(r"\d.*\d", folder):
        return True
    return _is_media(name) and not _ANY_FILE.fullmatch(stem)
