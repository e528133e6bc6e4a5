"""Turns an expression into a tree. Notation with two common readings is refused, not guessed."""

import re
from collections.abc import Mapping
from fractions import Fraction

from .job import Tree, invalid, too_large
from .notation import standardise
from .tokens import END, is_number, read_number, split, unexpected
from .vocabulary import (
    ARITY,
    BINDING,
    CONSTANTS,
    FUNCTIONS,
    MULTIPLES,
    SPELLINGS,
    TRIGONOMETRIC,
    VARIABLE,
    unknown_name,
)

MAX_DEPTH = 100
CLOSING = {"(": ")", "[": "]", "{": "}"}
COMPARISONS = frozenset({"=", "==", "!=", "<", "<=", ">", ">="})
PRODUCTS = {"*": "*", "@": "*", "of": "*", "/": "/", "//": "//", "mod": "mod"}
POSTFIX = {"!": "factorial", "!!": "factorial2", "%": "percent", "°": "radians"}
ROOTS = {"√": "sqrt", "∛": "cbrt"}
ENDS_TERM = COMPARISONS | {END, "+", "-", ")", "]", "}", ",", ";", "and", "or"}
ENDS_FACTOR = ENDS_TERM | PRODUCTS.keys()
LOG_WITH_BASE = re.compile(r"log_?([1-9][0-9]{0,8})")


class Parser:
    """Reads one expression. `custom` holds the names that the user's config adds."""

    def __init__(self, text: str, custom: Mapping[str, object]) -> None:
        self.notes: list[str] = []
        self.tokens = split(standardise(text, custom, self.notes))
        self.custom = custom
        self.at = self.depth = self.bars = 0
        self.calls: list[str] = []
        self.undeclared: list[str] = []
        self.declared: set[str] = set()

    def parse(self) -> Tree:
        if self.tokens[0] == END:
            raise invalid("The expression is empty. Give one such as 2 + 2.")
        tree = self.expression()
        if (separator := self.tokens[self.at]) != END:
            equations = [tree]
            while self.accept(",") or self.accept(";"):
                if not _is(tree, "compare") or not _is(equation := self.expression(), "compare"):
                    raise unexpected(separator, END)
                equations.append(equation)
            self.expect(END)
            tree = ("and", *equations)
        for name in self.undeclared:
            if name not in self.declared:
                raise unknown_name(name)
        return tree

    def accept(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise unexpected(self.tokens[self.at], self.tokens[self.at - 1])

    def expression(self) -> Tree:
        tree = self.sum()
        if self.tokens[self.at] in (END, ")"):
            return tree
        alternatives = [["and", self.comparison(tree)]]
        while (token := self.tokens[self.at]) in ("and", "or"):
            self.at += 1
            if token == "or":
                alternatives.append(["and"])
            alternatives[-1].append(self.comparison(self.sum()))
        options = [tuple(parts) if len(parts) > 2 else parts[1] for parts in alternatives]
        return ("or", *options) if len(options) > 1 else options[0]

    def comparison(self, first: Tree) -> Tree:
        steps = []
        while (token := self.tokens[self.at]) in COMPARISONS:
            self.at += 1
            steps.append(("==" if token == "=" else token, self.sum()))
        return ("compare", first, *steps) if steps else first

    def sum(self) -> Tree:
        first = self.product()
        steps: list[Tree] = []
        while (operator := self.tokens[self.at]) == "+" or operator == "-":
            self.at += 1
            term = self.product()
            is_percent = type(term) is tuple and term[0] == "percent"
            steps.append(self.percent_step(first, steps, operator, term) if is_percent else (operator, term))
        return ("chain", first, *steps) if steps else first

    def percent_step(self, first: Tree, steps: list[Tree], operator: str, term: Tree) -> Tree:
        """80 - 25% is 60, as on a desk calculator, but 10% + 5% is 15%."""
        start = first[1] if _is(first, "neg") else first
        if _is(start, "percent") and (not steps or _is(steps[-1][1], "percent")):
            return (operator, term)
        operands = [start[1], *(operand for _, operand in start[2:])] if _is(start, "chain") else []
        is_rate = any(_is(part, "percent") for part in operands) or (isinstance(start, int | Fraction) and start < 1)
        if steps or is_rate:
            raise invalid("It is unclear what the percentage is of. Write (a + b) * (1 + 5%), or a + b + 0.05.")
        if first != 1:
            self.notes.append("The percentage was taken of the value before it.")
        return ("*", ("chain", 1, (operator, term)))

    def product(self) -> Tree:
        first = self.factor()
        if self.tokens[self.at] in ENDS_TERM:
            return first
        steps: list[Tree] = []
        while (token := self.tokens[self.at]) not in ENDS_TERM:
            if token in PRODUCTS:
                self.at += 1
            elif not self.starts_factor():
                break
            elif self.tokens[self.at - 1].endswith("."):
                raise invalid("Write a repeating decimal such as 0.(3) as a fraction: 1/3.")
            elif token == "frac" and is_number(self.tokens[self.at - 1]):
                raise invalid("A number before a fraction could be added or multiplied. Write + or * between them.")
            operand = self.factor()
            if steps and steps[-1][0] != "*" and (token == "of" or token not in PRODUCTS):
                raise invalid("a/b(c) can be read in two ways. Write (a/b)*c or a/(b*c).")
            steps.append((PRODUCTS.get(token, "*"), operand))
        return ("chain", first, *steps) if steps else first

    def starts_factor(self) -> bool:
        """Whether the next token multiplies what came before it, with no sign between them."""
        token = self.tokens[self.at]
        if token in ENDS_FACTOR:
            return False
        if token == "|":
            return not self.bars and not is_number(self.tokens[self.at + 1])
        if is_number(token):
            return self.tokens[self.at - 1] in (")", "!")
        return token in CLOSING or token in ROOTS or token.isidentifier()

    def factor(self) -> Tree:
        token = self.tokens[self.at]
        if "0" <= token < ":" and self.tokens[self.at + 1] in ENDS_FACTOR:  # The commonest case: a plain number.
            self.at += 1
            return read_number(token)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise too_large(f"The expression is nested more than {MAX_DEPTH} deep. Split it into steps.")
        if token == "-" or token == "+":
            self.at += 1
            tree = ("neg", self.factor()) if token == "-" else self.factor()
        else:
            tree = self.atom()
            if self.tokens[self.at] not in ENDS_FACTOR:
                tree = self.suffixes(tree)
        self.depth -= 1
        return tree

    def suffixes(self, tree: Tree) -> Tree:
        while (token := self.tokens[self.at]) in POSTFIX:
            if token == "°" and not (self.calls and self.calls[-1] in TRIGONOMETRIC):
                raise invalid("Degrees belong inside sin, cos or tan. Convert with radians(30) or degrees(asin(0.5)).")
            if token == "%" and tree == 100 and self.tokens[self.at - 2] == "*":
                self.notes.append("100% is 1, so a result of 0.2 means 20%.")
            self.at += 1
            tree = (POSTFIX[token], tree)
        if not self.accept("^"):
            return tree
        exponent = self.factor()
        if self.tokens[self.at - 1] not in ")}" and self.starts_factor():
            constant_base = isinstance(tree, int | Fraction) or tree in ("e", "E")
            if constant_base and self.tokens[self.at].lower() not in FUNCTIONS:
                raise invalid("e^2x can be read in two ways. Write e^(2*x) or e^2 * x.")
        return ("pow", tree, exponent)

    def atom(self) -> Tree:
        token = self.tokens[self.at]
        self.at += 1
        if token in CLOSING:
            return self.brackets(token)
        if token.isidentifier():
            is_fraction = token == "frac" and self.tokens[self.at] == "{"
            return ("chain", self.enclosed("{"), ("/", self.enclosed("{"))) if is_fraction else self.name(token)
        if is_number(token):
            return read_number(token)
        if token == "|":
            self.bars += 1
            tree = self.sum()
            self.bars -= 1
            self.expect("|")
            return ("abs", tree)
        if token in ROOTS:
            tree = (ROOTS[token], self.factor())
            if self.tokens[self.at - 1] != ")" and self.tokens[self.at] not in ROOTS and self.starts_factor():
                raise invalid("√2x can be read in two ways. Write sqrt(2*x) or sqrt(2) * x.")
            return tree
        raise unexpected(token, END)

    def enclosed(self, opening: str) -> Tree:
        self.expect(opening)
        return self.brackets(opening)

    def items(self, closing: str) -> list[Tree]:
        bars, self.bars = self.bars, 0
        items = [self.expression()]
        while not self.accept(closing):
            self.expect(",")
            if self.tokens[self.at] != closing:
                items.append(self.expression())
        self.bars = bars
        return items

    def brackets(self, opening: str) -> Tree:
        before = self.tokens[self.at - 2]
        items = self.items(CLOSING[opening])
        if len(items) > 1 and opening != "[" and not self.calls:
            raise unexpected(",", END)
        if opening == "[":
            is_item = before in ("(", "[", ",") and self.tokens[self.at] in (")", "]", ",")
            if is_item or isinstance(items[0], list):
                return items
        return items if len(items) > 1 else items[0]

    def name(self, token: str) -> Tree:
        lower = token.lower()
        if token in self.custom:
            return ("custom", token, *(self.arguments(token) if callable(self.custom[token]) else ()))
        if lower in FUNCTIONS:
            return self.call(FUNCTIONS[lower])
        if base := LOG_WITH_BASE.fullmatch(lower):
            return ("log", self.call("ln")[1], int(base[1]))
        if lower in SPELLINGS or lower in MULTIPLES:
            return SPELLINGS.get(lower) or MULTIPLES[lower]
        if token in CONSTANTS:
            return token
        is_variable = VARIABLE.fullmatch(token)
        if self.tokens[self.at] == "(" and (
            not is_variable or token in "fgh" or self.tokens[self.at + 2 : self.at + 3] in ([")"], [","])
        ):
            raise unknown_name(token, "It is not a function here. For a product, write * before the bracket.")
        if not is_variable:
            if not BINDING.intersection(self.calls):
                raise unknown_name(token)
            self.undeclared.append(token)
        return token

    def call(self, function: str) -> Tree:
        if self.accept("^"):
            exponent = self.atom() if self.tokens[self.at] != "-" else None
            if not isinstance(exponent, int) or self.tokens[self.at] == "^":
                raise invalid("Write an inverse as asin(x), and a power as sin(x)^2.")
            return ("pow", self.call(function), exponent)
        arguments = self.arguments(function)
        least, most = ARITY[function]
        if not least <= len(arguments) <= most:
            wanted = f"{least} to {most} arguments" if least < most else f"{least} argument{'s' * (least > 1)}"
            raise invalid(f"{function} takes {wanted}, not {len(arguments)}. Write decimals with a point.")
        if function in BINDING:
            for argument in arguments[1:]:
                items = argument if isinstance(argument, list) else [argument]
                self.declared.update(item for item in items if isinstance(item, str))
        elif function == "log" and len(arguments) == 1 and not self.calls:
            self.notes.append("log is the natural logarithm; log10 is base 10.")
        elif function in TRIGONOMETRIC and isinstance(arguments[0], int) and arguments[0] >= 10:
            self.notes.append(f"The angle was read as radians; for degrees write {function}(30°).")
        return (function, *arguments)

    def arguments(self, function: str) -> list[Tree]:
        self.calls.append(function)
        token = self.tokens[self.at]
        if token in ("(", "{"):
            self.at += 1
            arguments = self.items(CLOSING[token])
        else:
            arguments = [] if token in ENDS_FACTOR or token == "[" else [self.factor()]
            if not arguments or self.tokens[self.at] not in ENDS_TERM:
                raise invalid(f"Put the argument of {function} in round brackets: {function}(...).")
        self.calls.pop()
        return arguments


def _is(tree: Tree, kind: str) -> bool:
    return type(tree) is tuple and tree[0] == kind
