"""Runs the go command, with gobeast or with gc, and the programs that it builds."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOOLCHAIN = "go1.27.3"
GC = "go"
# A new user namespace lets anyone make a network namespace. Tests cannot reach beyond its loopback interface.
LOOPBACK_ONLY = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else []), "sh", "-c"]
LOOPBACK_ONLY += ['ip link set lo up && exec "$@"', "sh"]


class Failure(Exception):
    """A step could not be done, or gave a wrong result; the message says which."""


@dataclass(frozen=True)
class Settings:
    gobeast: str
    jobs: int


def environment(**changes: str) -> dict[str, str]:
    return {**os.environ, "GOTOOLCHAIN": TOOLCHAIN, "GOWORK": "off", **changes}


def output(command: list[str], folder: Path, **changes: str) -> str:
    """Return the standard output of a command that must succeed."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment(**changes),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        raise Failure(f"{' '.join(command)[:300]}: exit {done.returncode}\n{(done.stdout + done.stderr)[-4000:]}")
    return done.stdout


def goroot() -> Path:
    return Path(output([GC, "env", "GOROOT"], Path("/")).strip())


def module_copy(module: str) -> Path:
    """Return a writable copy of `path@version`, since tests write beside their source. It is fetched if need be."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gobeast" / "modules"
    folder = cache / module.replace("/", "_").replace("@", "_")
    if not folder.is_dir():
        source = json.loads(output([GC, "mod", "download", "-json", module], Path("/")))["Dir"]
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            copy = Path(shutil.copytree(source, Path(scratch, "copy")))
            output(["chmod", "-R", "u+w", str(copy)], cache)
            copy.rename(folder)
    return folder
