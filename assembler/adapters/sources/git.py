"""A folder forge in a git repository. Only the newest commit, and only the forge's files, are fetched."""

import hashlib
import os
import re
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from filelock import FileLock

from assembler.adapters.home import user_folder
from assembler.adapters.packing import Node, Tree
from assembler.adapters.processes import child_environment, without_logins
from assembler.adapters.settings import SourceSetting
from assembler.adapters.sources.folder import TreeSource, shared_folder_of
from assembler.model.errors import AtomicError
from assembler.model.manifest import MANIFEST
from assembler.model.snapshot import File, parents

_TIMEOUT_SECONDS = 300
_FETCHED = "refs/atomic/fetched"
_COMPLETE = "refs/atomic/complete"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--filter=blob:none")
_SETTINGS = ("gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=30")


class GitSource(TreeSource):
    versions_are_fixed = True

    def __init__(self, setting: SourceSetting, *, offline: bool) -> None:
        super().__init__(setting.name, setting.tools_path)
        is_path = ":" not in setting.location or os.path.isabs(setting.location)
        self._url = str(setting.folder) if is_path else setting.location.removeprefix("git+")
        self._branch = setting.branch
        self._offline = offline
        key = hashlib.sha256(f"{self._url}\0{setting.branch}\0{setting.tools_path}".encode()).hexdigest()[:20]
        self._git = _Repository(user_folder("cache") / "git" / key, self._url)

    def open_tree(self) -> Tree:
        self._git.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._git.folder / "atomic-lock"):
            try:
                if self._offline:
                    raise AtomicError("--offline was given", hint="Run the command once without --offline.")
                self._fetch()
            except AtomicError as error:
                if not self._git.has(_COMPLETE):
                    raise AtomicError(f"`{self.name}` is not cached, and {error}", hint=error.hint) from None
                self.stale = error
            self.revision = self._git.run("rev-parse", f"{_COMPLETE}^{{commit}}").decode().strip()
        return _GitTree(self._git, self._wanted(self.revision))

    def _fetch(self) -> None:
        # We hold the cache's lock, so any of git's own was left by a process that was killed.
        for stale_lock in [*self._git.folder.glob("*.lock"), *self._git.folder.glob("refs/atomic/*.lock")]:
            stale_lock.unlink()
        if not self._git.has(_COMPLETE):
            self._git.run("init", "--quiet", "--bare", "--template=")
            self._git.run("config", "--", "remote.origin.url", self._url)
        self._git.run(*_FETCH, "--depth=1", "origin", f"+{self._branch or 'HEAD'}:{_FETCHED}")
        objects = self._git.run("rev-list", "--objects", "--no-object-names", "--missing=print", _FETCHED).split()
        absent = {line[1:].decode() for line in objects if line.startswith(b"?")}
        if missing := absent & {oid for _, oid in self._wanted(_FETCHED).values()}:
            request = "\n".join(missing).encode()
            self._git.run("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin", stdin=request)
        self._git.run("update-ref", _COMPLETE, _FETCHED)

    def _wanted(self, commit: str) -> dict[str, tuple[str, str]]:
        """The mode and object of each file that belongs to the forge."""
        entries = {}
        for line in self._git.run("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
            details, _, path = line.decode(errors="surrogateescape").partition("\t")
            mode, _, oid = details.split()
            entries[path] = (mode, oid)
        has_tools = any(path.startswith("tools/") for path in entries) and f"tools/{MANIFEST}" not in entries
        tools = self._given_tools_path or ("tools" if has_tools else "")
        folders = {path.removesuffix(f"/{MANIFEST}") for path in entries if path.endswith(f"/{MANIFEST}")}
        folders = {folder for folder in folders if folder.rpartition("/")[0] == tools} | {shared_folder_of(tools)}
        return {path: entry for path, entry in entries.items() if not folders.isdisjoint(parents(path))}


class _GitTree:
    """Reads blobs as they were committed: no checkout, so no filter, link or line-ending setting applies."""

    def __init__(self, git: "_Repository", entries: dict[str, tuple[str, str]]) -> None:
        self._git = git
        self._entries = entries
        files = [path for path, (mode, _) in entries.items() if mode.startswith("100")]
        sizes = git.run("cat-file", "--batch-check=%(objectsize)", stdin=self._request(files)).split()
        nodes = {path: Node("file", int(size)) for path, size in zip(files, sizes, strict=True)}
        self._folders: dict[str, dict[str, Node]] = defaultdict(dict)
        for path in entries:
            for place in (path, *parents(path)):
                folder, _, name = place.rpartition("/")
                self._folders[folder][name] = nodes.get(path, Node("other")) if place == path else Node("folder")
        # Every listing reads the manifests, and one call for all is far quicker than one each.
        manifests = [path for path in files if path.endswith(f"/{MANIFEST}") and nodes[path].size < 65536]
        self._manifests: dict[str, File] = {}
        self._manifests = dict(zip(manifests, self.read(manifests), strict=True))

    def children(self, folder: str) -> dict[str, Node]:
        return self._folders.get(folder, {})

    def read(self, paths: list[str]) -> list[File]:
        if all(path in self._manifests for path in paths):
            return [self._manifests[path] for path in paths]
        output = self._git.run("cat-file", "--batch=%(objectsize)", stdin=self._request(paths))
        files, position = [], 0
        for path in paths:
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start])
            files.append(File(output[start:end], self._entries[path][0] == "100755"))
            position = end + 1
        return files

    def _request(self, paths: list[str]) -> bytes:
        return "".join(f"{self._entries[path][1]}\n" for path in paths).encode()


class _Repository:
    """A bare repository in the cache."""

    def __init__(self, folder: Path, url: str) -> None:
        self.folder = folder
        self._url = url

    def has(self, ref: str) -> bool:
        try:
            return bool(self.run("rev-parse", "--verify", "--quiet", ref))
        except AtomicError:
            return False

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            # In a session of its own, ssh has no terminal on which to ask for anything.
            process = subprocess.Popen(
                ["git", f"--git-dir={self.folder}", *settings, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=child_environment(SSH_ASKPASS_REQUIRE="never", LC_ALL="C"),
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except FileNotFoundError:
            raise AtomicError("git is not installed", hint="Install git to use a git source.") from None
        try:
            output, errors = process.communicate(stdin, _TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise self._failure(f"fatal: no answer in {_TIMEOUT_SECONDS} seconds") from None
        finally:
            if process.poll() is None:
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise self._failure(errors.decode(errors="replace"))
        return output

    def _failure(self, errors: str) -> AtomicError:
        lines = [line for line in errors.splitlines() if line.strip() and not line.startswith(("warning:", "hint:"))]
        cause = without_logins(lines[0].removeprefix("fatal: ")) if lines else "it gave no reason"
        if re.search("Authentication|Username|Password|Permission denied|Host key", errors):
            hint = f"atomic never prompts. Set up credentials or an ssh key until `git ls-remote {self._url}` works."
        elif "remote ref" in errors:
            hint = "Check the name given with --branch."
        else:
            hint = f"Check that `git ls-remote {self._url}` works. If it does, delete the cache at {self.folder}."
        return AtomicError(f"git could not fetch {self._url}: {cause}", hint=hint)
