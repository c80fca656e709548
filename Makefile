STUDY ?= demo
DATA ?= $(or $(SYNREF_DATA),data)
OUT ?=
ONLY ?=
export SYNREF_DATA := $(DATA)

# `synref new` writes installed.mk, which names the Python that synref is installed in.
-include installed.mk
ifndef INSTALLED_PYTHON
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
ENVIRONMENT := .venv/installed
endif
PYTHON := "$(or $(INSTALLED_PYTHON),.venv/bin/python)"

MAKE_STUDY := $(PYTHON) -m synref_core.study
# Through the environment, so that the shell reads nothing in it.
export SYNREF_SET := $(value SET)
RUN := "$(STUDY)" --data "$(DATA)" --out "$(OUT)" --only "$(ONLY)" --set="$$SYNREF_SET"
REAL_STUDY := $(patsubst demo,crema-d,$(STUDY))

.PHONY: help paper sweep lab setup test exercises lint bench publish compare statistics

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/  make \1|\2/p' Makefile | awk -F'|' '{printf "%-19s%s\n", $$1, $$2}'

paper: $(ENVIRONMENT) ## Run the notebooks [STUDY=demo] [DATA=dir] [OUT=dir] [ONLY="04 05"] [SET="seed=3"]
	@$(MAKE_STUDY) paper $(RUN)

sweep: $(ENVIRONMENT) ## Run them for each value [SET="whitening.alpha=0.1,0.5,0.9"] [ONLY=04]
	@$(MAKE_STUDY) sweep $(RUN)

lab: setup ## Open the notebooks in JupyterLab, with the results of STUDY [OUT=dir]
	@$(MAKE_STUDY) lab "$(STUDY)" --out "$(OUT)"

setup: $(ENVIRONMENT) ## Build .venv/ and install the voices of STUDY
	@$(MAKE_STUDY) setup "$(STUDY)"

ifndef INSTALLED_PYTHON
test: setup ## Run the tests
	-@$(MAKE_STUDY) voices full  # tests of voices that stay missing are skipped
	$(PYTHON) -m pytest

exercises: $(ENVIRONMENT) ## Run every notebook's exercises, after `make paper`
	$(PYTHON) -m pytest -m exercises tests/study

lint: $(ENVIRONMENT) ## Check style and types
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

bench: $(ENVIRONMENT) ## Time synref beside the plain way, on real speech [ONLY="wrapper ratios"]
	@$(MAKE_STUDY) voices full
	$(PYTHON) -m benchmarks $(ONLY)

publish: $(ENVIRONMENT) ## Copy a finished run into docs/results/ [STUDY=crema-d] [OUT=dir]
	$(MAKE_STUDY) publish "$(REAL_STUDY)" --out "$(OUT)"

compare: $(ENVIRONMENT) ## Compare your run with docs/results/ [STUDY=crema-d] [OUT=dir]
	$(MAKE_STUDY) compare "$(REAL_STUDY)" --out "$(OUT)"

statistics: $(ENVIRONMENT) ## Refit the statistics that the package ships
	$(MAKE_STUDY) statistics crema-d

.venv/bin/python:
ifeq ($(CONDA),)
	@python3 -c 'import sys; sys.exit("synref needs Python 3.11 or later, or conda." * (sys.version_info < (3, 11)) or None)'
	python3 -m venv .venv || { rm -rf .venv; exit 1; }
else
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file environment.yml || { rm -rf .venv; exit 1; }
endif

.venv/installed: environment.yml pyproject.toml | .venv/bin/python
	sed -n 's/^      \(# \)\{0,1\}- //p' environment.yml > .venv/pins.txt
	@$(PYTHON) -m pip install --quiet --constraint .venv/pins.txt --editable ".[dev]" || { \
	  echo "If a package could not be found or built for this Python, remove .venv, install" \
	    "micromamba or make python3 a Python from 3.11 to 3.13, and run make again." >&2; exit 1; }
	touch $@
endif
