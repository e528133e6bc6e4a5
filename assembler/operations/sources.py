"""`sources add`, `list` and `remove`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assembler.adapters.disk import read_file
from assembler.adapters.settings import SETTINGS, Settings, SourceSetting, source_setting, user_settings
from assembler.adapters.sources import open_source
from assembler.adapters.toml_edit import edited_toml, subtable
from assembler.model.errors import AtomicError
from assembler.model.names import did_you_mean, normalize
from assembler.model.plan import Notice, Plan
from assembler.model.text import decode, encode_like
from assembler.operations.context import Context


def plan_add_source(
    context: Context, name: str, location: str, *, branch: str = "", tools_path: str = "", is_global: bool = False
) -> Plan:
    settings = user_settings() if is_global else context.project.settings
    given = {"location": location, "branch": branch, "tools-path": tools_path}
    setting = source_setting(name, given, "global" if is_global else "project", Path.cwd())
    plan = context.new_plan("sources add")
    with context.progress.task(f"Asking {setting.name}"):
        setting, count = _reach(context, setting, plan)
    if setting.kind == "folder" or (setting.kind == "git" and setting.folder.is_dir()):
        # A relative path keeps working in a teammate's clone.
        folder = Path(os.path.normpath(setting.folder))
        is_portable = not is_global and not os.path.isabs(os.path.expanduser(location))
        setting = setting._replace(location=context.project.relative(folder) if is_portable else folder.as_posix())
    existing = settings.sources.get(setting.name)
    if existing and existing[:5] != setting[:5]:
        remove = f"atomic sources remove {setting.name}{' --global' if is_global else ''}"
        raise AtomicError(
            f"there is already a source named `{setting.name}`", hint=f"Run `{remove}` first, or choose another name."
        )
    fields = {"kind": setting.kind, "location": setting.location, "branch": branch, "tools-path": setting.tools_path}

    def add(document: Any) -> None:
        subtable(document, "sources", setting.name).update({key: value for key, value in fields.items() if value})

    if not existing:
        _edit(plan, settings, add, is_global=is_global)
    plan.summary = f"Source `{setting.name}` ({setting.kind}) offers {count} tool{'' if count == 1 else 's'}."
    return plan


def plan_remove_source(context: Context, name: str, *, is_global: bool = False) -> Plan:
    name = normalize(name)
    settings = user_settings() if is_global else context.project.settings
    if name not in settings.sources:
        other = context.catalog.settings.get(name)
        hints = {"bundled": "It comes with atomic.", "global": "Add --global.", "project": "Leave out --global."}
        hint = (
            hints[other.scope] if other else did_you_mean(name, list(settings.sources)) + "See `atomic sources list`."
        )
        raise AtomicError(f"{settings.path} has no source named `{name}`", hint=hint)

    def remove(document: Any) -> None:
        for key in [key for key in document["sources"] if normalize(key) == name]:
            del document["sources"][key]
        if not document["sources"]:
            del document["sources"]

    plan = context.new_plan("sources remove")
    _edit(plan, settings, remove, is_global=is_global)
    plan.summary = f"Removed source `{name}`."
    if tools := [record.name for record in context.project.records.values() if record.source == name]:
        plan.notes.append(Notice(f"{', '.join(tools)} came from it, and cannot be updated until it is added again"))
    return plan


def _reach(context: Context, setting: SourceSetting, plan: Plan) -> tuple[SourceSetting, int]:
    """The setting that works, and how many tools it offers. A web address may turn out to be a repository's."""
    try:
        source = open_source(setting, offline=context.offline)
        source.connect()
    except AtomicError as error:
        if setting.kind != "http" or not any(
            sign in error.message for sign in ("answered 40", "web page", "redirects")
        ):
            raise
        try:
            return _reach(context, setting._replace(kind="git"), plan)
        except AtomicError:
            raise error from None
    if source.stale and not context.offline:
        raise source.stale
    count = len(source.listings())
    plan.notes += [Notice(fault.message, fault.hint) for fault in source.faults]
    if not count:
        hint = (
            "A forge holds `tools/NAME/pyproject.toml` or `NAME/pyproject.toml`. Name another place with --tools-path."
        )
        plan.notes.append(Notice(f"no tool was found in `{setting.name}`", hint))
    return setting, count


def _edit(plan: Plan, settings: Settings, change: Callable[[Any], None], *, is_global: bool) -> None:
    before = file.data if (file := read_file(settings.path)) else b""
    text = edited_toml(decode(before), change)
    if text is None:
        raise AtomicError(
            f"{settings.path} is laid out in a way that atomic cannot edit safely", hint="Edit it by hand."
        )
    if is_global:
        plan.outside[settings.path] = encode_like(before, text)
    else:
        plan.write_text(SETTINGS, text)
