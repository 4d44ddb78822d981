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
    ij) echo derby-tools derby - ;;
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

tools=$(cd "$(dirname "$0")/.." && pwd)/target/tools

conda_tool() { command -v micromamba || command -v mamba || command -v conda; }

# from_conda PREFIX PACKAGE
from_conda() {
    if [ -d "$1/conda-meta" ]; then verb=install; else verb=create; fi
    "$(conda_tool)" "$verb" -y -q -p "$1" --override-channels -c conda-forge "$2"
}

# It gets a prefix of its own, so that it does not take the place of the machine's cobc.
install_cobc_3_2() {
    if ! conda_tool >/dev/null && has brew; then brew install micromamba; fi
    if ! conda_tool >/dev/null; then
        echo "The tests need GnuCOBOL 3.2. Install micromamba or conda, with which it is fetched from conda-forge," \
            "or put a link named cobc-3.2 to its cobc on the PATH. Then try again." >&2
        exit 2
    fi
    from_conda "$tools/gnucobol-3.2" gnucobol=3.2
    mkdir -p "$tools/bin"
    ln -sf ../gnucobol-3.2/bin/cobc "$tools/bin/cobc-3.2"
}

updated=
for program; do
    has "$program" && continue
    echo "Installing $program"
    if [ "$program" = cobc-3.2 ]; then
        install_cobc_3_2
        continue
    fi
    read -r debian homebrew conda <<END
$(packages "$program")
END
    if [ "$debian" != - ] && has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; then
        [ -n "$updated" ] || as_root apt-get update -qq
        updated=yes
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$debian" >/dev/null
    elif [ "$homebrew" != - ] && has brew; then
        brew install "$homebrew"
    elif [ "$conda" != - ] && conda_tool >/dev/null; then
        from_conda "$tools/conda" "$conda"
    else
        echo "$program is missing, and no package manager here has it. Install it, then try again." >&2
        exit 2
    fi
done
