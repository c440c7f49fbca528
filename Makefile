PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
ORACLE := .venv/.oracle
TORCH := torch==2.16.0

.PHONY: reproduce test test-routing test-others lint results notebooks lab lock

# Every table at the quick profile, in runs/quick/. Try: make reproduce ARGS="--profile full"
reproduce: $(INSTALLED)
	$(BIN)/l2o reproduce $(ARGS)

test: lint $(ORACLE)
	$(MAKE) --jobs 2 test-routing test-others

# These two halves run side by side, each on one thread. They are split by method, so that each compiles its own kernels.
ROUTING := routing or selection or elg or 90_speed or _own or faults or cluster or sigmoid
NBVAL := OMP_NUM_THREADS=1 $(BIN)/pytest -q --nbval --nbval-current-env

test-routing: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -k "$(ROUTING)"
	$(NBVAL) notebooks/[03489]*.ipynb

test-others: $(ORACLE)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -k "not ($(ROUTING))"
	$(NBVAL) notebooks/[!03489]*.ipynb

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Recompute the committed results, then the committed notebooks from them.
results: $(INSTALLED)
	$(BIN)/l2o reproduce --profile full --out results
	$(BIN)/l2o reproduce 90_speed 00_start --profile full --out results
	$(MAKE) notebooks

notebooks: $(INSTALLED)
	$(BIN)/jupyter nbconvert --execute --inplace --ExecutePreprocessor.record_timing=False notebooks/*.ipynb

lab: $(INSTALLED)
	$(BIN)/jupyter lab notebooks

# Needs uv. The lock leaves out torch and its GPU libraries, so that conda can bring a CPU build.
lock:
	uv pip compile pyproject.toml --extra test --universal --python-version 3.14 --upgrade --no-header --no-annotate -q -o requirements.lock
	grep -Ev '^(nvidia-|cuda-|triton|torch==)' requirements.lock > requirements.new && mv requirements.new requirements.lock

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or newer is needed: make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) -r requirements.lock -e .
	touch $@

# mamba-ssm's Python files alone, for its reference implementation. Nothing is compiled, and it needs no GPU.
$(ORACLE): $(INSTALLED)
	MAMBA_SKIP_CUDA_BUILD=TRUE MAMBA_FORCE_BUILD=TRUE $(BIN)/pip install --quiet --no-deps --no-build-isolation mamba-ssm==2.3.2.post1
	touch $@
