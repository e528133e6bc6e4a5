"""Calling, describing and serving the project's tools. They are loaded only in a child process."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from assembler.adapters import overlay, tool_process
from assembler.adapters.environment import Environment, runtime_environment
from assembler.adapters.project import Project
from assembler.adapters.settings import SETTINGS
from assembler.model.errors import AtomicError
from assembler.model.names import did_you_mean, normalize
from assembler.model.plan import Notice
from assembler.operations.context import Context
from assembler.operations.inventory import (
    find_own_tool,
    find_record,
    find_tools,
    local_tools,
    require_folder,
)

Pairs = Sequence[tuple[str, str]]
OLDEST_PYTHON = (3, 11)


class Address(NamedTuple):
    host: str
    port: int


class Call(NamedTuple):
    name: str
    output: Any
    """The output schema's JSON. None if the input was refused or the tool raised."""
    error: str | None
    code: str
    refused: bool
    """The input did not fit the schema."""
    place: str | None
    """The file and line at which the tool raised."""


def call_tool(context: Context, name: str, pairs: Pairs, arguments: str | None = None, config: Pairs = ()) -> Call:
    """`pairs` are typed by the input schema, and replace keys of the JSON in `arguments`."""
    request = _selection(context, [name], config)
    request |= {"name": name, "pairs": pairs, "input": arguments}
    if len(request["packages"]) == 1 and not request["tools"]:
        request["name"] = request["packages"][0]["name"]
    return Call(**_ask(context, "run", request))


def describe_tools(context: Context, names: list[str], form: str, style: str = "standard") -> Any:
    return _ask(context, "schema", _selection(context, names) | {"format": form, "style": style})


def load_package(context: Context, name: str) -> None:
    """Load it with its settings, as a call would. A library, which holds no tool, passes."""
    request = _selection(context, [name]) | {"format": "json", "optional": True}
    _ask(context, "schema", request, overlay.IMPORT_SECONDS)


def prepare_server(context: Context, names: list[str], address: Address | None) -> Callable[[], NoReturn]:
    """Returns the function that turns this process into the server."""
    request = _selection(context, names) | {"address": address}
    environment = _environment(context.project)
    with context.progress.task("Preparing the server"):
        return tool_process.prepare_server(context.project, environment, request)


def client_config(context: Context, names: list[str], address: Address | None) -> dict[str, Any]:
    """What an MCP client needs. It starts the server from any folder, with a bare PATH and no active environment."""
    project = context.project
    if _selection(context, names)["tools"]:
        describe_tools(context, names, "json")  # Only loading them shows whether these names exist.
    server: dict[str, Any]
    if address:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address.host, address.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{address.port}/mcp"
        server = {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${ATOMIC_API_KEY}"}}
    else:
        arguments = ["-P", "-m", "assembler", "serve", *names, "--project", str(project.root)]
        server = {"command": sys.executable, "args": arguments}
        folder = _environment(project).folder
        if folder != project.uv_root / ".venv":
            server["env"] = dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(folder.absolute()))
    return {"mcpServers": {re.sub(r"[^\w-]+", "_", project.root.name, flags=re.ASCII) or "atomic": server}}


def _ask(context: Context, command: str, request: dict[str, Any], seconds: float | None = None) -> Any:
    reply = tool_process.ask(context.project, _environment(context.project), command, request, seconds)
    for message, hint in reply["warnings"]:
        context.progress.tell(Notice(message, f"{hint}."))
    if "error" in reply:
        message, hint = reply["error"]
        raise AtomicError(message, hint=f"{hint}.")
    return reply["data"]


def _selection(context: Context, names: list[str], config: Pairs = ()) -> dict[str, Any]:
    """What the child is to load. A name that is no package's may be that of a tool which a package makes."""
    project = context.project
    others = [name for name in names if not _is_package(project, normalize(name))]
    packages = [name for name in names if name not in others]
    wanted = find_tools(project, packages) if packages or not names else []
    tools = local_tools(project) if others else wanted
    if others or not names:
        _report_broken_manifests(context, others)
    settings = tool_settings(context)
    if not tools:
        raise AtomicError(
            "this project has no tools",
            hint=f"Get one with `atomic download {others[0] if others else 'calculator'}`. "
            "One of your own needs a pyproject.toml with [tool.atomic], as `atomic new` writes.",
        )
    for tool in wanted if names else ():
        require_folder(project, tool)
    return {
        "paths": [str(folder) for folder in (project.root, project.root / "src") if folder.is_dir()],
        "packages": [
            {
                "name": tool.name,
                "path": str(project.root / tool.path),
                "config": settings.get(tool.name, {}),
                "pairs": config,
                "wanted": tool in wanted,
            }
            for tool in tools
        ],
        "tools": others,
    }


def _report_broken_manifests(context: Context, names: list[str]) -> None:
    """A broken manifest hides a user's own tool, which would seem not to exist."""
    from assembler.adapters.working_copy import broken_manifests

    for folder, error in broken_manifests(context.project.root):
        if normalize(folder.name) in map(normalize, names):
            raise error
        if not names:
            context.progress.tell(Notice(error.message, error.hint))


def _is_package(project: Project, name: str) -> bool:
    return bool(find_record(project, name) or find_own_tool(project, name))


def tool_settings(context: Context) -> dict[str, dict[str, Any]]:
    """The `[config.NAME]` tables, by the tool's own name."""
    project = context.project
    tables = project.settings.values.get("config", {})
    if not isinstance(tables, dict) or not all(isinstance(values, dict) for values in tables.values()):
        raise AtomicError(
            f"`config` in {project.settings.path} is not valid", hint="Give each tool a table `[config.NAME]`."
        )
    settings: dict[str, dict[str, Any]] = {}
    for key, values in tables.items():
        if tool := find_record(project, normalize(key)) or find_own_tool(project, normalize(key)):
            settings.setdefault(tool.name, {}).update(values)
        else:
            # A misspelt table would leave its tool on the defaults, which may allow more than was meant.
            nearest = did_you_mean(normalize(key), [tool.name for tool in local_tools(project)])
            message = f"[config.{key}] in {SETTINGS} is for no tool of this project"
            if nearest:
                raise AtomicError(message, hint=f"{nearest}Rename the table, or remove it.")
            context.progress.tell(Notice(message, "Rename the table, or remove it."))
    return settings


def _environment(project: Project) -> Environment:
    environment = runtime_environment(project)
    if not environment or not environment.version:
        raise AtomicError("the project has no Python environment to run tools in", hint=_environment_advice(project))
    if tuple(map(int, environment.version.split(".")[:2])) < OLDEST_PYTHON:
        raise AtomicError(
            f"the project's Python is {environment.version}, and this command needs 3.11",
            hint="Give the project a newer one, for example with `uv python pin 3.11` and `uv sync`.",
        )
    if not environment.has_module("pydantic") and not environment.runs("import pydantic"):
        raise AtomicError(
            f"the tools' dependencies are not installed in {environment.folder}",
            hint=_environment_advice(project),
        )
    return environment


def _environment_advice(project: Project) -> str:
    from assembler.adapters.working_copy import forge_around

    if forge := forge_around(project.root):
        requirements = project.relative(forge.tools / "NAME" / "requirements.txt")
        return f"In {project.root}, run: uv venv --allow-existing && uv pip install -r {requirements}"
    return "Activate yours, or see `atomic doctor` for the command that installs what the tools need."
