# shellcheck shell=bash
# Installs tools that are missing. Sourced by ./run and CI, from the repository's root.

apt_install() {
  if ! command -v apt-get >/dev/null; then
    echo "Install these with your package manager, then try again: $*" >&2
    exit 1
  fi
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" apt-get install -y -qq "$@" >&2
}

# conda_install FOLDER PACKAGE...
conda_install() {
  local conda
  if ! conda=$(command -v micromamba || command -v conda); then
    echo "Missing: ${*:2}. Install it, or install micromamba and try again." >&2
    return 1
  fi
  "$conda" create -q -y -p "$1" --override-channels -c conda-forge "${@:2}" >&2
}

install_build_tools() {
  local missing=() tool
  for tool in meson g++ pkg-config; do command -v "$tool" >/dev/null || missing+=("$tool"); done
  command -v ninja >/dev/null || missing+=(ninja-build)
  pkg-config --exists fmt 2>/dev/null || missing+=(libfmt-dev)
  echo '#include <doctest/doctest.h>' | g++ -E -x c++ - &>/dev/null || missing+=(doctest-dev)
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"

  command -v nvcc >/dev/null ||
    conda_install "$PWD/.cuda" cuda-version=13.0 cuda-nvcc cuda-nvrtc-dev cuda-nvtx-dev cuda-profiler-api libcurand-dev || {
    echo 'cuvarargs needs the CUDA Toolkit, 12.4 or later, with nvcc on the PATH.' >&2
    exit 1
  }
}

# nvcc_setting _HERE_ | INCLUDES: the toolkit's bin or include folder. Only nvcc knows, since what
# the PATH holds may be a wrapper script.
nvcc_setting() { nvcc --dryrun -E -x cu /dev/null 2>&1 | grep -oP " $1=(\"-I)?\K[^\"]+"; }

# install_for COMMAND PACKAGE...
install_for() { command -v "$1" >/dev/null || apt_install "${@:2}"; }

# Tools from conda-forge are kept here, since they take a while to fetch.
export tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/cuvarargs

# Prints an interpreter that has the Python package's tools beside it.
own_python() {
  [ -x "$tool_cache/pytorch/bin/python" ] ||
    conda_install "$tool_cache/pytorch" python=3.12 pytorch-cpu numpy pytest nanobind meson-python pip mypy ruff
  echo "$tool_cache/pytorch/bin/python"
}

# The user's, if that has all that the tests need.
python_for_tests() {
  local needs='import importlib.util as u; exit(not all(map(u.find_spec, ("nanobind", "pytest", "torch"))))'
  if python3 -c "$needs"; then command -v python3; else own_python; fi
}
