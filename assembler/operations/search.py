"""Ranking tools by words that a person typed."""

import re
from collections.abc import Sequence
from functools import cached_property

from assembler.model.index import Listing

_EXACT_NAME, _NAME_START, _IN_NAME, _IN_TAGS, _WORD_START, _IN_DESCRIPTION = 100, 60, 40, 25, 10, 4
_TYPO_WEIGHT = 0.5
_SHORTEST_TYPO = 4
_WORD = re.compile(r"[^\W_]+")


class Searcher:
    """Prepared once, so that the menu can search on every keystroke."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self._listings = listings
        self._texts = [
            " ".join((tool.name, *tool.aliases, tool.category, *tool.tags, tool.description)).casefold()
            for tool in listings
        ]

    def search(self, query: str) -> list[Listing]:
        """The tools that match every word, best first. Failing that, those that match the most."""
        words = list(dict.fromkeys(_WORD.findall(query.casefold())))
        if not words:
            return [] if query.strip() else list(self._listings)
        scores: dict[int, float] = {}
        matched: dict[int, int] = {}
        for word in words:
            for place, score in self._scores(word).items():
                scores[place] = scores.get(place, 0) + score
                matched[place] = matched.get(place, 0) + 1
        most, whole = max(matched.values(), default=0), "_".join(words)
        places = [place for place, count in matched.items() if count == most]
        tools = self._listings
        places.sort(key=lambda place: (tools[place].name != whole, -scores[place], tools[place].name))
        return [tools[place] for place in places]

    def _scores(self, word: str) -> dict[int, float]:
        if scores := self._scores_as_typed(word, 1):
            return scores
        for guess in reversed(self._near(word)):
            scores |= self._scores_as_typed(guess, _TYPO_WEIGHT)
        return scores

    def _scores_as_typed(self, word: str, weight: float) -> dict[int, float]:
        places = [place for place, text in enumerate(self._texts) if word in text]
        return {place: weight * _score(word, self._listings[place], self._texts[place]) for place in places}

    def _near(self, word: str) -> list[str]:
        if len(word) < _SHORTEST_TYPO:
            return []
        from difflib import get_close_matches

        # One slip leaves the length within one, and the start or the end as it was.
        alike = [
            other
            for other in self._vocabulary
            if abs(len(other) - len(word)) <= 2 and (other[0] == word[0] or other[-2:] == word[-2:])
        ]
        return get_close_matches(word, alike, n=3, cutoff=0.75)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return {word for token in set(" ".join(self._texts).split()) for word in _WORD.findall(token)}


def filter_listings(listings: list[Listing], category: str | None, tags: Sequence[str]) -> list[Listing]:
    if category:
        listings = [tool for tool in listings if tool.category.casefold() == category.casefold()]
    for tag in tags:
        listings = [tool for tool in listings if tag.casefold() in map(str.casefold, tool.tags)]
    return listings


def _score(word: str, tool: Listing, text: str) -> int:
    if word == tool.name or word in tool.aliases:
        return _EXACT_NAME
    if word in tool.name:
        return _NAME_START if tool.name.startswith(word) else _IN_NAME
    if text.find(word) < len(text) - len(tool.description):
        return _IN_TAGS
    return _WORD_START if f" {word}" in text else _IN_DESCRIPTION
