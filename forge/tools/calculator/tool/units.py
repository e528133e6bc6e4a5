"""Drops the units of a calculation whose number is right without any conversion, and refuses the others."""

import re
from collections.abc import Container

from .job import invalid

# Spellings of one unit are joined by /, without a final s. A compound such as mph stands under each of its parts.
KINDS = {
    "money": "$/dollar/usd €/euro/eur £/gbp ¥/yen/jpy ₹/rupee/inr cent",
    "length": "mm cm m/meter/metre km/kilometer/kilometre/kph inch/inche ft/foot/feet yard mile/mph",
    "mass": "mg g/gram kg/kilogram oz/ounce lb/pound",
    "time": "s/sec/second min/minute h/hr/hour/mph/kph day week month year",
    "volume": "ml l/liter/litre cup gallon",
    "angle": "°",
}
UNITS = [(kind, unit.split("/")) for kind, units in KINDS.items() for unit in units.split()]
NAMES = frozenset(name for _, names in UNITS for name in names)
UNIT = (
    r"(?i)(?: per |/|(?<=[\d)]) ?)(°|[a-z]{2,}+|(?<=[ /])[a-z])"
    r"(?:(?:\^|\*\*)(?:-?\d++|[({]-?\d+[)}]))?+"  # The power in 25 cm^2 belongs to the unit.
    r"(?![\w(.]| ?(?:\d|\^|\*\*))"
)


def without_units(text: str, currencies: set[str], custom: Container[str], notes: list[str]) -> str:
    """`currencies` holds the signs that stood before amounts."""
    found: list[str] = []

    def drop(match: re.Match[str]) -> str:
        name = _unit(match[1])
        # $10/hour is a rate, but in 10/hours the word may be a variable.
        is_divisor = match[0].startswith("/") and not text[match.start() - 1].isalpha()
        if not name or match[1] in custom or (is_divisor and not currencies):
            return match[0]
        found.append(name)
        return ""

    bare = re.sub(UNIT, drop, text)
    if found and _is_algebra(bare, found):
        found, bare = [], text
    named = currencies.union(found)
    if not found and len(named) < 2:
        return bare
    kinds = [kind for kind, names in UNITS if named.intersection(names)]
    if kinds.count("money") > 1:
        raise invalid("The amounts are in different currencies. Convert them to one, then give plain numbers.")
    terms = 1 + len(re.findall(r"[\d)%] ?[-+<>]|, ", bare))
    unlike_terms = terms > 1 and kinds != ["money"] and (len(kinds) > 1 or len(found) < terms)
    if unlike_terms or len(set(kinds)) < len(kinds):
        raise invalid("The values may be in different units. Convert them to one, then give plain numbers.")
    notes.append(f"The units ({', '.join(dict.fromkeys(found))}) were left out, and nothing was converted.")
    return bare


def _is_algebra(bare: str, found: list[str]) -> bool:
    """Whether what was taken for units may be variables, as in 5m + 3m, or angles that a function needs."""
    words = re.findall(r"(?!(?<=\d)[eE][-+]?\d|[xX] ?\d)[^\W\d]+", bare)
    if "°" in found:
        return bool(words)
    return "=" in bare or all(len(name) == 1 for name in found) or any(len(word) == 1 or _unit(word) for word in words)


def _unit(word: str) -> str | None:
    name = word.lower() if len(word) > 1 or word == "L" else word
    name = name.removesuffix("s") if len(name) > 2 else name
    return name if name in NAMES else None
