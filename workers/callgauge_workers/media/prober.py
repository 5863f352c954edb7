"""Probes files in a child process, so that one that crashes or hangs FFmpeg takes nothing else with it."""

import atexit
import faulthandler
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from callgauge_workers.errors import CallgaugeError, MediaError
from callgauge_workers.media.watchdog import patience

# A file with no length in its header is read to its end, perhaps from a slow share.
_SLOWEST_BYTES_A_SECOND = 2e6


class _Prober:
    """One child serves this process for as long as it lives, since starting costs a hundred probes."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def probe(self, path: str) -> dict[str, Any]:
        """The fields of the file's ``MediaInfo``. Raises ``MediaError``."""
        file = Path(path).absolute()
        request = json.dumps([str(file), patience() + file.stat().st_size / _SLOWEST_BYTES_A_SECOND])
        with self._lock:
            # The first death may have had another cause.
            answer = self._ask(request) or self._ask(request)
        if not answer:
            raise MediaError("it crashed or hung the decoder. Replace it with a good copy, or convert it")
        found = json.loads(answer)
        if isinstance(found, str):
            raise MediaError(found)
        return found

    def _ask(self, request: str) -> bytes:
        answer = b""
        try:
            with suppress(BrokenPipeError):
                child = self._child or self._start()
                assert child.stdin and child.stdout
                child.stdin.write(request.encode() + b"\n")
                child.stdin.flush()
                answer = child.stdout.readline()
        finally:
            # After an interruption too, or the late answer would be taken for the next file's.
            if not answer:
                self.stop()
        return answer

    def _start(self) -> "subprocess.Popen[bytes]":
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is this process's to handle.
            start_new_session=True,
        )
        assert self._child.stdout
        if not self._child.stdout.readline():
            raise CallgaugeError("The decoder did not start. The cause, if any, is printed above.")
        return self._child

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()


_prober = _Prober()
atexit.register(_prober.stop)
probe_apart = _prober.probe


def _serve() -> None:
    from callgauge_workers.media.probe import probe

    print("ready", flush=True)
    with Path(os.devnull).open("w") as nowhere:
        for request in sys.stdin:
            path, seconds = json.loads(request)
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            answer: object
            try:
                with Path(path).open("rb") as file:
                    answer = probe(file)._asdict()
            except MediaError as error:
                answer = str(error)
            except Exception as error:
                answer = f"it cannot be read: {getattr(error, 'strerror', None) or error}"
            faulthandler.cancel_dump_traceback_later()
            print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
