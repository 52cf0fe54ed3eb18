"""Runs `gobeast test`, and asks gc about the tests that fail."""

from __future__ import annotations

import json
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from commands import GC, LOOPBACK_ONLY, Failure, Settings, environment, output

SHOWN_LINES = 25
# Stands for a failure outside any test function: in the build, in an initializer or in TestMain.
WHOLE_PACKAGE = ""


@dataclass(frozen=True)
class Group:
    """Packages that one `go test` command can run."""

    folder: Path
    flags: list[str]
    packages: list[str]
    # The programs that the tests build with the go command are built by gobeast too.
    nested: bool = False


@dataclass
class Outcome:
    """What happened to the test functions of one package."""

    package: str
    passed: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    logs: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def is_complete(self) -> bool:
        """A test that crashes takes the later ones with it."""
        return any(line in ("PASS\n", "FAIL\n") for line in self.logs[WHOLE_PACKAGE])


def packages_with_tests(folder: Path, patterns: list[str]) -> list[str]:
    """This also downloads what the tests import, which cannot be done once the network is out of reach."""
    template = "{{if and .Match (not .ForTest) (or .TestGoFiles .XTestGoFiles)}}{{.ImportPath}}{{end}}"
    return output([GC, "list", "-e", "-deps", "-test", "-f", template, *patterns], folder).split()


def outcomes(go: str, group: Group, arguments: list[str]) -> Iterator[Outcome]:
    env = environment(GOPROXY="off")
    if group.nested and go != GC:
        env["GOFLAGS"] = f"""{env.get("GOFLAGS", "")} "-toolexec='{go}'" """
    command = [*LOOPBACK_ONLY, go, "test", "-json", "-timeout=60m", *group.flags, *arguments]
    running: dict[str, Outcome] = {}
    build_log: list[str] = []
    with subprocess.Popen(command, cwd=group.folder, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as test:
        for line in test.stdout or ():
            event = json.loads(line)
            if "Package" not in event:
                build_log.append(event.get("Output", ""))
                continue
            outcome = running.setdefault(event["Package"], Outcome(event["Package"]))
            action, name = event["Action"], event.get("Test", WHOLE_PACKAGE)
            if action == "output":
                if not event["Output"].lstrip().startswith(("=== ", "--- PASS", "--- SKIP")):
                    outcome.logs[name.partition("/")[0]].append(event["Output"])
            elif "/" in name:
                continue
            elif name != WHOLE_PACKAGE:
                # A test that never ends has failed, unless it was waiting for its turn.
                if action in ("run", "cont"):
                    outcome.failed.add(name)
                elif action in ("pass", "skip", "pause"):
                    outcome.failed.discard(name)
                    outcome.passed.update([name] if action == "pass" else [])
            elif action in ("pass", "skip", "fail"):
                if action != "fail":
                    outcome.failed.clear()
                elif not outcome.failed:
                    outcome.failed.add(WHOLE_PACKAGE)
                    outcome.logs[WHOLE_PACKAGE][:0] = build_log if "FailedBuild" in event else []
                yield outcome
    if not running:
        raise Failure(f"{go} test ran nothing in {group.folder} (exit {test.returncode})")


def pattern(names: set[str]) -> str:
    return f"^({'|'.join(sorted(names))})$"


def run_again(go: str, group: Group, package: str, names: set[str]) -> Outcome:
    selection = [] if WHOLE_PACKAGE in names else ["-run", pattern(names)]
    [outcome] = outcomes(go, group, ["-count=1", *selection, package])
    return outcome


def still_failing(go: str, group: Group, package: str, names: set[str]) -> set[str]:
    if not names:
        return set()
    outcome = run_again(go, group, package, names)
    if outcome.is_complete() or len(names) == 1:
        return names & outcome.failed
    return {name for name in names if name in run_again(go, group, package, {name}).failed}


def check(settings: Settings, group: Group, exceptions: set[tuple[str, str]]) -> Counter[str]:
    """Print each test that does not simply pass, and return the number of test functions with each verdict."""
    verdicts: Counter[str] = Counter()
    first_run = []
    for outcome in outcomes(settings.gobeast, group, ["-p", str(settings.jobs), *group.packages]):
        print("??" if outcome.failed else "ok", outcome.package, *sorted(outcome.failed), file=sys.stderr, flush=True)
        first_run.append(outcome)
    # Failures are looked into afterwards, so that no more than `jobs` tests ever run.
    for outcome in first_run:
        package, latest = outcome.package, outcome
        while latest.failed - {WHOLE_PACKAGE} and not latest.is_complete():
            [latest] = outcomes(settings.gobeast, group, ["-skip", pattern(outcome.passed | outcome.failed), package])
            outcome.passed |= latest.passed
            outcome.failed |= latest.failed
            outcome.logs.update(latest.logs)

        excepted = {name for name in outcome.failed if (package, name) in exceptions}
        repeated = still_failing(settings.gobeast, group, package, outcome.failed - excepted)
        shared = still_failing(GC, group, package, repeated)
        verdicts.update(packages=1, passed=len(outcome.passed), excepted=len(excepted))
        for name in sorted(outcome.failed - excepted):
            verdict = "failed under gc too" if name in shared else "failed" if name in repeated else "flaky"
            verdicts[verdict] += 1
            print(f"{verdict.upper()}: {package} {name}", flush=True)
            if name not in shared or name == WHOLE_PACKAGE:
                print("".join(f"    {line[:300].rstrip()}\n" for line in outcome.logs[name][:SHOWN_LINES]), end="")
    return verdicts
