"""Each folder includes only those before it, and the library none of the launching headers."""

import re
from pathlib import Path

root = Path(__file__).resolve().parents[1]
HEADERS = ["device/format", "device/reader", "device/batch"]
HEADERS += ["include/c", "include/list", "include/launch", "include/batch"]
LIBRARY = ["lib/types", "lib/messages", "lib/batch", "lib/compile", "lib/driver", "lib/memory"]
LIBRARY += ["lib/launch", "lib/abi"]


def layer_of(path):
    parts = [part for part in path.relative_to(root).parts if part != "cuvarargs"]
    if len(parts) > 2:
        return "/".join(parts[:2])
    # The headers that users name gather the folders.
    return {"device": "device/reader", "include": "include/batch"}[parts[0]]


def included_by(path):
    for name in re.findall(
        r'(?m)^#include (?:<(?=cuvarargs/)|"(?=\w+/))(.+)[>"]', path.read_text()
    ):
        (found,) = (p for top in ("device", "include", "lib") if (p := root / top / name).exists())
        yield found


checked = 0
for pattern in ("device/**/*.*", "include/**/*.*", "lib/*/*.*"):
    for path in root.glob(pattern):
        own = layer_of(path)
        order = HEADERS[:5] + LIBRARY if own in LIBRARY else HEADERS
        for included in included_by(path):
            assert layer_of(included) in order[: order.index(own) + 1], (
                f"{path} includes {included}"
            )
            checked += 1
assert checked > 100

given_to_nvrtc = set(re.findall(r"'(device/\S+\.\w+)'", (root / "meson.build").read_text()))
assert given_to_nvrtc == {str(path.relative_to(root)) for path in root.glob("device/**/*.*")}
