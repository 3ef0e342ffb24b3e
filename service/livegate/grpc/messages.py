"""Converts between protobuf messages and pydantic models, whose fields have the same names."""

from typing import Any, TypeVar

from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message
from pydantic import BaseModel

from livegate.errors import BadRequest
from livegate.liveness.result import Result, Update
from livegate.serving.inputs import Payload
from livegate.serving.tokens import SignedResult
from livegate.v1 import liveness_pb2 as pb

M = TypeVar("M", bound=Message)

Event = Update | Result | SignedResult

_EVENTS: dict[str, type[Event]] = {
    "update": Update,
    "result": Result,
    "signed_result": SignedResult,
}
_EVENT_NAMES = {kind: name for name, kind in _EVENTS.items()}
_ENUM_PREFIXES = {"verdict": "VERDICT_", "security": "SECURITY_", "format": "PIXEL_FORMAT_"}


def plain(model: BaseModel) -> dict[str, Any]:
    """A model as the keyword arguments of its message."""
    fields = _with_enum_names(model.model_dump(exclude_none=True))
    if face := fields.get("face"):
        face["landmarks"] = [{"x": x, "y": y} for x, y in face["landmarks"]]
    return fields


def fields_of(message: Message, *names: str) -> dict[str, Any]:
    """A message, or the named fields of it, as the keyword arguments of its model."""
    known: Any = message.DESCRIPTOR.fields_by_name
    return {name: _field(message, known[name]) for name in names or known}


def event_message(kind: type[M], event: Event) -> M:
    return kind(**{_EVENT_NAMES[type(event)]: plain(event)})


def event_of(response: pb.CheckResponse | pb.StreamResponse) -> Event:
    name = str(response.WhichOneof("event"))
    return _EVENTS[name].model_validate(fields_of(getattr(response, name)))


def payload_message(payload: Payload) -> pb.Payload:
    return pb.Payload(**_with_enum_names(vars(payload)))


def payload_of(message: pb.Payload) -> Payload:
    return Payload(**fields_of(message))


def _with_enum_names(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _ENUM_PREFIXES[name] + value.upper() if value and name in _ENUM_PREFIXES else value
        for name, value in fields.items()
    }


def _field(message: Message, field: FieldDescriptor) -> object:
    if field.has_presence and not message.HasField(field.name):
        return None
    value = getattr(message, field.name)
    if field.enum_type:
        return _enum(field.name, field.enum_type, value)
    return [_value(item) for item in value] if field.is_repeated else _value(value)


def _value(value: object) -> object:
    if isinstance(value, pb.Point):
        return value.x, value.y
    return fields_of(value) if isinstance(value, Message) else value


def _enum(name: str, enum: EnumDescriptor, number: int) -> str | None:
    if number == 0:
        return None
    if number not in enum.values_by_number:
        raise BadRequest(f"{name}: unknown value {number}")
    return str(enum.values_by_number[number].name).removeprefix(_ENUM_PREFIXES[name]).lower()
