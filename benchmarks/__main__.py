"""Run the named benchmarks, or all: python -m benchmarks [--write] [NAME...]"""

import argparse
import pkgutil
import re
from importlib import import_module

import benchmarks
from benchmarks._measure import ROOT

PAGE = ROOT / "docs" / "benchmarks.md"
NAMES = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if not m.name.startswith("_")]


def section(name: str) -> str:
    module = import_module(f"benchmarks.{name}")
    verdicts = {None: "", True: " (met)", False: " (**missed**)"}
    rows = "".join(
        f"| {row.measure} | {row.ours} | {row.peer} | {row.target}{verdicts[row.met]} |\n"
        for row in module.run()
    )
    head = "| Measure | Ours | Peer | Target |\n|---|---|---|---|\n"
    return f"## {name}\n\n{str(module.__doc__).strip()}\n\n{head}{rows}"


def replace_section(name: str, text: str) -> None:
    introduction, *parts = re.split(r"^(?=## )", PAGE.read_text("utf-8"), flags=re.MULTILINE)
    sections = {part.split()[1]: part for part in parts} | {name: text}
    kept = [sections[known] for known in NAMES if known in sections]
    PAGE.write_text("\n\n".join(part.strip() for part in (introduction, *kept)) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    arguments = parser.parse_args()
    for name in arguments.names or NAMES:
        text = section(name)
        print(text, flush=True)
        if arguments.write:
            replace_section(name, text)


if __name__ == "__main__":
    main()
