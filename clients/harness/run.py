"""Runs every recipe at once against one real service and a stand-in model, and kills the service half-way.

    python clients/harness/run.py [NAME...]

A recipe is an entry of a clients/*/recipes.json, with a `name` and a shell `command` that runs in that folder. Its
environment has PATH, JAVA_HOME, INSTALLED (where clients/check has put the packages), SESSION_ID, MODEL, COMPACTOR_URL,
COMPACTOR_TOKEN, and the base URLs and keys of OpenAI and Anthropic as their SDKs read them.

The command is an agent that streams with usage, sends its whole history, caps its output at 1,000 tokens if at all,
and prints the model's last words. It has one tool, `read_page(page: integer)`, whose result is "Page N: " and then
"all is well. " 200 times.

With `"small_model": true` the model's window is smaller than the service believes, so the wrapper must recover from an
overflow. With `"prints": TEXT` the command is an example that calls no model, and ends before the service is killed.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from model import KEY, LAST_WORDS, PAGES, Call, Conversation, Model
from service import ROOT, TOKEN, Service

WINDOW = 8_000
SMALL_WINDOW = 4_500
PHASE_SECONDS = 300


class Recipe:
    def __init__(self, entry: dict[str, Any], folder: Path, killed: threading.Event) -> None:
        self.name: str = entry["name"]
        self.command: str = entry["command"]
        self.folder = folder
        self.is_example = "prints" in entry
        self.prints: str = entry.get("prints", LAST_WORDS)
        self.is_small = entry.get("small_model", False)
        self.conversation = Conversation(SMALL_WINDOW if self.is_small else WINDOW, self.hold_half_way)
        self.held_at: int | None = None
        self.went_on_in_outage = False
        self._killed = killed

    def hold_half_way(self, call: Call) -> None:
        """Keeps one answer back until the kill, at a call that leaves room for the next."""
        has_room = call.is_compacted and call.tokens < 0.5 * self.conversation.window
        if self.held_at is None and (call.pages >= PAGES // 2 + 6 or (call.pages >= PAGES // 2 - 4 and has_room)):
            self.held_at = call.pages
            self._killed.wait()

    def start(self, scratch: Path, service: Service, model: Model) -> None:
        home = scratch / self.name
        home.mkdir()
        model.conversations[self.name] = self.conversation
        environment = {name: os.environ[name] for name in ("PATH", "JAVA_HOME", "INSTALLED") if name in os.environ} | {
            "HOME": str(home),
            "SESSION_ID": self.name,
            "MODEL": "small-stand-in" if self.is_small else "stand-in",
            "COMPACTOR_URL": service.url,
            "COMPACTOR_TOKEN": TOKEN,
            "OPENAI_BASE_URL": f"{model.url}/{self.name}/v1",
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"{model.url}/{self.name}",
            "ANTHROPIC_API_KEY": KEY,
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
        }
        self.log = home / "output"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                ["sh", "-c", self.command],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def stop(self) -> None:
        if not self.has_ended():
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def went_on(self) -> bool:
        """Whether a call has followed the one that was held."""
        return any(self.held_at is not None and call.pages > self.held_at for call in self.conversation.calls)

    def faults(self, service: Service) -> Iterator[str]:
        seen = self.conversation
        yield from seen.faults
        if self.process.poll() != 0 or self.prints not in self.log.read_text():
            yield f"it should print {self.prints!r} and exit with 0; its exit code is {self.process.poll()}"
            return
        if self.is_example:
            return
        if [call.pages for call in seen.calls] != list(range(PAGES + 1)):
            yield f"it did not read each page once: {[call.pages for call in seen.calls]}"
        if not (1 <= seen.overflows <= 4 if self.is_small else seen.overflows == 0):
            yield f"{seen.overflows} calls overflowed"
        # A service that has just restarted may cut without its store, and so change the prefix.
        if seen.stale_thinking > 3:
            yield f"its thinking was refused {seen.stale_thinking} times"
        if not self.went_on_in_outage:
            yield "it made no call while the service was down"
        if not any(call.has_summary for call in seen.calls):
            yield "no call held the summarizer's summary"
        originals = service.text(f"/v1/sessions/{self.name}/items?limit=1000")
        if re.findall(r"Page (\d+): ", originals) != [str(page) for page in range(1, PAGES + 1)]:
            yield "the session does not hold each page once"
        if len(originals) // 4 < 3 * WINDOW:
            yield "the history is shorter than three windows"
        state = service.get(f"/v1/sessions/{self.name}")
        cut_since = state["checkpoint"] and state["checkpoint"]["head_seq"] == state["head_seq"]
        if state["tokens"] != seen.calls[-1].tokens and not cut_since:
            yield f"the session counts {state['tokens']} tokens, so the usage of {seen.calls[-1].tokens} is missing"

    def figures(self) -> str:
        seen = self.conversation
        if not seen.calls:
            return ""
        return (
            f"{len(seen.calls)} calls of at most {max(call.tokens for call in seen.calls)} tokens, the kill after "
            f"{self.held_at}; refused: {seen.overflows} overflows, {seen.stale_thinking} for thinking"
        )


def wait_for(recipes: list[Recipe], is_there: Callable[[Recipe], object], seconds: float = PHASE_SECONDS) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end and not all(each.has_ended() or is_there(each) for each in recipes):
        time.sleep(0.1)


def main(names: list[str]) -> int:
    killed = threading.Event()
    recipes = [
        Recipe(entry, manifest.parent, killed)
        for manifest in sorted(ROOT.glob("clients/*/recipes.json"))
        for entry in json.loads(manifest.read_text())
        if not names or entry["name"] in names
    ]
    if unknown := set(names) - {recipe.name for recipe in recipes}:
        raise SystemExit(f"No such recipe: {', '.join(sorted(unknown))}")
    began = time.monotonic()

    def note(what: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {what}", flush=True)

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="recipes-")))
        model = stack.enter_context(Model())
        threading.Thread(target=model.serve_forever, daemon=True).start()
        service = Service(scratch, WINDOW, f"{model.url}/summarizer/v1")
        stack.callback(service.kill)
        service.start()
        note("the service is ready")
        for recipe in recipes:
            recipe.start(scratch, service, model)
            stack.callback(recipe.stop)
        wait_for(recipes, lambda recipe: recipe.held_at is not None)
        service.kill()
        note("it is killed")
        killed.set()
        wait_for(recipes, Recipe.went_on, 30)
        for recipe in recipes:
            recipe.went_on_in_outage = recipe.went_on()
        service.start()
        note("it is ready again")
        wait_for(recipes, lambda _: False)
        note("the agents have ended")

        failed = False
        for recipe in recipes:
            faults = list(recipe.faults(service))
            print(f"{'FAIL' if faults else 'ok  '} {recipe.name:28} {recipe.figures()}")
            if faults:
                print(*faults, recipe.log.read_text()[-3000:], sep="\n")
                failed = True
        agents, lost = sum(not recipe.is_example for recipe in recipes), service.cursors_refused()
        if not agents <= lost <= 2 * agents:
            print(f"FAIL each of {agents} agents should have lost one cursor in the restart, but {lost} were refused")
            failed = True
        if failed:
            print("The end of the service's log:", service.log.read_text()[-3000:], sep="\n")
        return int(failed)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    sys.exit(main(sys.argv[1:]))
