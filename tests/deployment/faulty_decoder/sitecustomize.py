"""On PYTHONPATH, it makes FFmpeg's process crash or hang on a file that ends in those words."""

import ctypes
import resource
import threading

import av

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
_open = av.open


def open_or_fail(file, *arguments, **options):
    content = file.read()
    file.seek(0)
    if content.endswith(b"crash"):
        ctypes.string_at(0)
    if content.endswith(b"hang"):
        threading.Event().wait()
    return _open(file, *arguments, **options)


av.open = open_or_fail
