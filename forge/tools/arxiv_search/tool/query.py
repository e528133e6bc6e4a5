"""What people type, as arXiv's query language.

arXiv joins bare words with OR and lets a prefix cover one word only. So every term gets a prefix, every gap an
operator, and every group its parentheses.
"""

import re

from ._base import ToolError

MAX_NESTING = 20

_ID = re.compile(
    r"(?:arxiv:\s*|(?:https?://)?(?:\w+\.)?arxiv\.org/(?:abs|pdf|html)/|(?:https?://doi\.org/)?10\.48550/arxiv\.)?"
    r"(?:(?P<new>\d\d(?:0\d|1[0-2])\.\d{4,5})|(?P<archive>[a-z-]+)(?:\.[a-z-]+)?/(?P<number>\d{7}))"
    r"(?P<version>v[1-9]\d*)?(?:\.pdf)?/?(?:[?#].*)?",
    re.IGNORECASE | re.ASCII,
)
_TOKEN = re.compile(
    r"""(?:submittedDate|lastUpdatedDate):\[\d+\sTO\s\d+\]
      | (?:ti|au|abs|co|jr|cat|rn|all):
      | "[^"]*" | [()] | [^\s()"]+""",
    re.VERBOSE,
)
_PREFIX = re.compile(r"(?:ti|au|abs|co|jr|cat|rn|all):")
_OPERATORS = ("AND", "OR", "ANDNOT", "NOT")
# In plain keywords these say nothing about the subject, and requiring them would lose papers.
_STOP_WORD = re.compile("a|an|and|are|as|at|be|by|for|in|is|it|of|on|or|that|the|to|with", re.IGNORECASE)


def paper_id(text: str) -> str | None:
    """The id in `2202.12139v2`, `arXiv:hep-th/9901001`, a paper's URL or its arXiv DOI."""
    if not (found := _ID.fullmatch(text.strip())):
        return None
    return ((found["new"] or f"{found['archive']}/{found['number']}") + (found["version"] or "")).lower()


def split_ids(query: str) -> list[str]:
    """A list of ids as one query each. Any other query stays whole."""
    parts = re.findall(r"[^\s,]+", query)
    return parts if parts and all(map(paper_id, parts)) else [query]


def search_query(text: str, category: str | None = None) -> str:
    text = re.sub("[“”]", '"', text)
    if text.count('"') % 2:
        raise _invalid("has an unclosed quote")
    tokens = _TOKEN.findall(text)
    if not any(token in _OPERATORS or token in "()" or _PREFIX.fullmatch(token) for token in tokens):
        tokens = [token for token in tokens if not _STOP_WORD.fullmatch(token)] or tokens
    remaining = [token for token in reversed(tokens) if token in "()" or re.search(r"\w", token)]
    query = _alternatives(remaining, "all:", 0)
    if remaining:
        raise _invalid("closes a parenthesis that it never opened")
    if not category:
        return query
    if not re.fullmatch(r"[A-Za-z-]+(\.[A-Za-z-]+|\.?\*)?", category := category.strip()):
        raise ToolError("invalid_input", "`category` must be one arXiv category, such as cs.AI, hep-th or math.*.")
    return f"{_grouped(query)} AND {_category(category)}"


def _category(name: str) -> str:
    """A bare archive such as `cs` stands for all its categories."""
    return f"cat:{name}" if "." in name or "*" in name else f"(cat:{name} OR cat:{name}.*)"


def _alternatives(tokens: list[str], prefix: str, depth: int) -> str:
    """Reads from the end of `tokens`, which are reversed. AND binds more tightly than OR."""
    parts = [_conjunction(tokens, prefix, depth)]
    while tokens and tokens[-1] == "OR":
        tokens.pop()
        parts.append(_conjunction(tokens, prefix, depth))
    return parts[0] if len(parts) == 1 else " OR ".join(map(_grouped, parts))


def _conjunction(tokens: list[str], prefix: str, depth: int) -> str:
    wanted, unwanted = [_term(tokens, prefix, depth)], list[str]()
    while tokens and tokens[-1] not in ("OR", ")"):
        if tokens[-1] == "AND":
            tokens.pop()
        negated = bool(tokens) and tokens[-1] in ("ANDNOT", "NOT")
        if negated:
            tokens.pop()
        (unwanted if negated else wanted).append(_term(tokens, prefix, depth))
    query = wanted[0] if len(wanted) == 1 else " AND ".join(map(_grouped, wanted))
    for term in unwanted:
        query = f"{_grouped(query)} ANDNOT {_grouped(term)}"
    return query


def _term(tokens: list[str], prefix: str, depth: int) -> str:
    while tokens and _PREFIX.fullmatch(tokens[-1]):
        prefix = tokens.pop()
    if not tokens or tokens[-1] in (*_OPERATORS, ")"):
        raise _invalid("lacks a search term")
    token = tokens.pop()
    if token == "(":
        if depth == MAX_NESTING:
            raise _invalid(f"nests more than {MAX_NESTING} groups")
        inner = _alternatives(tokens, prefix, depth + 1)
        if not tokens:
            raise _invalid("has an unclosed parenthesis")
        tokens.pop()
        return inner
    if re.fullmatch(r"\w+Date:\[\d+\sTO\s\d+\]", token):
        return token
    if re.match(r"\w+Date:", token):
        raise _invalid("has a date range that is not like submittedDate:[202601010000 TO 202601312359]")
    word = " ".join(token.replace("\\", " ").strip('".,;:!?').split())
    return prefix + (word if re.fullmatch(r"\w[\w.*-]*", word) and word not in _OPERATORS else f'"{word}"')


def _grouped(query: str) -> str:
    is_one_term = re.fullmatch(r'\w+:("[^"]*"|\[[^\]]*\]|\S+)', query)
    return query if is_one_term else f"({query})"


def _invalid(fault: str) -> ToolError:
    return ToolError("invalid_input", f'The query {fault}. Write it like: ti:"sparse attention" AND (speech OR audio).')
