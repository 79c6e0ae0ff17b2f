"""Checks that a video's container is whole. FFmpeg skips what it cannot parse, and takes a cut for the end.

A container is a chain of elements, each of which starts with its length. For each format a function reads the
bytes at an element's start, and gives an `Element`, or None if they start none.
"""

import os
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from facepad.frames.damage import ZERO_RUN, cut_short, damaged

HEAD = 288  # bytes: enough for the longest header, Ogg's.
ASF_HEADER = bytes.fromhex("3026b2758e66cf11")
ASF_DATA = bytes.fromhex("3626b2758e66cf11")
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf11")
MATROSKA_SEGMENT, MATROSKA_CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1f43b675")
VCD_SECTOR, VCD_AUDIO_PADDING = 2324, 20


class Element(NamedTuple):
    step: int
    """Bytes to the next element, which is its own first child if it has any."""
    extent: int = 0
    """The declared length of an element with children, if it has one."""
    outermost: bool = False
    """Whether the video ends with it."""


Parser = Callable[[bytes], Element | None]


def check_container(file: BinaryIO, size: int, name: str, indexed: bool) -> None:
    """Refuses a file that is cut or has zeros for elements. `name` is FFmpeg's.

    Zeros may follow its declared end, as in a file that a recorder allocated in advance. An MP4 declares none, but
    if it is `indexed` its index finds every frame.
    """
    file.seek(0)
    if name == "gif":
        file.seek(-1, os.SEEK_END)
        if file.read() != b";":
            raise cut_short()
    elif parse := _asf_parser(file.read(2**16)) if name == "asf" else PARSERS.get(name):
        _walk(file, size, parse, indexed, padded=name == "mpeg")


def _walk(file: BinaryIO, size: int, parse: Parser, indexed: bool, padded: bool) -> None:
    position = promised = end = 0
    while position < size:
        file.seek(position)
        head = file.read(HEAD)
        element = parse(head.ljust(HEAD, b"\0"))
        if 0 < end <= position and not (element and element.outermost):
            break  # Cameras append data of their own.
        if element:
            if element.extent:
                promised = max(promised, position + element.extent)
                end = position + element.extent if element.outermost else end
            position += element.step
            continue
        zeros = _count_zeros(file, position)
        if zeros and padded and (zeros < ZERO_RUN or zeros % VCD_SECTOR in (2, VCD_AUDIO_PADDING + 2)):
            position += zeros if position + zeros == size else max(zeros - 2, 1)  # A start code has two of its own.
        elif bytes(ZERO_RUN) in head + file.read(HEAD) and not indexed:
            raise damaged("part of it is zeros")
        else:
            break
    if max(position, promised) > size:
        raise cut_short()


def _count_zeros(file: BinaryIO, position: int) -> int:
    """The number of zeros from there on."""
    file.seek(position)
    count = 0
    while (block := file.read(2**16)) and not block.strip(b"\0"):
        count += len(block)
    file.seek(position + HEAD)
    return count + len(block) - len(block.lstrip(b"\0"))


def _mp4_box(head: bytes) -> Element | None:
    length = int.from_bytes(head[8:16] if head[:4] == b"\0\0\0\1" else head[:4])
    known = head[4:8] in (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid", b"sidx", b"styp")
    return Element(length) if known and length >= 8 else None


def _avi_chunk(head: bytes) -> Element | None:
    length = int.from_bytes(head[4:8], "little")
    if head[:4] in (b"RIFF", b"LIST"):
        known = length not in (0, 2**32 - 1)  # A pipe's writer cannot fill it in.
        return Element(12, 8 + length if known else 0, head[:4] == b"RIFF")
    return Element(8 + length + length % 2) if all(32 <= letter < 127 for letter in head[:4]) else None


def _matroska_element(head: bytes) -> Element | None:
    # An ID and a length, each of which has as many leading zero bits as it has further bytes.
    id_width = 9 - head[0].bit_length()
    width = 9 - head[id_width].bit_length()
    if id_width > 4 or width > 8:
        return None
    unknown = 2 ** (7 * width) - 1
    start, length = id_width + width, int.from_bytes(head[id_width : id_width + width]) & unknown
    if head[:4] in (MATROSKA_SEGMENT, MATROSKA_CLUSTER):
        return Element(start, 0 if length in (0, unknown) else start + length, head[:4] == MATROSKA_SEGMENT)
    return Element(start + length)


def _program_stream_packet(head: bytes) -> Element | None:
    if head[:3] != b"\0\0\1" or head[3] < 0xB9:
        return None
    if head[3] == 0xBA:  # A pack's header, of MPEG-2 or MPEG-1.
        return Element(14 + head[13] % 8 if head[4] >> 6 == 1 else 12)
    return Element(4 if head[3] == 0xB9 else 6 + int.from_bytes(head[4:6]))


def _transport_stream_packet(head: bytes) -> Element | None:
    # Camcorders put four bytes of time before each packet. The time's first byte can equal the sync byte.
    if head[4] == 0x47 and (head[0] != 0x47 or head[196] == 0x47 != head[188]):
        return Element(192)
    return Element(188) if head[0] == 0x47 else None


def _flv_tag(head: bytes) -> Element | None:
    if head[:3] == b"FLV":
        return Element(int.from_bytes(head[5:9]) + 4)
    return Element(15 + int.from_bytes(head[1:4])) if head[0] in (8, 9, 18) else None


def _ogg_page(head: bytes) -> Element | None:
    return Element(27 + head[26] + sum(head[27 : 27 + head[26]])) if head[:4] == b"OggS" else None


def _mxf_triplet(head: bytes) -> Element | None:
    width = head[16] - 128 if head[16] > 127 else 0
    length = int.from_bytes(head[17 : 17 + width]) if width else head[16]
    return Element(17 + width + length) if head[:4] == b"\x06\x0e\x2b\x34" else None


def _dv_frame(head: bytes) -> Element | None:
    return Element(144_000 if head[3] > 127 else 120_000) if head[0] == 0x1F else None  # PAL or NTSC


def _asf_parser(header: bytes) -> Parser:
    """ASF's packets have no length of their own: the file's header gives one for all."""
    properties = header[header.find(ASF_FILE_PROPERTIES) :]
    packet = int.from_bytes(properties[92:96], "little")

    def parse(head: bytes) -> Element | None:
        length = int.from_bytes(head[16:24], "little")
        if head.startswith(ASF_HEADER):
            return Element(max(length, 1))
        if head.startswith(ASF_DATA):
            return Element(50, length if length > 50 else 0, outermost=True)
        return Element(packet) if packet and head[0] == 0x82 else None

    return parse


PARSERS: dict[str, Parser] = {
    "mov": _mp4_box,
    "avi": _avi_chunk,
    "matroska": _matroska_element,
    "mpeg": _program_stream_packet,
    "mpegts": _transport_stream_packet,
    "flv": _flv_tag,
    "ogg": _ogg_page,
    "mxf": _mxf_triplet,
    "dv": _dv_frame,
}
