#!/bin/sh
# demo.sh YANG: runs every worked subject as a newcomer would meet it, with no verdicts yet.
set -eu
yang=$(realpath "$1")
specs=$(realpath "$(dirname "$0")/../specs")
demo=$(dirname "$yang")/../demo
rm -rf "$demo"
mkdir -p "$demo"
cd "$demo"

# Exit 1 is the point: each subject has something to explain.
judged() { "$yang" "$@" || [ $? = 1 ]; }

for spec in "$specs"/*/yang.toml; do
    name=$(basename "$(dirname "$spec")")
    printf '\n======== %s ========\n\n' "$name"
    "$yang" init --example "$name" --dir "$name" >/dev/null
    if [ -f "$name/twin.rs" ]; then
        "$yang" prove "$name"
        echo
    fi
    judged run "$name"
done

printf '\n======== The interest step of nightly-posting, as a proved twin ========\n\n'
"$yang" prove nightly-posting/interest
echo
judged run nightly-posting/interest

printf '\n======== What the COBOL of bill-payment did ========\n\n'
cd bill-payment
# field CASE DATA N: the Nth field of what the original read or wrote, with its digits grouped.
field() {
    "$yang" decode ".yang/replay/$1/original/$2" --layout "legacy/$2.cpy" --framing lines --encoding ascii --format csv |
        tail -n 1 | cut -d, -f"$3" | sed -E ':group; s/([0-9])([0-9]{3}[.,])/\1,\2/; t group'
}
row() { printf '%18s %18s %20s\n' "$@"; }
row balance 'payment recorded' 'balance afterwards'
for case in largest-that-fits billion above-a-billion largest; do
    judged replay "$case" >/dev/null
    row "$(field "$case" ACCOUNT 2)" "$(field "$case" PAYMENT 3)" "$(field "$case" PAYMENT 4)"
done
