"""What gdb, Delve and perf make of a program."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from commands import LOOPBACK_ONLY, Failure, Settings, output

DEBUGGEE = Path(__file__).with_name("debuggee")
ADVICE = {
    "gdb": "install it with your system's package manager",
    "dlv": "go install github.com/go-delve/delve/cmd/dlv@v1.27.2",
    "perf": "install it with your system's package manager",
}


def place(comment: str) -> str:
    lines = (DEBUGGEE / "main.go").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, start=1) if line.endswith(f"// {comment}")]
    return f"main.go:{number}"


def expect(tool: str, text: str, patterns: list[str]) -> None:
    """The patterns must match one after another."""
    start = 0
    for pattern in patterns:
        found = re.compile(pattern).search(text, start)
        if found is None:
            raise Failure(f"{tool} did not print {pattern!r}:\n{text}")
        start = found.end()


def backtrace(between: str) -> list[str]:
    frames = [("record", "record"), ("inner", "inner"), ("outer", "outer"), ("main", "first")]
    return [rf"main\.{function}{between}{place(comment)}\b" for function, comment in frames]


def gdb(program: Path, commands: list[str]) -> str:
    arguments = [word for command in commands for word in ("-ex", command)]
    return output(["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", *arguments, str(program)], DEBUGGEE)


def dlv(program: Path, commands: list[str]) -> str:
    script = program.with_suffix(".dlv")
    script.write_text("\n".join([*commands, "exit", ""]))
    arguments = ["exec", "--allow-non-terminal-interactive", "--init", str(script), str(program)]
    return output([*LOOPBACK_ONLY, "dlv", *arguments], DEBUGGEE, XDG_CONFIG_HOME=str(program.parent), TERM="dumb")


def check_gdb(optimized: Path, plain: Path) -> None:
    text = gdb(optimized, [f"break {place('inner')}", "run", f"break {place('record')}", "continue", "backtrace"])
    expect("gdb", text, [rf"Breakpoint 1, .*main\.inner .*{place('inner')}", "#0", *backtrace(" .*")])
    prints = [f"print {name}" for name in ("p", "*label.str@label.len", "weights.array[1]", "sum", "scaled")]
    text = gdb(plain, [f"break {place('describe')}", "run", "set language c", *prints, "next", "print 'main.total'"])
    expect("gdb", text, [r"= \{x = 3, y = 4\}", '= "label"', "= 6\n", "= 18\n", r"= 4\.5\n", "return sum", "= 69\n"])


def check_dlv(optimized: Path, plain: Path) -> None:
    text = dlv(optimized, [f"break {place('inner')}", "continue", f"break {place('record')}", "continue", "stack"])
    expect("Delve", text, [rf"> .*{place('inner')} \(hits", *backtrace(r"\n.*")])
    text = dlv(plain, [f"break {place('describe')}", "continue", "args", "locals", "print weights[1]", "stepout"])
    values = [r"p = main\.point \{x: 3, y: 4\}", 'label = "label"', "sum = 18", r"scaled = 4\.5", "\n6\n"]
    expect("Delve", text, [*values, r"> main\.main\(\)", "~r0: 18"])


def check_perf(optimized: Path, _: Path) -> None:
    data = str(optimized.with_suffix(".perf"))
    output(["perf", "record", "-N", "-e", "cpu-clock:u", "-F", "200", "-g", "-o", data, str(optimized)], DEBUGGEE)
    text = output(["perf", "script", "-i", data, "-F", "ip,sym"], DEBUGGEE, DEBUGINFOD_URLS="")
    # A function without a frame hides its caller from frame pointers.
    expect("perf", text, [r"main\.spin\s+(\w+ main\.main\s+)?\w+ runtime\.main\s"])


CHECKS = {"gdb": check_gdb, "dlv": check_dlv, "perf": check_perf}


def check(settings: Settings, scratch: Path, tools: list[str]) -> str:
    tools = tools or list(CHECKS)
    for tool in tools:
        if tool not in CHECKS:
            raise Failure(f"{tool} is not one of {', '.join(CHECKS)}")
        if shutil.which(tool) is None:
            raise Failure(f"there is no {tool} on PATH: {ADVICE[tool]}")
    optimized, plain = scratch / "optimized", scratch / "plain"
    output([settings.gobeast, "build", "-o", str(optimized)], DEBUGGEE)
    output([settings.gobeast, "build", "-gcflags=all=-N -l", "-o", str(plain)], DEBUGGEE)
    for tool in tools:
        CHECKS[tool](optimized, plain)
    return f"{', '.join(tools)}: ok"
