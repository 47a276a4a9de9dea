"""The manual's code is the examples' code, and what it names exists."""

import re
from pathlib import Path

root = Path(__file__).resolve().parents[1]
pages = {page: page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")]}
sources = [path for path in root.glob("docs/examples/**/*") if path.suffix in (".cu", ".c", ".py")]
examples = ["".join(path.read_text().split()) for path in sources]

blocks = [
    b for text in pages.values() for b in re.findall(r"```(?:c|cpp|python)\n(.*?)```", text, re.S)
]
assert blocks
for block in blocks:
    assert any("".join(block.split()) in example for example in examples), block

for page, text in pages.items():
    for link in re.findall(r"\]\(([^)#:]+)[)#]", re.sub(r"```.*?```", "", text, flags=re.S)):
        assert (page.parent / link).exists(), f"{page.name} links to {link}"

for name in re.findall(r"\b(cuvarargs_\w+)\(", (root / "include/cuvarargs/c/abi.h").read_text()):
    assert f"`{name}`" in pages[root / "docs" / "reference-c.md"], name
statuses = (root / "device/cuvarargs/format/status.h").read_text()
for name, number in re.findall(r"CUVARARGS_(\w+) = (\d+)", statuses):
    assert f"| `{name}` | {number} |" in pages[root / "docs" / "errors.md"], name

tests = [path for path in root.glob("tests/**/*") if path.suffix in (".cu", ".cpp", ".py")]
all_tests = "".join(path.read_text() for path in tests)
for guards in re.findall(r"\| ([^|]*) \|\n", pages[root / "docs" / "architecture.md"]):
    for name in re.findall(r'"([^"]{12,})"', guards):
        assert name in all_tests, f"architecture.md names a test that is gone: {name}"

version = re.findall(r"  version: '(.*)'", (root / "meson.build").read_text())[0]
assert f"version: {version}\n" in (root / "packaging/conda/recipe.yaml").read_text()
assert f"## {version}\n" in (root / "CHANGELOG.md").read_text()
