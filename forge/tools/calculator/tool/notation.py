"""Rewrites the many ways of typing mathematics into the one that the parser reads."""

import re
import unicodedata

from .job import invalid
from .vocabulary import ARITY, FUNCTIONS

PLAIN = re.compile(r"[0-9.+\-*/^() ]*")
SPACED_DIGITS = re.compile(r"[0-9] [0-9]")
SIGNS = str.maketrans(
    dict.fromkeys("×✕✖·⋅∙∗", "*")
    | dict.fromkeys("÷∕⁄", "/")
    | dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060", "")
    | {"π": " pi ", "τ": " tau ", "∞": " oo ", "≤": "<=", "≥": ">=", "≠": "!=", "→": "->", "º": "°"}
)
SUPERSCRIPT = re.compile("[⁺⁻⁰¹²³⁴-⁹ⁿˣ]+")
VULGAR_FRACTION = re.compile("(?:(?<![0-9.])([0-9]+) ?)?([¼-¾⅐-⅞])")

REWRITES = [
    ("`", ""),
    (r"(?i)^(?:what is|what's|calculate|compute|evaluate)\b:?|^=", ""),
    (r"(?<![ =?])[ =?]+$", ""),
    (r"(?i)^(solve|simplify|expand|factor) (?!\()(.+)", r"\1(\2)"),
    (r"^(solve\(.+) for (\w+)\)$", r"\1, \2)"),
    (r"\\(?:left|right|[,;! ])|\\(?=[()%])|^\\\[|\\\]$", ""),
    (r"\\(?:times|cdot)", "*"),
    (r"\\div", "/"),
    (r"\^(?:\\circ|\{\\circ\})", "°"),
    (r"\\[dt]?frac", " frac"),
    (r"\\(?=[A-Za-z]{2})", " "),
    (r"\blog_\{(\d+)\}", r"log_\1"),
    (r"\b(?:c?math|Math|np|numpy|sp|sympy|mpmath|statistics)\.(?:linalg\.)?(?=[A-Za-z])", ""),
    (r"(?i) plus ", " + "),
    (r"(?i) minus ", " - "),
    (r"(?i) (?:times|multiplied by) ", " * "),
    (r"(?i) divided by ", " / "),
    (r"(?i) to the power of ", "^"),
    (r"(?i) squared\b", "^(2)"),
    (r"(?i) cubed\b", "^(3)"),
    (r"(?i)\b(?:the )?square root of ", "sqrt "),
    (r"(?i) ?(?<![a-z_])per ?cent\b", "%"),
    (r"(?i)(?<=[\d)]) ?deg(?:rees?)?\b(?!\()", "°"),
    (r"(?i)(?<=[\d)]) ?rad(?:ians?)?(?= ?\))", ""),
    (r"(?<![\w.])(\d+)(?:C| choose )(\d+)(?![\w.])", r"binomial(\1, \2)"),
    (r"(?<![\w.])(\d+)P(\d+)(?![\w.])", r"perm(\1, \2)"),
    (r"\bC\((?=[^()]*,)", "binomial("),
    (r"\bP\((?=[^()]*,)", "perm("),
    (r"^N\(", "evalf("),
    (r"\b(?:print|float)\(", "("),
    (r"""(?:dir ?= ?)?["']([+-])["']""", r"\g<1>1"),
    (r"->", ", "),
    (r"<>", "!="),
    (r"(?<=\d)_(?=\d)", ""),
]
CROSS = re.compile(r"(?<=[\d)%])(?:(?<!(?<![\w.])0)[xX] ?(?=\d)| [xX](?=\d)| [xX] (?=[\d(.√]| ?[a-z]{2}))")
LONE_LETTER = re.compile(r"(?<![A-Za-z])[A-DF-Za-df-z](?![A-Za-z])")
GROUPED = r"(?<![\w.])(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d){1,8},\d{3}|[1-9]\d{0,2}(?: \d{3})+)(?!\d)"
SPACED_OPERATOR = re.compile(r"(?:\.\d+)? [-+*/] ")
STRUCTURE = re.compile(rf"(?P<grouped>{GROUPED})|(?P<open>(?:(?<![A-Za-z])[A-Za-z]\w{{0,20}} ?)?[(\[{{])|[)\]}}]|, ?")


def standardise(text: str) -> str:
    if PLAIN.fullmatch(text) and not SPACED_DIGITS.search(text):
        return text
    if not text.isascii():
        text = _plain_characters(text)
    text = "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = re.sub(r"(?<=[\w)!%])\n(?=[\w(])", "; ", text).replace("\n", " ")
    text = _without_currency(text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    if not LONE_LETTER.search(crossed := CROSS.sub("*", text)):
        text = crossed
    if not re.search(r"(?<![\w.])j\b", text):
        text = re.sub(r"(?<=[\d.])[jJ]\b", "i", text)
    return re.sub("%", _percent_or_remainder, _join_thousands(text))


def _plain_characters(text: str) -> str:
    # NFKC alone would turn 2³ into 23, and 1½ into 11/2.
    text = SUPERSCRIPT.sub(r"^(\g<0>)", text)
    text = VULGAR_FRACTION.sub(lambda match: f"({match[1] or 0}+{match[2]})", text)
    text = re.sub(r"(?<=[^\W\d])[₀-₉]+", lambda match: unicodedata.normalize("NFKC", match[0]), text)
    for character in set(text):
        if unicodedata.category(character) == "No" and not re.match("[⁰¹²³⁴-⁹¼-¾⅐-⅞]", character):
            raise invalid(f"Cannot read {character!r}. Use ordinary digits.")
    text = unicodedata.normalize("NFKC", text.translate(SIGNS)).translate(SIGNS)
    return re.sub(r"\d", lambda match: str(int(match[0])), text)


def _without_currency(text: str) -> str:
    signs = set(text) & set("$€£¥₹")
    if len(signs) > 1:
        raise invalid("The amounts are in different currencies. Convert them to one, then give plain numbers.")
    return text.replace(signs.pop(), " ").strip() if signs else text


def _percent_or_remainder(match: re.Match[str]) -> str:
    spaced = match.string[match.start() - 1 : match.start()] == " "
    after = match.string[match.end() : match.end() + 60]
    if re.match(r"(?i) ?(?:off?|and|or)\b|-[\d.]+%", after):
        return "%"
    if re.match(r" ?-?[\w(.√]" if spaced else r"[\w(.√]", after):
        return " mod "
    if re.match(r" [\w(.√]| ?-[\w(.]", after):
        raise invalid("This % could be a percentage or a remainder. Write 15% * 200, 15% - 2, or mod(15, 2).")
    return "%"


class _Brackets:
    """One pair of brackets, and the commas directly inside it."""

    def __init__(self, opening: str, start: int) -> None:
        self.function = FUNCTIONS.get(opening[:-1].strip().lower())
        self.named = len(opening) > 2
        self.square = opening.endswith("[")
        self.start = start
        self.grouped: list[re.Match[str]] = []
        self.commas: set[str] = set()

    def holds_one_value(self, text: str, end: int) -> bool:
        if self.function:
            return ARITY[self.function][1] == 1
        before, after = text[max(0, self.start - 2) : self.start].strip(), text[end : end + 2].strip()
        is_argument = before.endswith(("(", "[", ",")) and after.startswith((")", "]", ","))
        return not (self.named or self.square or self.commas or is_argument)

    def is_ambiguous(self, number: re.Match[str]) -> bool:
        takes_one_or_two = self.function is not None and ARITY[self.function] == (1, 2)
        in_spaced_sum = SPACED_OPERATOR.match(number.string, number.end())
        return bool(takes_one_or_two or in_spaced_sum or ", " in self.commas or re.search(",0| ", number[0]))


def _join_thousands(text: str) -> str:
    """Drops the separators in 1,000 and 1 000, except where a comma parts the items of a list."""
    if not re.search(r"\d[, ]\d{3}", text):
        return text
    stack = [_Brackets("", 0)]
    characters = list(text)
    numbers = stack[0].grouped
    for match in STRUCTURE.finditer(text):
        if match["grouped"]:
            stack[-1].grouped.append(match)
        elif match["open"]:
            stack.append(_Brackets(match[0], match.start()))
        elif match[0].startswith(","):
            stack[-1].commas.add(match[0])
        elif len(stack) > 1:
            brackets = stack.pop()
            if brackets.holds_one_value(text, match.end()):
                numbers += brackets.grouped
            elif unclear := [number[0] for number in brackets.grouped if brackets.is_ambiguous(number)]:
                raise invalid(
                    f"{unclear[0][:40]!r} could be one number or several. Leave out thousands separators here, "
                    "and put a comma and a space between values."
                )
    for number in numbers:
        characters[number.start() : number.end()] = [digit.strip(", ") for digit in number[0]]
    return "".join(characters)
