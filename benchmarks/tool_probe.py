"""For `tools.py`: takes one measurement, in the environment that it made. Times are in milliseconds."""

import importlib
import json
import logging
import re
import statistics
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

ARITHMETIC = {
    "2 + 2": Fraction(4),
    "123456789 * 987654321": Fraction(121932631112635269),
    "(17.5 * 4 - 12) / 8": Fraction("7.25"),
    "2**64 - 1": Fraction(2**64 - 1),
    "1200 * (1 + 0.05)**3": Fraction("1389.15"),
    "sqrt(144) + 3 * 7": Fraction(33),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return (time.perf_counter() - start) * 1000, result


def race(sides: list[Callable[[], Any]], is_right: Callable[[Any], bool], rounds: int) -> list[float]:
    """The sides run in turn. The first round, which pays for imports, is not counted."""
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(rounds + 1):
        for side, taken in zip(sides, times, strict=True):
            took, result = timed(side)
            if not is_right(result):
                sys.exit(f"{side.__name__} did not do the work: {str(result)[:300]}")
            taken.append(took)
    return [statistics.median(taken[1:]) for taken in times]


def load(module: str, name: str, config: dict[str, Any]) -> Callable[..., Any]:
    """The tool as a function of its input's fields, so that validating them is part of a call."""
    found = importlib.import_module(module)
    if name == "Toolbox":
        box = found.Toolbox([importlib.import_module("calculator.tool.calculator").CalculatorTool()])
        [entry] = box
        return lambda **request: box.call(entry.name, request)
    tool = getattr(found, name)(getattr(found, f"{name}Config")(**config))
    return lambda **request: tool.run(tool.input_schema(**request))


def call(module: str, name: str, config: dict[str, Any], request: dict[str, Any], proof: str) -> list[float]:
    tool = load(module, name, config)
    times = []
    for _ in range(31):
        took, output = timed(lambda: tool(**request))
        text = json.dumps(output) if isinstance(output, dict) else output.model_dump_json()
        if proof not in text or json.loads(text).get("error"):
            sys.exit(f"{name} did not do the work: {text[:500]}")
        times.append(took)
    return [times[0], statistics.median(times[1:])]


def pages(url: str, samples: str, rounds: int) -> list[Any]:
    """Both sides fetch over a kept connection, and give Markdown with links."""
    import httpx
    from markdownify import markdownify
    from readability import Document  # type: ignore[import-untyped]

    labels = json.loads(Path(samples, "pages/ground-truth.json").read_text("utf-8"))
    urls = [f"{url}/{name}.html" for name in labels]
    tool = load("webpage_scraper.tool.webpage_scraper", "WebpageScraperTool", {"allow_private_hosts": True})
    client = httpx.Client(trust_env=False)

    def ours() -> list[str]:
        return [tool(url=address).content for address in urls]

    def theirs() -> list[str]:
        return [markdownify(Document(client.get(address).text, url=address).summary()) for address in urls]

    def is_right(texts: list[str]) -> bool:
        return statistics.mean(map(share_of_words, texts, (label["articleBody"] for label in labels.values()))) > 0.9

    mine, baseline = (took / len(urls) for took in race([ours, theirs], is_right, rounds))
    return [f"A page, mean of {len(urls)}", mine, "readability-lxml with markdownify", baseline, 2]


def pdf(samples: str, rounds: int) -> list[Any]:
    from pypdf import PdfReader

    logging.disable()  # pypdf would spend time on a warning for each font.
    book = Path(samples, "pdfs/GeoTopo-komprimiert.pdf")
    reference = book.with_name("GeoTopo-book.txt").read_text("utf-8")
    tool = load("pdf_reader.tool.pdf_reader", "PdfReaderTool", {"allowed_roots": [book.parent]})
    count = len(PdfReader(book).pages)

    def ours() -> Any:
        return tool(source=str(book)).text

    def theirs() -> str:
        return "\n".join(page.extract_text() for page in PdfReader(book).pages)

    mine, baseline = race([ours, theirs], lambda text: share_of_words(text, reference) > 0.8, rounds)
    return [f"A PDF page, mean of {count}", mine / count, "pypdf", baseline / count, 10]


def arithmetic(rounds: int) -> list[Any]:
    from sympy import sympify

    expressions = list(ARITHMETIC) * 50
    tool = load("calculator.tool.calculator", "CalculatorTool", {})

    def ours() -> list[str]:
        return [tool(expression=expression).result for expression in expressions]

    def theirs() -> list[Any]:
        return [sympify(expression) for expression in expressions]

    def is_right(results: list[Any]) -> bool:
        return [Fraction(str(result)) for result in results] == [ARITHMETIC[each] for each in expressions]

    mine, baseline = (took / len(expressions) for took in race([ours, theirs], is_right, rounds))
    return [f"Arithmetic, mean of {len(ARITHMETIC)} expressions", mine, "`sympify`", baseline, 10]


def share_of_words(text: str, reference: str) -> float:
    wanted = set(re.findall(r"\w+", reference))
    return len(wanted & set(re.findall(r"\w+", text))) / len(wanted)


if __name__ == "__main__":
    measurements: dict[str, Callable[..., Any]] = {"call": call, "pages": pages, "pdf": pdf, "arithmetic": arithmetic}
    kind, *arguments = json.loads(sys.argv[1])
    print(json.dumps(measurements[kind](*arguments)))
