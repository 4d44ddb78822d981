#!/bin/sh
# need-python.sh REQUIREMENTS...: installs Python packages into target/tools/python.
set -eu
home=$(dirname "$0")/../target/tools/python
[ -x "$home/bin/pip" ] || python3 -m venv "$home"
for requirements; do
    "$home/bin/pip" install -q -r "$requirements"
done
