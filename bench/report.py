"""Rewrites the manual's tables and chart from the JSON in bench/results/."""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Row = dict[str, Any]

CHARTED = (
    "launch of 64 B",
    "launch of 31 KB",
    "launch of 1 MB",
    "launch of a kept list of 1 MB",
    "call with 8 parameters",
    "sum of 4 x 4K, for_each, fitted basic_varargs",
    "sum of 64 x 4M, rest, inline",
    "46 named values, then 100 us of work",
    "axpy, 10000 x 1K, or large tables",
    "axpy, 10000 x 1K, or 64 a launch",
)
PLACEMENT = re.compile("or a buffer|a new list of")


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


def verdict(row: Row) -> str:
    if row["target"] is None:
        return ""
    return f"{row['target']:.2f}, {'met' if row['ratio'] <= row['target'] else '**missed**'}"


def table(rows: list[Row], *extra: str) -> str:
    lines = [["what", "ours", "best other", "which", "ratio", "at most", *extra]]
    lines.append(["---"] * len(lines[0]))
    for row in rows:
        ours, *others = row["contenders"]
        best = min(others, key=lambda each: each["median"])
        figures = [figure(each, row["unit"]) for each in (ours, best)]
        cells = [label(row["what"]), *figures, best["name"], f"{row['ratio']:.3f}", verdict(row)]
        lines.append(cells + [f"{ours[key]:,.0f} / {best[key]:,.0f}" for key in extra])
    escaped = ([cell.replace("<", "&lt;") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def chart(ratios: dict[str, float], card: str) -> str:
    left, scale, height = 330, 300, 24 * len(CHARTED) + 56
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{height}" '
        'font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="20" font-weight="bold">Time over the hand-written code\'s, on an {card}'
        "; shorter is faster</text>",
    ]
    for line, what in enumerate(CHARTED):
        y, width = 36 + 24 * line, scale * ratios[what]
        parts.append(
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{label(what)}</text>'
            f'<rect x="{left}" y="{y}" width="{width:.0f}" height="17" fill="#4878a8"/>'
            f'<text x="730" y="{y + 13}" text-anchor="end">{ratios[what]:.2f}</text>'
        )
    parts.append(
        f'<path d="M{left + scale} 30V{height - 20}" stroke="black"/>'
        f'<text x="{left + scale}" y="{height - 6}" text-anchor="middle">1</text></svg>\n'
    )
    return "\n".join(parts)


def fill(page: str, **sections: str) -> None:
    """Replaces what stands between <!-- name --> and <!-- /name -->."""
    text = (ROOT / page).read_text()
    for name, content in sections.items():
        before, rest = text.split(f"<!-- {name} -->")
        after = rest.split(f"<!-- /{name} -->")[1]
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    (ROOT / page).write_text(text)


def main() -> None:
    ours, torch = results("benchmarks"), results("against_torch")
    ratios = {row["what"]: row["ratio"] for row in ours["rows"] + torch["rows"]}
    (ROOT / "docs" / "ratios.svg").write_text(chart(ratios, ours["card"]))
    gains = [f"{1 / ratios[f'{name}, 10000 x 1K']:.1f}" for name in ("add", "cat", "adam")]
    fill(
        "README.md",
        headline=f"Over 10,000 small tensors, PyTorch's `_foreach_add_`, `cat` and fused Adam take "
        f"{gains[0]}, {gains[1]} and {gains[2]} times\nthe GPU time of `apply`. "
        "[The benchmarks](docs/benchmarks.md) give every figure, the losses too.",
    )
    fill(
        "docs/benchmarks.md",
        card=f"The card is an {ours['card']}, with CUDA {ours['cuda'] // 1000}."
        f"{ours['cuda'] % 1000 // 10} and PyTorch {torch['torch']}.",
        ours=table([row for row in ours["rows"] if not PLACEMENT.search(row["what"])]),
        placements=table([row for row in ours["rows"] if PLACEMENT.search(row["what"])]),
        torch=table(torch["rows"], "wall", "launches"),
        compiling=table(results("compiling")["rows"]),
    )


if __name__ == "__main__":
    main()
