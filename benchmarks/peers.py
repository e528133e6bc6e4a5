"""The programs that atomic is timed against, each set up with the same tools."""

import json
from pathlib import Path

import samples
from workshop import Workshop

GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "init.defaultBranch=main")


def commit(shop: Workshop, folder: Path) -> Path:
    for arguments in (["init"], ["add", "-A"], ["commit", "-m", "Work"]):
        shop.run([*GIT, *arguments], folder)
    return folder


class Jsrepo:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        shop.run(
            ["npm", "install", "--no-audit", "--no-fund", "jsrepo@3.8"],
            samples.write(shop.folder / "node", {"package.json": "{}"}),
        )
        self.program = shop.folder / "node/node_modules/.bin/jsrepo"

    def publish(self, forge: Path, count: int, out: Path) -> None:
        """A registry of the Python files in `forge`."""
        folder = self._shop.folder / "node" / f"registry{count}"
        items = [
            {
                "name": name,
                "type": "tool",
                "description": samples.description(name),
                "files": [{"path": name, "dependencyResolution": "manual"}],
            }
            for name in samples.names(count)
        ]
        for name in samples.names(count):
            files = (forge / "tools" / name).glob("tool/*.py")
            samples.write(folder / name, {f"tool/{file.name}": file.read_text() for file in files})
        config = (
            'import { defineConfig } from "jsrepo";\nimport { distributed } from "jsrepo/outputs";\n'
            f'export default defineConfig({{ registry: {{ name: "bench", items: {json.dumps(items)}, '
            'outputs: [distributed({ dir: "out" })] } });\n'
        )
        self._shop.run(
            [self.program, "build"], samples.write(folder, {"jsrepo.config.mjs": config, "package.json": "{}"})
        )
        (folder / "out").rename(out)

    def project(self, name: str, url: str) -> Path:
        config = {"registries": [url], "paths": {"tool": "."}, "transforms": [], "languages": []}
        text = f"export default {json.dumps(config)};\n"
        return samples.write(self._shop.folder / name, {"jsrepo.config.mjs": text, "package.json": "{}"})


class Cruft:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self.program = shop.environment("cruft", "cruft>=2.16,<2.17").with_stem("cruft")

    def edited_project(self, count: int) -> Path:
        """A project with an edit in each tool, whose template has moved on."""
        shop, template = self._shop, self._shop.folder / "cruft-template"
        samples.write(template, {"cookiecutter.json": '{"name": "cruft-project"}'})
        for released in (False, True):
            for name in samples.names(count):
                samples.write(template / "{{cookiecutter.name}}" / name, samples.sources(name, released=released))
            commit(shop, template)
            if not released:
                shop.run([self.program, "create", "--no-input", template])
        samples.edit_tools(shop.folder / "cruft-project", count)
        return commit(shop, shop.folder / "cruft-project")


class Copier:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        self.program = shop.environment("copier", "copier>=9.19,<9.20").with_stem("copier")

    def template_of(self, package: Path) -> Path:
        """A template that gives the very files of `package`, under any name."""
        files = {"copier.yml": "name:\n  type: str\n"}
        for file in (path for path in package.rglob("*") if path.is_file()):
            path = file.relative_to(package.parent).as_posix().replace(package.name, "{{name}}")
            text = file.read_text().replace(package.name, "{% endraw %}{{name}}{% raw %}")
            files[f"{path}.jinja"] = f"{{% raw %}}{text}{{% endraw %}}"
        return commit(self._shop, samples.write(self._shop.folder / "copier-template", files))
