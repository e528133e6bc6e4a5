"""A program written for Atomic Agents' forge finds every name that it uses, apart from the differences documented."""

import importlib
import inspect
import tomllib
from datetime import datetime
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import pytest
from pydantic import BaseModel, HttpUrl

ROOT = Path(__file__).parents[2]
REQUIRED = "(required)"
SOME_DEFAULT = "(any default)"


class Field(NamedTuple):
    kind: object
    default: object
    constraints: dict


def spelling(kind):
    """A type in a form that can be compared, whatever the order and syntax of its unions."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return spelling(arguments[0])
    if origin is Literal:
        return frozenset(arguments)
    if origin in (Union, UnionType):
        return frozenset().union(*map(spelling, arguments))
    if kind is dict:
        return spelling(dict[str, Any])
    if inspect.isclass(kind) and not origin and issubclass(kind, BaseModel):
        return frozenset([kind.__name__])
    return frozenset([(origin, *map(spelling, arguments)) if origin else kind])


def field(kind, default=REQUIRED, **constraints):
    return Field(spelling(kind), default, constraints)


def named(name):
    """Stands for the tool's own class of this name."""
    return type(name, (BaseModel,), {})


def optional(kind):
    return field(kind | None, None)


# Fields that are alike share an entry.
MODELS = {
    "arxiv_search": {
        "ArxivSearchToolInputSchema": {
            "queries": field(list[str]),
            "max_results_per_query": field(int, 5, ge=1, le=50),
            "sort_by": field(Literal["relevance", "lastUpdatedDate", "submittedDate"], "relevance"),
            "sort_order": field(Literal["ascending", "descending"], "descending"),
            "category": optional(str),
        },
        "ArxivPaper": {
            "query arxiv_id title summary published updated pdf_url abs_url": field(str),
            "authors categories": field(list[str]),
            "primary_category comment journal_ref": optional(str),
        },
        "ArxivSearchToolOutputSchema": {"results": field(list[named("ArxivPaper")])},
        "ArxivSearchToolConfig": {
            "base_url": field(str, "https://export.arxiv.org/api/query"),
            "timeout": field(float, 20.0, ge=1.0, le=120.0),
            "user_agent": field(str, SOME_DEFAULT),
        },
    },
    "bocha_search": {
        "BoChaSearchToolInputSchema": {"queries": field(list[str])},
        "BoChaSearchResultItemSchema": {"name url": field(str), "snippet query": optional(str)},
        "BoChaSearchToolOutputSchema": {"results": field(list[named("BoChaSearchResultItemSchema")])},
        "BoChaSearchToolConfig": {
            "api_key": field(str, ""),
            "freshness": field(
                Literal["noLimit", "oneDay", "oneWeek", "oneMonth", "oneYear", "YYYY-MM-DD..YYYY-MM-DD", "YYYY-MM-DD"],
                "noLimit",
            ),
            "include exclude": optional(str),
            "count": field(int, 10),
        },
    },
    "calculator": {
        "CalculatorToolInputSchema": {"expression": field(str)},
        "CalculatorToolOutputSchema": {"result": field(str)},
        "CalculatorToolConfig": {"safe_mode": field(bool, True), "allowed_functions": field(dict[str, Any], {})},
    },
    "datetime_tool": {
        "DateTimeToolInputSchema": {
            "operation": field(Literal["now", "parse", "convert", "shift", "diff"]),
            "timezone": field(str, "UTC"),
            "target_timezone input input_2": optional(str),
            "days hours minutes seconds": field(int, 0),
        },
        "DateTimeToolOutputSchema": {
            "operation": field(str),
            "iso timezone weekday human diff_human error": optional(str),
            "unix_timestamp diff_seconds": optional(float),
            "year month day hour minute second": optional(int),
        },
        "DateTimeToolConfig": {},
    },
    "fia_signals": {
        "FIASignalsToolInputSchema": {
            "tool": field(
                Literal[
                    "market_regime", "crypto_signals", "defi_yields", "gas_prices", "solana_trending", "wallet_risk"
                ]
            ),
            "symbol address": optional(str),
        },
        "FIASignalsToolOutputSchema": {"tool": field(str), "data": field(dict)},
        "FIASignalsToolConfig": {"api_key": optional(str)},
    },
    "hackernews_search": {
        "HackerNewsSearchToolInputSchema": {
            "queries": field(list[str]),
            "tags": field(Literal["story", "comment", "show_hn", "ask_hn", "poll", "front_page"], "story"),
            "sort_by": field(Literal["relevance", "date"], "relevance"),
            "max_results_per_query": field(int, 10, ge=1, le=50),
            "numeric_filters": optional(str),
        },
        "HackerNewsItem": {
            "query object_id hn_url": field(str),
            "title url author created_at story_text comment_text parent_id story_id": optional(str),
            "points num_comments": optional(int),
        },
        "HackerNewsSearchToolOutputSchema": {"results": field(list[named("HackerNewsItem")])},
        "HackerNewsSearchToolConfig": {
            "base_url": field(str, "https://hn.algolia.com/api/v1"),
            "timeout": field(float, 15.0, ge=1.0, le=120.0),
            "user_agent": field(str, SOME_DEFAULT),
        },
    },
    "pdf_reader": {
        "PdfReaderToolInputSchema": {
            "source": field(str, min_length=1),
            "page_range": optional(str),
            "include_metadata": field(bool, True),
        },
        "PdfPage": {"page_number": field(int), "text": field(str)},
        "PdfMetadata": {"title author subject creator producer creation_date modification_date": optional(str)},
        "PdfReaderToolOutputSchema": {
            "source text": field(str),
            "pages": field(list[named("PdfPage")]),
            "page_count total_page_count": field(int),
            "metadata": optional(named("PdfMetadata")),
            "error": optional(str),
        },
        "PdfReaderToolConfig": {
            "timeout": field(float, 30.0, ge=1.0, le=600.0),
            "max_size_bytes": field(int, 52428800, ge=1),
            "user_agent": field(str, SOME_DEFAULT),
        },
    },
    "searxng_search": {
        "SearXNGSearchToolInputSchema": {
            "queries": field(list[str]),
            "category": field(Literal["general", "news", "social_media"] | None, "general"),
        },
        "SearXNGSearchResultItemSchema": {"url title query": field(str), "content": optional(str)},
        "SearXNGSearchToolOutputSchema": {
            "results": field(list[named("SearXNGSearchResultItemSchema")]),
            "category": optional(str),
        },
        "SearXNGSearchToolConfig": {"base_url": field(str, ""), "max_results": field(int, 10)},
    },
    "tavily_search": {
        "TavilySearchToolInputSchema": {"queries": field(list[str])},
        "TavilySearchResultItemSchema": {
            "title url": field(str),
            "content": field(str, None),
            "score": field(float),
            "raw_content": optional(str),
            "query answer": field(str | None),
        },
        "TavilySearchToolOutputSchema": {"results": field(list[named("TavilySearchResultItemSchema")])},
        "TavilySearchToolConfig": {
            "api_key": field(str, ""),
            "max_results": field(int, 5),
            "search_depth": field(Literal["basic", "advanced"], "basic"),
            "include_domains exclude_domains": optional(list[str]),
        },
    },
    "weather": {
        "WeatherToolInputSchema": {
            "location": field(str),
            "units": field(Literal["metric", "imperial"], "metric"),
            "forecast_days": field(int, 3, ge=1, le=16),
            "include_hourly": field(bool, False),
            "language": field(str, "en"),
        },
        "WeatherCurrent": {
            "time": field(str),
            "temperature": field(float),
            "apparent_temperature wind_speed precipitation": optional(float),
            "humidity wind_direction weather_code": optional(int),
            "weather_description": optional(str),
            "is_day": optional(bool),
        },
        "WeatherDay": {
            "date": field(str),
            "temperature_max temperature_min apparent_temperature_max apparent_temperature_min": optional(float),
            "precipitation_sum wind_speed_max": optional(float),
            "precipitation_probability_max weather_code": optional(int),
            "weather_description sunrise sunset": optional(str),
        },
        "WeatherHour": {
            "time": field(str),
            "temperature": optional(float),
            "precipitation_probability weather_code": optional(int),
            "weather_description": optional(str),
        },
        "WeatherToolOutputSchema": {
            "location_name": field(str),
            "country timezone error": optional(str),
            "latitude longitude": field(float),
            "units": field(dict[str, str]),
            "current": optional(named("WeatherCurrent")),
            "daily": field(list[named("WeatherDay")], []),
            "hourly": field(list[named("WeatherHour")], []),
        },
        "WeatherToolConfig": {
            "geocoding_url": field(str, "https://geocoding-api.open-meteo.com/v1/search"),
            "forecast_url": field(str, "https://api.open-meteo.com/v1/forecast"),
            "timeout": field(float, 15.0, ge=1.0, le=120.0),
            "user_agent": field(str, SOME_DEFAULT),
        },
    },
    "webpage_scraper": {
        "WebpageScraperToolInputSchema": {"url": field(HttpUrl), "include_links": field(bool, True)},
        "WebpageMetadata": {"title domain": field(str), "author description site_name": optional(str)},
        "WebpageScraperToolOutputSchema": {
            "content": field(str),
            "metadata": field(named("WebpageMetadata")),
            "error": optional(str),
        },
        "WebpageScraperToolConfig": {
            "timeout": field(int, 30),
            "max_content_length": field(int, 1000000),
            "user_agent": field(str, SOME_DEFAULT),
        },
    },
    "wikipedia_search": {
        "WikipediaSearchToolInputSchema": {
            "queries": field(list[str]),
            "language": field(str, "en"),
            "max_results_per_query": field(int, 3, ge=1, le=20),
            "full_text": field(bool, False),
        },
        "WikipediaArticle": {
            "query title page_url summary": field(str),
            "description full_text thumbnail_url": optional(str),
        },
        "WikipediaSearchToolOutputSchema": {"results": field(list[named("WikipediaArticle")])},
        "WikipediaSearchToolConfig": {
            "timeout": field(float, 15.0, ge=1.0, le=120.0),
            "user_agent": field(str, SOME_DEFAULT),
        },
    },
    "youtube_transcript_scraper": {
        "YouTubeTranscriptToolInputSchema": {"video_url": field(str), "language": optional(str)},
        "VideoMetadata": {"id title channel": field(str), "published_at": field(datetime)},
        "YouTubeTranscriptToolOutputSchema": {
            "transcript": field(str),
            "duration": field(float),
            "comments": field(list[str], []),
            "metadata": field(named("VideoMetadata")),
        },
        "YouTubeTranscriptToolConfig": {"api_key": field(str, None)},
    },
}

# What these fields are here, on purpose.
CHANGED = {
    "BoChaSearchToolConfig.freshness": field(str, "noLimit"),
    "BoChaSearchToolConfig.count": field(int, 10, ge=1, le=50),
    "CalculatorToolOutputSchema.result": field(str, ""),
    "FIASignalsToolConfig.api_key": field(str | None, ""),
    "SearXNGSearchToolInputSchema.category": field(
        Literal["general", "news", "social_media", "images", "videos", "map", "music", "it", "science", "files"] | None,
        "general",
    ),
    "SearXNGSearchToolConfig.max_results": field(int, 10, ge=1, le=200),
    "TavilySearchResultItemSchema.content": field(str, ""),
    "TavilySearchResultItemSchema.query": optional(str),
    "TavilySearchResultItemSchema.answer": optional(str),
    "TavilySearchToolConfig.max_results": field(int, 5, ge=1, le=20),
    "TavilySearchToolConfig.search_depth": field(Literal["basic", "advanced", "fast", "ultra-fast"], "basic"),
    "WeatherCurrent.temperature": optional(float),
    "WeatherToolOutputSchema.latitude": optional(float),
    "WeatherToolOutputSchema.longitude": optional(float),
    "WebpageScraperToolConfig.timeout": field(float, 30, gt=0, le=3600),
    "WebpageScraperToolConfig.max_content_length": field(int, 10_000_000, ge=1),
    "VideoMetadata.title": field(str, ""),
    "VideoMetadata.channel": field(str, ""),
    "VideoMetadata.published_at": optional(datetime),
    "YouTubeTranscriptToolConfig.api_key": field(str | None, ""),
}

TOOLS = {
    package: next(name for name in models if name.endswith("ToolConfig")).removesuffix("Config")
    for package, models in MODELS.items()
}
# What `run` and `run_async` take after `params`. The tools that are not here need have no `run_async`.
ASYNC_TOOLS = {
    "arxiv_search": {},
    "bocha_search": {"count": optional(int)},
    "fia_signals": {},
    "hackernews_search": {},
    "searxng_search": {"max_results": optional(int)},
    "tavily_search": {"max_results": optional(int)},
    "wikipedia_search": {},
}
# The package, where the function is found, its name, its parameters and what it returns.
HELPERS = [
    ("arxiv_search", "class", "parse_feed", {"xml_text": str, "query": str}, list[named("ArxivPaper")]),
    ("pdf_reader", "class", "parse_page_range", {"expression": str, "total_pages": int}, list[int]),
    ("weather", "class", "parse_latlon", {"value": str}, tuple[float, float] | None),
    ("weather", "module", "describe_weather_code", {"code": int | None}, str | None),
    ("youtube_transcript_scraper", "class", "extract_video_id", {"url": str}, str),
    ("youtube_transcript_scraper", "instance", "fetch_video_metadata", {"video_id": str}, named("VideoMetadata")),
]
VARIABLES = [
    ("bocha_search", "BOCHA_API_KEY", "api_key"),
    ("fia_signals", "FIA_API_KEY", "api_key"),
    ("searxng_search", "SEARXNG_BASE_URL", "base_url"),
    ("tavily_search", "TAVILY_API_KEY", "api_key"),
    ("youtube_transcript_scraper", "YOUTUBE_API_KEY", "api_key"),
]


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for _, variable, _ in VARIABLES:
        monkeypatch.delenv(variable, raising=False)


def module_of(package):
    return importlib.import_module(f"{package}.tool.{package}")


def listed_fields(package, model):
    return {name: expected for names, expected in MODELS[package][model].items() for name in names.split()}


def actual_field(model, name):
    model.model_rebuild()
    info = model.model_fields[name]
    bounds = ("ge", "gt", "le", "lt", "min_length", "max_length", "pattern")
    constraints = {
        key: getattr(rule, key) for rule in info.metadata for key in bounds if getattr(rule, key, None) is not None
    }
    default = REQUIRED if info.is_required() else info.get_default(call_default_factory=True)
    return field(info.annotation, default, **constraints)


def signature_of(function):
    hints = get_type_hints(function)
    parameters = inspect.signature(function).parameters.values()
    assert all(each.kind is each.POSITIONAL_OR_KEYWORD for each in parameters)
    taken = [
        (each.name, field(hints[each.name], REQUIRED if each.default is each.empty else each.default))
        for each in parameters
    ]
    return taken, spelling(hints["return"])


@pytest.mark.parametrize(("package", "name"), [(package, name) for package in MODELS for name in MODELS[package]])
def test_fields(package, name):
    model = getattr(module_of(package), name)
    listed = listed_fields(package, name)
    for key, expected in listed.items():
        actual = actual_field(model, key)
        if expected.default == SOME_DEFAULT and actual.default not in (REQUIRED, None, ""):
            actual = actual._replace(default=SOME_DEFAULT)
        assert actual == CHANGED.get(f"{name}.{key}", expected), key
    assert [key for key, info in model.model_fields.items() if info.is_required() and key not in listed] == []


@pytest.mark.parametrize("package", MODELS)
def test_the_tool_class(package):
    module, name = module_of(package), TOOLS[package]
    tool_class, config_class = getattr(module, name), getattr(module, f"{name}Config")
    assert tool_class.input_schema is getattr(module, f"{name}InputSchema")
    assert tool_class.output_schema is getattr(module, f"{name}OutputSchema")
    assert actual_field(config_class, "title") == actual_field(config_class, "description") == optional(str)
    config = config_class(title="Mine", description="My own.")
    for tool in (tool_class(config), tool_class(config=config)):
        assert (tool.tool_name, tool.tool_description) == ("Mine", "My own.")
    tool = tool_class()
    parameters = [("params", field(tool.input_schema)), *ASYNC_TOOLS.get(package, {}).items()]
    assert signature_of(tool.run) == (parameters, spelling(tool.output_schema))
    assert not inspect.iscoroutinefunction(tool.run)
    if package in ASYNC_TOOLS:
        assert signature_of(tool.run_async) == signature_of(tool.run)
        assert inspect.iscoroutinefunction(tool.run_async)


@pytest.mark.parametrize(
    ("package", "place", "name", "parameters", "returns"), HELPERS, ids=[row[2] for row in HELPERS]
)
def test_helpers(package, place, name, parameters, returns):
    tool_class = getattr(module_of(package), TOOLS[package])
    owner = {"module": module_of(package), "class": tool_class, "instance": tool_class()}[place]
    expected = [(key, field(kind)) for key, kind in parameters.items()]
    assert signature_of(getattr(owner, name)) == (expected, spelling(returns))


@pytest.mark.parametrize(("package", "variable", "setting"), VARIABLES)
def test_environment_variables(monkeypatch, package, variable, setting):
    monkeypatch.setenv(variable, "http://127.0.0.1:1")
    assert getattr(getattr(module_of(package), TOOLS[package])().config, setting) == "http://127.0.0.1:1"
    manifest = tomllib.loads((ROOT / "forge/tools" / package / "pyproject.toml").read_text(encoding="utf-8"))
    assert variable in [entry["name"] for entry in manifest["tool"]["atomic"]["env"]]


def test_the_migration_page_lists_every_change():
    page = (ROOT / "docs/migrating.md").read_text(encoding="utf-8")
    listed = {
        f"{model}.{name}": expected
        for package in MODELS
        for model in MODELS[package]
        for name, expected in listed_fields(package, model).items()
    }
    for name, changed in CHANGED.items():
        assert changed != listed[name]
        assert f"`{name}`" in page
    for package in MODELS:
        assert f"(../forge/tools/{package}/README.md#differences-from-atomic-agents-tool)" in page
        readme = (ROOT / "forge/tools" / package / "README.md").read_text(encoding="utf-8")
        assert "\n## Differences from Atomic Agents' tool\n" in readme
