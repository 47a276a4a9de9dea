"""Rewrites the manual's tables and chart from the JSON in bench/results/."""

import html
import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Row = dict[str, Any]

CHARTED = (
    "axpy, 10000 x 1K, or 64 a launch",
    "axpy, 10000 x 1K, or large tables",
    "launch of 64 B",
    "launch of 1 MB",
    "call with 8 parameters",
    "sum of 64 x 4M, rest, inline",
    "program, hash of 32 x 64K",
)
WORST_CHARTED = 5
PLACEMENT = re.compile("or a buffer|a new list of")
NOT_TIME = re.compile("memory for each")


def results(name: str) -> Row:
    loaded: Row = json.loads((ROOT / "bench" / "results" / f"{name}.json").read_text())
    return loaded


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
    for row in rows:
        ours, *others = row["contenders"]
        best = min(others, key=lambda each: each["median"])
        figures = [figure(each, row["unit"]) for each in (ours, best)]
        cells = [label(row["what"]), *figures, best["name"], f"{row['ratio']:.3f}"]
        lines.append(cells)
    escaped = ([cell.replace("<", "&lt;") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def chart(ratios: dict[str, float], card: str) -> str:
    """Some common rows and the worst ones, from best to worst."""
    worst = sorted(ratios, key=ratios.__getitem__)[-WORST_CHARTED:]
    charted = sorted({*CHARTED, *worst}, key=ratios.__getitem__)
    left, scale, height = 330, round(360 / ratios[worst[-1]]), 24 * len(charted) + 56
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{height}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="20" font-weight="bold">Time over the hand-written code\'s, on an {card}'
        "; shorter is faster</text>",
    ]
    for line, what in enumerate(charted):
        y, width, name = 36 + 24 * line, scale * ratios[what], html.escape(label(what))
        parts.append(
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{name}</text>'
            f'<rect x="{left}" y="{y}" width="{width:.0f}" height="17" fill="#4878a8"/>'
            f'<text x="730" y="{y + 13}" text-anchor="end">{ratios[what]:.2f}</text>'
        )
    parts.append(
        f'<path d="M{left + scale} 30V{height - 20}" stroke="black"/>'
        f'<text x="{left + scale}" y="{height - 6}" text-anchor="middle">1</text></svg>\n'
    )
    return "\n".join(parts)


def headline(rows: list[Row]) -> str:
    ratios = {row["what"]: f"{row['ratio']:.2f}" for row in rows}
    return (
        f"From Python, norms of 1,000 small tensors take {ratios['GPU time: norms, 1000 x 1K']} of "
        f"PyTorch's GPU time and {ratios['norms, 1000 x 1K']} of its wall\ntime, and `x += a * y` "
        f"over transposed ones {ratios['add, transposed, 1000 x 1K']} of its wall time. Over "
        f"contiguous ones that takes\n{ratios['add, 1000 x 1K']} times the wall time of "
        f"`_foreach_add_`, or {ratios['add, bound, 1000 x 1K']} once they are bound, as asking "
        "PyTorch about\neach tensor dominates. "
        "[The benchmarks](docs/benchmarks.md) give every figure."
    )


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
    against_hand = [row for row in ours["rows"] if not PLACEMENT.search(row["what"])]
    ratios = {row["what"]: row["ratio"] for row in against_hand if not NOT_TIME.search(row["what"])}
    (ROOT / "docs" / "ratios.svg").write_text(chart(ratios, ours["card"]))
    fill("README.md", headline=headline(torch["rows"]))
    fill(
        "docs/benchmarks.md",
        card=f"The card is an {ours['card']}, with CUDA {ours['cuda'] // 1000}."
        f"{ours['cuda'] % 1000 // 10} and PyTorch {torch['torch']}.",
        ours=table(against_hand),
        placements=table([row for row in ours["rows"] if PLACEMENT.search(row["what"])]),
        figures=figures(ours["figures"]),
        torch=f"{table(torch['rows'])}\n\n`import cuvarargs` takes {torch['import_ms']} ms. "
        f"The card is an {torch['card']}.",
        compiling=table(results("compiling")["rows"]),
    )


if __name__ == "__main__":
    main()
