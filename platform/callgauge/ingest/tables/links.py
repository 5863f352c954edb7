"""URLs without their passwords and signatures, which differ from one download to the next and are secret."""

import re
from hashlib import blake2b

from callgauge_workers.media.suffixes import MEDIA_SUFFIXES

# A cell may hold several, in a list or in a sentence.
_URL = re.compile(r"""\b[a-zA-Z][\w+.-]{1,15}://(?:(?![,;|]\w+://)[^\s"'<>\\])+(?<![,;\]])""")
_PARTS = re.compile(r"(\w[\w+.-]*://)(?:[^/?#]*@)?([^?#]*)(?:\?([^#]*))?(#.*)?")
_SECRET = re.compile(
    r"(?i).*(signature|token|password|secret|credential|api_?-?key|access_?key)\W*_*|sig|sign|hmac|jwt|auth"
    r"|authorization|auth_?key|key|rlkey|pwd|hdnts|tempauth"
)
# What S3, CloudFront, Google Cloud and Azure sign along with a link.
_SIGNED_ALONG = re.compile(
    r"(?i)x-(amz|goog|oss|id).*|response-.*|expires?(_?(at|in))?|exp|policy|timestamp|nonce|key-pair-id"
    r"|\w*access(key)?id|s[veptrsi]|spr|sip|srt|sk\w+|rsc\w"
)
_NAMES_THE_FILE = re.compile(r"(?i)(\w+_|version|file|call)?id|generation|file|path|name|channel")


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
    secrets = [pair for pair in pairs if _SECRET.fullmatch(pair[0]) and not _is_media(pair[1])]
    if secrets:
        kept = [pair for pair in pairs if pair not in secrets and not _SIGNED_ALONG.fullmatch(pair[0])]
        if _is_media(path):
            kept = [pair for pair in kept if _NAMES_THE_FILE.fullmatch(pair[0])]
        elif not kept and not _names_one_file(path, pairs):
            # In /download?token=..., only the secret tells one recording from another.
            kept = [("link", blake2b(repr(secrets).encode(), digest_size=6).hexdigest())]
        query = "&".join(map("=".join, kept))
    return scheme + path + (f"?{query}" if query else "") + fragment


def _is_media(name: str) -> bool:
    return name.lower().endswith(MEDIA_SUFFIXES)


def _names_one_file(path: str, pairs: list[tuple[str, str]]) -> bool:
    """Whether a storage service signed the path, or a part of it other than an API's version is numbered."""
    numbered = any(re.search(r"\d", part) and not re.fullmatch(r"v\d", part) for part in path.split("/")[1:])
    return numbered or any(re.fullmatch(r"(?i).*signature|sig", key) for key, _ in pairs)
