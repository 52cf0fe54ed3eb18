"""Large programs that are built by gobeast, and then put to work."""

from __future__ import annotations

import filecmp
import sys
from pathlib import Path

from commands import GC, LOOPBACK_ONLY, Failure, Settings, goroot, module_copy, output

CADDY = "github.com/caddyserver/caddy/v2@v2.11.9"


def build(settings: Settings, folder: Path, package: str, program: Path) -> str:
    output([settings.gobeast, "build", "-p", str(settings.jobs), "-o", str(program), package], folder)
    return str(program)


def check_toolchain(settings: Settings, scratch: Path, patterns: list[str]) -> str:
    """The go command and the compiler, both built by gobeast, must make the archives that the official ones make."""
    root = goroot()
    go, compiler = (build(settings, scratch, f"cmd/{name}", scratch / name) for name in ("go", "compile"))
    # The go command takes a released tool's identity from its version, so both sides get the same build IDs.
    switch = scratch / "switch"
    switch.write_text('#!/bin/sh\ncase "$1" in */compile) shift; exec "$COMPILER" "$@";; esac\nexec "$@"\n')
    switch.chmod(0o755)
    arguments = ["-p", str(settings.jobs), "-export", "-deps", "-f", "{{with .Export}}{{$.ImportPath}} {{.}}{{end}}"]
    arguments += patterns
    official = output([GC, "list", *arguments], scratch)
    changes = {"GOROOT": str(root), "GOCACHE": str(scratch / "cache"), "COMPILER": compiler}
    ours = output([go, "list", f"-toolexec='{switch}'", *arguments], scratch, **changes)

    expected, made = (dict(line.split(" ", 1) for line in text.splitlines()) for text in (official, ours))
    if not made or made.keys() != expected.keys():
        raise Failure(f"the go commands list different packages: {sorted(made.keys() ^ expected.keys())}")
    if different := [name for name in made if not filecmp.cmp(made[name], expected[name], shallow=False)]:
        raise Failure(f"{len(different)} of {len(made)} archives differ: {' '.join(different)}")
    return f"{len(made)} archives are identical"


def check_caddy(settings: Settings, scratch: Path) -> str:
    caddy = build(settings, module_copy(CADDY), "./cmd/caddy", scratch / "caddy")
    site = scratch / "site"
    site.mkdir()
    text = "".join(f"line {number}\n" for number in range(100_000))
    (site / "file.txt").write_text(text)
    server = [caddy, "file-server", "--listen", "127.0.0.1:8080", "--root", str(site)]
    client = [sys.executable, str(Path(__file__).with_name("fetch.py")), "8080", "/file.txt"]
    homes = {name: str(scratch) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    if output([*LOOPBACK_ONLY, *client, *server], scratch, **homes) != text:
        raise Failure("Caddy served something other than the file")
    return f"served {len(text)} bytes"
