"""Rewrites the manual's tables and chart from the JSON in bench/results/."""

import html
import json
import math
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Row = dict[str, Any]

CHARTED = (
    "launch 8 ints, C++",
    "launch of 1 MB",
    "sum of 64 x 64K, for_each, once and varargs",
    "program, hash of 32 x 64K",
    "program, expression of 16 x 4M",
    "axpy, 1000 x 1K",
    "axpy, GPT-2 small",
    "a step of 100 kernels with one new value, host",
    "a step of 100 kernels with one new value, wall",
)
HEADLINES = {
    "norms of 1,000 small tensors": "norms, 1000 x 1K",
    "`x += a * y` over them": "add, 1000 x 1K",
    "the same, with the lists given beforehand to `bind`": "add, bound, 1000 x 1K",
    "the same, transposed": "add, transposed, 1000 x 1K",
    "clipping ResNet-50's gradients": "clipping, ResNet-50",
    "a launch with 32 tensors": "launch of 32 tensors",
}
PLACEMENT = re.compile("or a buffer|a new list of")
NOT_AGAINST_HAND = re.compile(
    f"{PLACEMENT.pattern}|memory for each|, each$|50K|one strided|million"
)


def results(name: str) -> Row:
    loaded: Row = json.loads((ROOT / "bench" / "results" / f"{name}.json").read_text())
    return loaded


def ratio_of(row: Row) -> float:
    return float(row["ratio"])


def label(what: str) -> str:
    return what.replace(", or ", ", against ")


def figure(contender: Row, unit: str) -> str:
    median = contender["median"]
    return (
        f"{median:,.{0 if median >= 100 else 2}f} {unit} ±{50 * contender['spread'] / median:.0f}%"
    )


def table(rows: list[Row]) -> str:
    lines = [["what", "ours", "best other", "which", "ratio"]]
    lines.append(["---"] * len(lines[0]))
    for row in sorted(rows, key=ratio_of, reverse=True):
        ours, *others = row["contenders"]
        best = min(others, key=lambda each: each["median"])
        figures = [figure(each, row["unit"]) for each in (ours, best)]
        cells = [
            label(row["what"]),
            *figures,
            best["name"],
            f"{row['ratio']:.{2 if row['ratio'] > 0.1 else 3}f}",
        ]
        lines.append(cells)
    escaped = ([cell.replace("<", "&lt;") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def chart(groups: dict[str, list[Row]], card: str) -> str:
    """Some common rows and each group's worst, on a logarithmic scale."""
    ratios = {}
    for rows in groups.values():
        timed = [row for row in rows if not NOT_AGAINST_HAND.search(row["what"])]
        worst = max(timed, key=ratio_of, default=None)
        for row in timed:
            if row["what"] in CHARTED or row is worst:
                ratios[row["what"]] = ratio_of(row)
    one, decade, height = 550, 100, 24 * len(ratios) + 56
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="810" height="{height}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="20" font-weight="bold">Time over the best hand-written code\'s, on an '
        f"{card}: common rows, and each group's worst</text>",
    ]
    for line, what in enumerate(sorted(ratios, key=ratios.__getitem__)):
        y, reach = 36 + 24 * line, round(decade * math.log10(ratios[what]))
        parts.append(
            f'<text x="445" y="{y + 13}" text-anchor="end">{html.escape(label(what))}</text>'
            f'<rect x="{one + min(reach, 0)}" y="{y}" width="{abs(reach) or 1}" height="17" '
            f'fill="{"#4878a8" if reach < 0 else "#c8703c"}"/>'
            f'<text x="800" y="{y + 13}" text-anchor="end">{ratios[what]:.2f}</text>'
        )
    parts += [
        f'<text x="{one + decade * power}" y="{height - 6}" text-anchor="middle">{10**power}</text>'
        for power in range(-1, 3)
    ]
    return "\n".join([*parts, f'<path d="M{one} 30V{height - 20}" stroke="black"/></svg>\n'])


def headline(rows: list[Row]) -> str:
    named = {row["what"]: row for row in rows}
    lines = [
        f"| {words} | `{named[what]['contenders'][1]['name']}` | {named[what]['ratio']:.2f} |"
        for words, what in HEADLINES.items()
    ]
    return "\n".join(["| from Python | against | ratio of wall time |", "|---|---|---|", *lines])


def figures(rows: list[Row]) -> str:
    lines = [f"| {row['what']} | {row['figure']:,.0f} {row['unit']} |" for row in rows]
    return "\n".join(["| what | figure |", "| --- | --- |", *lines])


def fill(page: str, **sections: str) -> None:
    """Replaces what stands between <!-- name --> and <!-- /name -->."""
    text = (ROOT / page).read_text()
    for name, content in sections.items():
        before, rest = text.split(f"<!-- {name} -->")
        after = rest.split(f"<!-- /{name} -->")[1]
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    (ROOT / page).write_text(text)


def main() -> None:
    ours, torch = results("benchmarks"), results("from_python")
    groups: dict[str, list[Row]] = {}
    for row in ours["rows"]:
        group = "placements" if PLACEMENT.search(row["what"]) else row["group"]
        groups.setdefault(group, []).append(row)
    (ROOT / "docs" / "ratios.svg").write_text(chart(groups, ours["card"]))
    fill("README.md", headline=headline(torch["rows"]))
    fill(
        "docs/benchmarks.md",
        card=f"The card is an {ours['card']}, with CUDA {ours['cuda'] // 1000}."
        f"{ours['cuda'] % 1000 // 10} and PyTorch {torch['torch']}.",
        **{group: table(rows) for group, rows in groups.items()},
        figures=figures(ours["figures"]),
        torch=f"{table(torch['rows'])}\n\n`import cuvarargs` takes {torch['import_ms']} ms. "
        f"The card is an {torch['card']}.",
        compiling=table(results("compiling")["rows"]),
    )


if __name__ == "__main__":
    main()
