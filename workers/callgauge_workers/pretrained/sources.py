"""Where makers publish their models. A source fills an empty folder, or raises ``FetchFailed``."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

_WHEEL_TIMEOUT_SECONDS = 900


class FetchFailed(Exception):
    """The message is the reason, in one line."""


class Source(Protocol):
    def download(self, members: list[str], folder: Path) -> None:
        """Put each of ``members``, a relative path, under ``folder``."""


@dataclass(frozen=True)
class Hub:
    """A repository on the Hugging Face hub, at one commit."""

    repository: str
    revision: str

    def __str__(self) -> str:
        return f"{self.repository} on the Hugging Face hub"

    def download(self, members: list[str], folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        for member in members:
            try:
                hf_hub_download(self.repository, member, revision=self.revision, local_dir=folder)
            except Exception as error:  # The client's errors have no base class in common.
                raise FetchFailed(str(error).partition("\n")[0] or type(error).__name__) from error


@dataclass(frozen=True)
class Wheel:
    """The makers' own wheel, unpacked by the user's package client and so from the user's index.

    Nothing in it is run or imported, so one platform's build serves every platform.
    """

    requirement: str

    def __str__(self) -> str:
        return f"the {self.requirement} wheel"

    def download(self, members: list[str], folder: Path) -> None:
        command = [*_installer(), "--no-deps", "--only-binary=:all:", "--python-version=3.11"]
        try:
            finished = subprocess.run(
                [*command, f"--target={folder}", self.requirement],
                env=os.environ | {"PIP_REQUIRE_VIRTUALENV": "0"},  # Nothing is installed.
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_WHEEL_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise FetchFailed("the package index did not answer in time") from error
        if finished.returncode:
            raise FetchFailed(finished.stderr.strip().rpartition("\n")[2].strip())


def _installer() -> list[str]:
    # Without --no-user, a user's PIP_USER=1 would clash with --target.
    by_pip = ["install", "--no-user", "--no-compile", "--disable-pip-version-check"]
    by_pip += ["--platform=manylinux_2_28_x86_64"]
    if find_spec("pip"):
        return [sys.executable, "-m", "pip", *by_pip]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", f"--python={sys.executable}", "--python-platform=x86_64-manylinux_2_28"]
    if pip := shutil.which("pip"):
        return [pip, *by_pip]
    raise FetchFailed("neither pip nor uv is installed")
