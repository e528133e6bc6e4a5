"""From what people call a place to its coordinates."""

import re
import unicodedata
from collections.abc import Callable

from pydantic import Field

from ._base import ToolError
from ._http_reply import Payload

_DEGREES = r"([+-]?\d+(?:\.\d+)?)\s*°?\s*"
_COORDINATES = re.compile(rf"\(?{_DEGREES}([NS])?\s*([,;]|\s)\s*{_DEGREES}([EW])?\)?", re.IGNORECASE)
# Everyday names that are neither a country's listed name nor its ISO code.
_COUNTRY_CODES = {
    "usa": "us",
    "united states of america": "us",
    "uk": "gb",
    "great britain": "gb",
    "uae": "ae",
}


class Place(Payload):
    name: str
    latitude: float
    longitude: float
    country: str | None = None
    country_code: str | None = None
    admin1: str | None = None
    admin2: str | None = None
    admin3: str | None = None
    admin4: str | None = None

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.name, self.admin1, self.country]))

    def lies_in(self, area: str) -> bool:
        areas = (self.country, self.country_code, self.admin1, self.admin2, self.admin3, self.admin4)
        return _COUNTRY_CODES.get(_folded(area), _folded(area)) in {_folded(each) for each in areas if each}


class Places(Payload):
    # With no match there is no `results`, so only this tells the geocoder's answer from any other JSON.
    generationtime_ms: float | None = None
    results: list[Place] = Field(default_factory=list)


def read_coordinates(text: str) -> tuple[float, float] | None:
    """Latitude and longitude, or None for a place's name. Raises `ToolError` if they are out of range."""
    found = _COORDINATES.fullmatch(" ".join(text.replace("−", "-").split()))
    # Two whole numbers with only a space between them are a postcode, as in Sweden.
    if not found or re.fullmatch(r"[\d\s]+", text):
        return None
    latitude = -abs(float(found[1])) if found[2] in ("S", "s") else float(found[1])
    longitude = -abs(float(found[4])) if found[5] in ("W", "w") else float(found[4])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise ToolError("invalid_input", "Give the latitude first, from -90 to 90, then the longitude, -180 to 180.")
    return latitude, longitude


def find_places(text: str, search: Callable[[str], list[Place]]) -> list[Place]:
    """The places that the text may mean, likeliest first."""
    parts = [" ".join(part.split()) for part in re.split("[,，、]", text) if part.strip()]
    if not parts:
        raise ToolError("invalid_input", "Give a place, such as 'Paris, Texas', or coordinates, such as '48.85, 2.35'.")
    name = parts[0]
    areas = [part.replace(".", "") if re.fullmatch(r"(\w\.)+\w?", part) else part for part in parts[1:]]  # D.C.
    # The geocoder filters by one region or country, and knows abbreviations such as TX. It ignores any further ones.
    places = search(", ".join([name, *areas[:1]]))
    places = [place for place in places if areas and place.lies_in(areas[0])] or places
    if places:
        return sorted(places, key=lambda place: -sum(map(place.lies_in, areas[1:])))
    namesakes = search(name) if areas else []
    if places := [place for place in namesakes if all(map(place.lies_in, areas))]:
        return places
    words = name.split()
    for count in () if areas else (1, 2):  # "Paris Texas", "Santa Fe New Mexico"
        if len(words) > count and (places := search(f"{' '.join(words[:-count])}, {' '.join(words[-count:])}")):
            return places
    hint = (
        f"Did you mean {' or '.join(map(str, namesakes[:3]))}?" if namesakes else "Try a nearby town, or coordinates."
    )
    raise ToolError("not_found", f"No place called {text[:100]!r} was found. {hint}")


def _folded(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().replace(".", ""))
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).removeprefix("the ")
