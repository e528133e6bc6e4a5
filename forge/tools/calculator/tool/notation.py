"""Rewrites the many ways of typing mathematics into the one that the parser reads."""

import re
import unicodedata
from collections.abc import Container
from functools import cache

from .job import invalid
from .rewrites import CALCULUS, LATEX, SYMBOLS, WORDS
from .units import without_units
from .vocabulary import ARITY, FUNCTIONS, MULTIPLES

# Numbers, operators and calls need no rewriting. This finds the words, and everything else that may.
UNUSUAL = re.compile(
    r"""[^-+*/^()\[\]!.0-9] (?:
        (?<=[a-z]) [a-z]* \(?
        | (?<=[0-9][ ]) [0-9] | (?<=[0-9],) [0-9]{3}  # 1 1/2 or 1,000
        | (?<=[ ]) /[ ] -?[0-9.]+ /                   # 6 / 1/2
        | (?<![ ,])
    )""",
    re.VERBOSE,
)
PLAIN_WORDS = {"e", "pi", "log"} | {f"{name}(" for name in FUNCTIONS.keys() - {"simplify", "expand", "factor"}}
SIGNS = str.maketrans(
    dict.fromkeys("·⋅∙∗•", "*")
    | dict.fromkeys("✕✖", "×")
    | dict.fromkeys("∕⁄", "/")
    | dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("\ufeff\u200b\u200e\u200f\u2060", "")
    | {"π": " pi ", "τ": " tau ", "∞": " oo ", "≤": "<=", "≥": ">=", "≠": "!=", "→": "->", "º": "°"}
)
SUPERSCRIPT = re.compile("[⁺⁻⁰¹²³⁴-⁹ⁿˣ]+")
VULGAR_FRACTION = re.compile("(?:(?<![0-9.])([0-9]+) ?)?([¼-¾⅐-⅞])")

CURRENCIES = "$€£¥₹"
SHORT_MULTIPLES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
FRACTION = r"\d++/\d++(?![\w.]| ?[\^/!%(\d])"
CROSS = re.compile(r"(?<=[\d)%])(?:(?<!(?<![\w.])0)[xX] ?(?=\d)| [xX](?=\d)| [xX] (?=[\d(.√]| ?[a-z]{2}))")
LONE_LETTER = re.compile(r"(?<![A-Za-z])[A-DF-Za-df-z](?![A-Za-z])")
GROUPED = r"(?<![\w.])(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d){1,8},\d{3}|[1-9]\d{0,2}(?: \d{3})+)(?!\d)"
SPACED_OPERATOR = re.compile(r"(?:\.\d+)? [-+*/] ")
STRUCTURE = re.compile(rf"(?P<grouped>{GROUPED})|(?P<open>(?:(?<![A-Za-z])[A-Za-z]\w{{0,20}} ?)?[(\[{{])|[)\]}}]|, ?")


def standardise(text: str, custom: Container[str], notes: list[str]) -> str:
    if PLAIN_WORDS.issuperset(UNUSUAL.findall(text)):
        return text
    if not text.isascii():
        text = _plain_characters(text)
    text = "\n".join(" ".join(line.split()) for line in text.replace("`", "").splitlines() if line.strip())
    text = re.sub(r"(?<=[\w)!%])\n(?=[\w(])", "; ", text).replace("\n", " ")
    if currencies := set(CURRENCIES).intersection(text):
        text = _without_currency(text)
    if "\\" in text:
        text = " ".join(_rewrite(LATEX, text).split())
    text = text.removeprefix("=").rstrip(" =≈?;").lstrip()
    if set(re.findall(r"[A-Za-z]\w+\(?|[∫;]", text)) - PLAIN_WORDS - {"of"}:
        text = _rewrite(CALCULUS, _rewrite(WORDS, text))
        text = re.sub(r"(?i)(?<![\w.^/])(?<!e[-+])([\d.]++) ?(thousand|[mb]illion|trillion)\b", _scientific, text)
    text = without_units(_rewrite(SYMBOLS, text), currencies, custom, notes)
    if not LONE_LETTER.search(crossed := CROSS.sub("×", text)):
        text = crossed
    if not re.search(r"(?<![\w.])j\b", text):
        text = re.sub(r"(?<=[\d.])[jJ]\b", "i", text)
    return re.sub("%", _percent_or_remainder, _bind_numbers(_join_thousands(text)))


@cache
def _compiled(rules: tuple[tuple[str, str], ...]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


def _rewrite(rules: tuple[tuple[str, str], ...], text: str) -> str:
    for pattern, replacement in _compiled(rules):
        if pattern.search(text):
            text = pattern.sub(replacement, text)
    return text


def _bind_numbers(text: str) -> str:
    """1 1/2 is one number, and so are the fractions in 3/4 of 8 and 6 ÷ 1/2."""
    if "/" in text:
        text = re.sub(rf"(?<![\w.^/\[])(?<!\d )(\d++) (?=(\d\d?)/(\d+)){FRACTION}", _mixed_number, text)
        text = re.sub(rf"(?:(?<=÷)|(?<=÷ ))-?{FRACTION}|(?<![\w.^/])(?<![/^] ){FRACTION}(?= of )", r"(\g<0>)", text)
        if re.search(r"(?:÷ ?| / )-?[\d.]+/[^ /]", text):
            raise invalid("a / b/c can be read in two ways. Write a / (b/c) or (a/b) / c.")
    if "×" in text and re.search(r"[/÷] ?[\d.]+ ?× ?10(?:\^|\*\*)", text):
        raise invalid("a / 2 × 10^3 can be read in two ways. Write a / 2e3 or (a/2) * 10^3.")
    return text.replace("×", "*").replace("÷", "/")


def _scientific(match: re.Match[str]) -> str:
    return f"{match[1]}e{len(str(MULTIPLES[match[2].lower()])) - 1}"


def _mixed_number(match: re.Match[str]) -> str:
    is_proper = float(match[2]) < float(match[3])
    return f"({match[1]} + {match[2]}/{match[3]})" if is_proper else match[0]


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
    if not re.search(r"\$(?! ?[\d.(])", text):  # A closing $ is LaTeX's, and the k in $2k + 1$ is a variable.
        amount = rf"(?i)([{CURRENCIES}][\d.,]+)(k|m|bn?)\b"
        text = re.sub(amount, lambda match: f"{match[1]} {SHORT_MULTIPLES[match[2].lower()]}", text)
    return " ".join(re.sub(rf"\\?[{CURRENCIES}]", " ", text).split())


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
