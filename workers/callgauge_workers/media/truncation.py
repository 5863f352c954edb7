"""Signs of a cut-off file in the formats whose length FFmpeg works out from what is left."""

from typing import BinaryIO

_UNKNOWN_RIFF_SIZE = 0x7FFF_0000
"""Programs that write to a pipe leave a placeholder of at least this."""
_OGG_HEADER = 27
_LONGEST_OGG_PAGE = 65_307
_CAF_HEADER = 8
_CAF_CHUNK_HEADER = 12


def is_cut_short(source: BinaryIO, head: bytes, size: int) -> bool:
    """``head`` is the file's first bytes."""
    if head.startswith(b"RIFF"):
        stated = int.from_bytes(head[4:8], "little")
        # Many writers miscount their own header.
        return size + 1024 < stated < _UNKNOWN_RIFF_SIZE
    if head.startswith(b"OggS"):
        source.seek(max(size - _LONGEST_OGG_PAGE, 0))
        tail = source.read()
        page = tail[tail.rfind(b"OggS") :]
        if len(page) < _OGG_HEADER:
            return True
        body = _OGG_HEADER + page[_OGG_HEADER - 1]
        return len(page) < body + sum(page[_OGG_HEADER:body])
    return head.startswith(b"caff") and _caf_is_cut_short(source, size)


def _caf_is_cut_short(source: BinaryIO, size: int) -> bool:
    """Whether a chunk ends past the file. Sound that was written to a pipe has a size of -1."""
    position = _CAF_HEADER
    while position + _CAF_CHUNK_HEADER <= size:
        source.seek(position)
        header = source.read(_CAF_CHUNK_HEADER)
        if (length := int.from_bytes(header[4:], "big", signed=True)) < 0 or not header[:4].isalpha():
            return False
        position += _CAF_CHUNK_HEADER + length
    return position > size
