#!/bin/sh
# check-install.sh ARCHIVE: installs yang in each of three ways, and has each run an example outside
# the checkout, from an empty cache, with the probe and the twin working.
set -eu
archive=$(realpath "$1")
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR="$checkout/target/check-install"

try() {
    mkdir "$work/$1-example"
    cd "$work/$1-example"
    export YANG_CACHE="$work/$1-cache"
    "$work/$1/bin/yang" init --example >/dev/null
    "$work/$1/bin/yang" run --format json >result.json || [ $? = 1 ]
    grep -q '"basis": "evidence"' result.json
    grep -q '"grade": "proved"' result.json
    echo "$1: the probe and the twin work"
}

mkdir "$work/archive"
tar -C "$work/archive" --strip-components 1 -xzf "$archive"
test -s "$work/archive/share/man/man1/yang-run.1"
try archive

cargo install --quiet --debug --locked --git "file://$checkout" --root "$work/git" yang-harness
try git

cd "$checkout"
cargo package --quiet --workspace --locked --no-verify --allow-dirty
mkdir "$work/unpacked"
cd "$work/unpacked"
echo '[patch.crates-io]' >patch.toml
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$crate" --touch
    folder=$(basename "$crate" .crate)
    case $folder in yang-harness-*) ;; *) echo "${folder%-*} = { path = '$PWD/$folder' }" >>patch.toml ;; esac
done
cargo install --quiet --debug --config patch.toml --path yang-harness-* --root "$work/crates"
try crates
