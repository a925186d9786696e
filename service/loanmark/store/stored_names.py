"""Translation between the names in saved files and the names in the code.

Every transform and classifier declares `stored_names`, a table from the key in its joblib file to
its dataclass field. A field can then be renamed freely. A key never changes, because versions that
are already saved hold it.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Protocol, TypeVar


class Storable(Protocol):
    """A dataclass that says under which key each of its fields is saved."""

    stored_names: ClassVar[dict[str, str]]


Fitted = TypeVar("Fitted", bound=Storable)


def to_stored(fitted: Storable) -> dict[str, Any]:
    """The fields of a transform or classifier, under their stored names.

    A field that is None by default is left out until it is used. So a file that does not need a
    newer field is the same as one saved before that field existed.
    """
    cls: type[Any] = type(fitted)
    stored_names = _stored_names(cls)
    optional = [field.name for field in fields(cls) if field.default is None]
    unused = [name for name in optional if getattr(fitted, name) is None]
    return {key: getattr(fitted, name) for key, name in stored_names.items() if name not in unused}


def from_stored(cls: type[Fitted], state: Mapping[str, Any]) -> Fitted:
    """The transform or classifier that `to_stored` turned into `state`."""
    stored_names = _stored_names(cls)
    return cls(**{stored_names[key]: value for key, value in state.items()})


def _stored_names(cls: type[Any]) -> dict[str, str]:
    """The class's table, which must name each field once, so that none is lost on saving."""
    stored_names: dict[str, str] = getattr(cls, "stored_names", {})
    field_names = [field.name for field in fields(cls)]
    if sorted(stored_names.values()) != sorted(field_names):
        raise TypeError(
            f"{cls.__name__}.stored_names must map one stored name to each of its fields: "
            f"{', '.join(field_names)}."
        )
    return stored_names
