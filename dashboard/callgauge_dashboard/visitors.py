"""Who is looking, and what they may do."""

from collections.abc import Mapping
from dataclasses import dataclass

ROLES = ("viewer", "rater", "admin")


@dataclass(frozen=True)
class Visitor:
    name: str | None
    """None without a proxy: a rater then types their name."""
    role: str

    @property
    def may_read(self) -> bool:
        """See ratings, predictions and calls. A rater may not, so that they rate blind."""
        return self.role != "rater"

    @property
    def may_rate(self) -> bool:
        return self.role != "viewer"

    @property
    def may_manage(self) -> bool:
        """Upload, launch and cancel runs, exclude and restore raters."""
        return self.role == "admin"


AT_THE_MACHINE = Visitor(None, "admin")


def named_by_proxy(headers: Mapping[str, str]) -> Visitor | None:
    # Proxies write UTF-8, and servers read headers as Latin-1.
    name = headers.get("x-callgauge-user", "").encode("latin-1").decode(errors="replace").strip()
    role = headers.get("x-callgauge-role", "").strip().lower()
    return Visitor(name, role) if name and role in ROLES else None
