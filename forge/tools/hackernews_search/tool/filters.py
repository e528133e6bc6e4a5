"""Numeric filters, parsed so that they can be applied here as well as by the service."""

import operator
import re
from dataclasses import dataclass

from ._base import ToolError

_COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_CONDITION = re.compile(r"(points|num_comments|created_at_i)\s*(<=|>=|<|>|=)\s*(-?[0-9]{1,15})")


@dataclass(frozen=True)
class Condition:
    field: str
    comparison: str
    limit: int

    def __str__(self) -> str:
        return f"{self.field}{self.comparison}{self.limit}"

    def holds_for(self, hit: object) -> bool:
        value = getattr(hit, self.field)
        return value is not None and bool(_COMPARISONS[self.comparison](value, self.limit))


def parse_filters(text: str | None) -> list[Condition]:
    conditions = []
    for part in filter(None, map(str.strip, re.split(r",|\band\b", (text or "").lower()))):
        if not (found := _CONDITION.fullmatch(part)):
            raise ToolError(
                "invalid_input",
                f"{part[:80]!r} is not a filter. Compare points, num_comments or created_at_i (Unix seconds) with a "
                "whole number, and join conditions with commas: points>100,num_comments>=10.",
            )
        conditions.append(Condition(found[1], found[2], int(found[3])))
    return conditions
