"""JSON that keeps a number's digits."""

import json
import sys
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python


def _number(text: str) -> float | Decimal:
    near, exact = float(text), Decimal(text)
    return near if Decimal(repr(near)) == exact else exact


def loads(text: str | bytes) -> Any:
    """A number that no float can hold is a Decimal."""
    return json.loads(text, parse_float=_number)


def dumps(value: object) -> str:
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{json.dumps(str(key))}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    return json.dumps(value, default=to_jsonable_python, allow_nan=False)


def may_be_rounded(value: object) -> bool:
    """Whether parsed JSON holds a float that looks like the remains of a longer number."""
    if isinstance(value, float):
        return len(Decimal(repr(value)).normalize().as_tuple().digits) > sys.float_info.dig
    if isinstance(value, dict):
        value = list(value.values())
    return isinstance(value, list) and any(map(may_be_rounded, value))
