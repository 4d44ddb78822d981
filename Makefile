# Every target installs the tools that it lacks, under target/tools where it has the choice.
TOOLS := $(CURDIR)/target/tools
export PATH := $(TOOLS)/python/bin:$(PATH):$(TOOLS)/conda/bin:$(TOOLS)/bin
YANG := $(CURDIR)/target/release/yang
# The tests over public data sets are built where YANG_PUBLIC_SETS says where those are.
FEATURES := $(if $(YANG_PUBLIC_SETS),--features yang-records/public-sets)
BENCHES ?= $(filter-out timing planted tariffs rewriting,$(basename $(notdir $(wildcard bench/*.py))))

.PHONY: demo test test-cobc-3.2 lint release bench dist check-install check-slurm

demo:
	@scripts/need.sh cargo cc cobc z3 javac python3
	cargo build --locked
	@scripts/demo.sh target/debug/yang

test:
	@scripts/need.sh cargo cc cobc z3 cvc5 why3 javac ij python3 iconv tmux chromium pdftotext
	@scripts/need-python.sh tests/reports/requirements.txt
	cargo test --locked --workspace --no-fail-fast $(FEATURES)
	@$(MAKE) --no-print-directory test-cobc-3.2

# The tests that depend on GnuCOBOL's version, again under 3.2. The `cobc` on the PATH is Debian's 3.1.2 in CI.
test-cobc-3.2:
	@scripts/need.sh cargo cc cobc-3.2
	YANG_COBC=$$(realpath "$$(command -v cobc-3.2)") cargo test --locked --workspace --no-fail-fast $(FEATURES) --tests \
		--config 'target."cfg(unix)".runner = ["$(CURDIR)/scripts/cobol-tests.sh"]'

lint:
	@scripts/need.sh cargo python3 javac shellcheck
	@scripts/need-python.sh scripts/lint-requirements.txt tests/reports/requirements.txt bench/requirements/hunt.txt
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	ruff check . && ruff format --check .
	mypy --strict bench tests/reports specs/*/rewrite/*.py && mypy --strict harness/rewrite/src/python
	javac -Xlint:all -Werror -d target/lint harness/rewrite/src/java/*.java bench/hosting/*.java specs/*/rewrite/*.java
	shellcheck scripts/*.sh docs/recipes/*.sh .ci/run

release:
	@scripts/need.sh cargo cc
	cargo build --locked --release

bench: release
	@scripts/need.sh cobc z3 why3 javac python3
	@scripts/need-python.sh $(wildcard $(BENCHES:%=bench/requirements/%.txt))
	@for bench in $(BENCHES); do echo "== $$bench"; YANG=$(YANG) python3 bench/$$bench.py || exit; done

dist: release
	@scripts/dist.sh $(YANG)

check-install: release
	@scripts/need.sh cobc z3 git
	scripts/check-install.sh $$(scripts/dist.sh $(YANG))

check-slurm: release
	@scripts/need.sh cobc z3 sbatch ip
	scripts/check-slurm.sh $(YANG)
