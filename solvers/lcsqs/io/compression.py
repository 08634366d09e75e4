"""Decompression that reads every stream of a file, or fails.

The file classes of the standard library silently stop at the first stream that they cannot read.
"""

import bz2
import lzma
import re
from collections.abc import Callable, Iterator
from compression import zstd
from functools import partial
from itertools import chain
from typing import IO, Any

from isal import igzip_lib

_INPUT_BYTES, _OUTPUT_BYTES = 2**17, 2**23  # Per call of a decompressor.
_BGZIP_MAGIC = rb"\x1f\x8b\x08\x04.{8}BC"
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP),
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": lzma.LZMADecompressor,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.ZstdDecompressor,
}
READ_ERRORS: tuple[Any, ...] = (
    UnicodeError,
    EOFError,
    OSError,
    igzip_lib.IsalError,
    lzma.LZMAError,
    zstd.ZstdError,
)


def iterate_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content of `file`, decompressed if it starts with a known magic number."""
    first = file.read(_INPUT_BYTES)
    chunks = chain([first], iter(partial(file.read, _INPUT_BYTES), b""))
    create = next((f for magic, f in _DECOMPRESSORS.items() if re.match(magic, first)), None)
    if create is None:
        yield from chunks
        return
    decompressor, stream_size = None, 0
    for chunk in chunks:
        while chunk or (decompressor and not decompressor.needs_input):
            if decompressor is None:
                if not (chunk := chunk.lstrip(b"\0")):  # Padding between streams.
                    break
                decompressor, stream_size = create(), 0
            block = decompressor.decompress(chunk, _OUTPUT_BYTES)
            chunk, stream_size = b"", stream_size + len(block)
            yield block
            if decompressor.eof:
                chunk, decompressor = decompressor.unused_data, None
    if decompressor:
        raise EOFError("the last stream is incomplete")
    if stream_size and re.match(_BGZIP_MAGIC, first, re.DOTALL):
        raise EOFError("the end-of-file block of bgzip is missing")
