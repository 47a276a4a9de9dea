#!/bin/sh
# on_gpu.sh HAS_GPU COMMAND...: runs the command, or tells Meson that it was skipped.
"$1" || exit 77
shift
exec "$@"
