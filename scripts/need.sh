#!/bin/sh
# need.sh PROGRAM...: installs each program that is not on PATH, from Debian, Homebrew or conda-forge.
set -eu

# A program's package in Debian, Homebrew and conda-forge. A dash means that there is none.
packages() {
    case $1 in
    cargo) echo - rust rust ;;
    cc) echo build-essential gcc c-compiler ;;
    cobc) echo gnucobol3 gnucobol gnucobol ;;
    cvc5) echo cvc5 - - ;;
    chromium) echo chromium - - ;;
    iconv) echo libc-bin libiconv libiconv ;;
    ip) echo iproute2 - - ;;
    javac) echo default-jdk-headless openjdk openjdk ;;
    pdftotext) echo poppler-utils poppler poppler ;;
    python3) echo python3-venv python python ;;
    sbatch) echo slurm-wlm - - ;;
    why3) echo why3 why3 - ;;
    z3) echo z3 z3 z3prover ;;
    *) echo "$1" "$1" "$1" ;;
    esac
}

has() { command -v "$1" >/dev/null 2>&1; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

updated=
for program; do
    has "$program" && continue
    read -r debian homebrew conda <<END
$(packages "$program")
END
    echo "Installing $program"
    manager=$(command -v micromamba || command -v conda || true)
    prefix=$(dirname "$0")/../target/tools/conda
    if [ "$debian" != - ] && has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; then
        [ -n "$updated" ] || as_root apt-get update -qq
        updated=yes
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$debian" >/dev/null
    elif [ "$homebrew" != - ] && has brew; then
        brew install "$homebrew"
    elif [ "$conda" != - ] && [ -n "$manager" ]; then
        if [ -d "$prefix/conda-meta" ]; then verb=install; else verb=create; fi
        "$manager" "$verb" -y -q -p "$prefix" -c conda-forge "$conda"
    else
        echo "$program is missing, and no package manager here has it. Install it, then try again." >&2
        exit 2
    fi
done
