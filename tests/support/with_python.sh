#!/bin/sh
# with_python.sh BUILD SCRIPT...: runs Python with the built library installed where pkg-config looks.
set -eu
python3 -c 'import importlib.util as u; exit(not (u.find_spec("cupy") and u.find_spec("torch")))' || {
  echo 'Skipped: this needs CuPy and PyTorch.'
  exit 77
}
staged=$(realpath "$1")/staged
flock "$1" meson install -C "$1" --destdir "$staged" --no-rebuild --only-changed --quiet
shift
PKG_CONFIG_PATH=$(find "$staged" -name pkgconfig) TORCH_EXTENSIONS_DIR=$staged exec python3 "$@"
