#!/bin/sh
# dist.sh YANG: packs the binary with its completions, its man pages and the manual into dist/.
set -eu
yang=$(realpath "$1")
cd "$(dirname "$0")/.."
name=$("$yang" --version | tr ' ' -)-$(uname -m)-linux
home=dist/$name
rm -rf "$home"

install -D "$yang" "$home/bin/yang"
completions() { "$yang" completions "$1" | install -D -m 644 /dev/stdin "$home/share/$2"; }
completions bash bash-completion/completions/yang
completions zsh zsh/site-functions/_yang
completions fish fish/vendor_completions.d/yang.fish
"$yang" man "$home/share/man/man1"
mkdir -p "$home/share/doc/yang"
cp -R README.md CHANGELOG.md LICENSE-* docs "$home/share/doc/yang"

tar -C dist -czf "$home.tar.gz" "$name"
rm -rf "$home"
echo "$home.tar.gz"
