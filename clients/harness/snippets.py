"""Fails unless each line of code in the libraries' docs is a line of a recipe or an example, which are run."""

import os
import re
import sys
from pathlib import Path

from service import ROOT

CLIENTS = ROOT / "clients"
LANGUAGES = {"python": ("python", "py"), "ts": ("typescript", "ts"), "java": ("java", "java")}
RUN = {"recipes", "example", "examples"}
BUILT = {"node_modules", "target"}


def lines_run(folder: str, suffix: str) -> set[str]:
    lines: set[str] = set()
    for parent, children, files in os.walk(CLIENTS / folder):
        children[:] = set(children) - BUILT
        if RUN & set(Path(parent).relative_to(CLIENTS).parts):
            texts = (Path(parent, name).read_text() for name in files if name.endswith(f".{suffix}"))
            lines |= {line.strip() for text in texts for line in text.splitlines()}
    return lines


def main() -> int:
    strays = []
    for page in [ROOT / "docs" / "clients.md", *CLIENTS.glob("*/README.md")]:
        for language, code in re.findall(
            r"^```(python|ts|java)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
        ):
            known = lines_run(*LANGUAGES[language])
            lines = (re.sub(r"(^|\s)(#|//) .*", "", line).strip() for line in code.splitlines())
            strays += [
                f"{page.relative_to(ROOT)}: nothing runs `{line}`" for line in lines if line and line not in known
            ]
    for stray in strays:
        print(stray)
    return int(bool(strays))


if __name__ == "__main__":
    sys.exit(main())
