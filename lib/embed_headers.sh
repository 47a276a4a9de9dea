#!/bin/sh
# Prints the given headers as C++ string literals, with the names that they are included by.
set -eu
echo 'constexpr const char* embedded_names[] = {'
for header; do echo "\"cuvarargs/${header##*/cuvarargs/}\","; done
echo '};'
echo 'constexpr const char* embedded_sources[] = {'
for header; do printf 'R"embedded(%s\n)embedded",\n' "$(cat "$header")"; done
echo '};'
