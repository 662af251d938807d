"""JSON into typed fields, for every format that is JSON."""

import re
from collections.abc import Callable
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, TypeAlias, TypeVar, Union, get_args, get_origin

import msgspec

from stream_seg.errors import InputError

T = TypeVar("T")

_LATEST = 1e13  # above Unix time in milliseconds; also shuts out NaN and infinity

Time: TypeAlias = Annotated[float, msgspec.Meta(ge=-_LATEST, le=_LATEST)]
Speaker: TypeAlias = str | int | None
RawFields: TypeAlias = dict[str, msgspec.Raw]

FAULTS = (msgspec.MsgspecError, UnicodeError, RecursionError)

# Python writes these, Whisper's scores are full of them, and they are not JSON.
_NOT_A_NUMBER = re.compile(rb"""(?<=[^\\]":) ?(?:NaN|-?Infinity)\b""")


class Fields(msgspec.Struct, gc=False):
    """The base of what is decoded from JSON. That has no cycles, so the collector may skip it."""


def json_decoder(shape: type[T]) -> Callable[[bytes], T]:
    """Numbers may be in quotes. The function raises InputError."""
    decode = msgspec.json.Decoder(shape, strict=False).decode

    def decoder(data: bytes) -> T:
        try:
            try:
                return decode(data)
            except msgspec.DecodeError:
                return decode(_NOT_A_NUMBER.sub(b"null", data.removeprefix(b"\xef\xbb\xbf")))
        except FAULTS as error:
            raise InputError(reason(error)) from None

    return decoder


def any_case_decoder(shape: type[T]) -> Callable[[bytes], T]:
    """As `json_decoder`, for keys spelt start_time, startTime or StartTime.

    A vendor's wire format has one of these styles, and its SDKs' objects have others. The first
    key that shows a style decides for the whole message.
    """
    styles: dict[bytes, str] = {}
    for name in _field_names(shape):
        first, *rest = name.split("_")
        camel = first + "".join(map(str.title, rest))
        styles[(camel[0].upper() + camel[1:]).encode()] = "pascal"
        if rest:
            styles |= {name.encode(): "snake", camel.encode(): "camel"}
    find_key = re.compile(rb'"(%b)"\s*:' % b"|".join(styles)).search

    @cache
    def decoder_for(style: str) -> Callable[[bytes], T]:
        return json_decoder(shape if style == "snake" else _renamed(shape, style))

    return lambda data: decoder_for(styles[key[1]] if (key := find_key(data)) else "snake")(data)


def has(fields: RawFields, key: str, pattern: bytes = b"") -> bool:
    """Whether the JSON of a field begins with `pattern`. A large value is not decoded for this."""
    return key in fields and re.match(pattern, memoryview(fields[key]), re.DOTALL) is not None


def _field_names(shape: Any) -> set[str]:
    if isinstance(shape, type) and issubclass(shape, Fields):
        fields = msgspec.structs.fields(shape)
        return {field.name for field in fields}.union(*(_field_names(f.type) for f in fields))
    return set().union(*map(_field_names, get_args(shape)))


def _renamed(shape: Any, style: Any) -> Any:
    """The same type, but each struct in it is a subclass that reads keys of another style."""
    origin = get_origin(shape)
    if origin in (Union, UnionType):
        return reduce(or_, [_renamed(member, style) for member in get_args(shape)])
    if origin in (list, dict):
        return origin[tuple(_renamed(member, style) for member in get_args(shape))]
    if not (isinstance(shape, type) and issubclass(shape, Fields)):
        return shape
    fields = [
        (field.name, _renamed(field.type, style), field.default)
        for field in msgspec.structs.fields(shape)
    ]
    return msgspec.defstruct(shape.__name__, fields, bases=(shape,), rename=style)


def reason(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8"
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:200]


raw_fields = json_decoder(RawFields)
