"""Keeping text short enough for a model's context."""


def cut(text: str, limit: int | None) -> tuple[str, bool]:
    """At most `limit` characters, and whether any were dropped. It ends on a whole word if one ends near the limit."""
    if limit is None or len(text) <= limit:
        return text, False
    earliest = max(limit - 80, limit * 4 // 5)
    end = next((index for index in range(limit, earliest, -1) if text[index].isspace()), limit)
    return text[:end].rstrip(), True
