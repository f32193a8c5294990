# `make help` lists the targets. Everything built goes under out/.

OUT ?= out
CFLAGS ?= -O3 -flto=auto $(if $(CI),,-g)
PYTHON ?= python3
WIRELAG := $(OUT)/bin/wirelag
VERSION := $(shell sed -n 's/.*WL_VERSION "\(.*\)"/\1/p' sim/base/version.h)

# The states that clang's analyzer explores in a function. Its own default, 225000, would take CI far
# past 15 minutes.
ANALYZER_NODES ?= 25000
# Huge pages save it a fifth of its time.
TIDY = GLIBC_TUNABLES=glibc.malloc.hugetlb=1 clang-tidy --quiet \
	$(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES))
STAMPS := $(OUT)/lint/$(ANALYZER_NODES)

include scripts/libraries.mk

LANGUAGE := -std=c11 -D_POSIX_C_SOURCE=200809L -Isim
WARNINGS := -Wall -Wextra $(if $(CI),-Werror)
STRICT_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wdouble-promotion -Wundef -Wvla -Werror
# Fused multiply-adds would make results differ between processors. The same objects make the
# program and libwirelag, whose link drops the functions that it does not need.
COMPILE = $(CC) $(LANGUAGE) -ffp-contract=off -fPIC -fvisibility=hidden -ffunction-sections \
	$(WARNINGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS)

SOURCES := $(sort $(filter-out sim/record/% sim/measure/% $(LEFT_OUT),$(wildcard sim/*/*.c sim/*/*/*.c)))
CLI_OBJECTS := $(patsubst %.c,$(OUT)/obj/%.o,$(filter sim/cli/%,$(SOURCES)))
CORE_OBJECTS := $(patsubst %.c,$(OUT)/obj/%.o,$(filter-out sim/cli/% sim/api/%,$(SOURCES))) $(OUT)/obj/bundle.o
TEST_SOURCES := $(sort $(wildcard tests/*.c))
TEST_OBJECTS := $(patsubst %.c,$(OUT)/obj/%.o,$(TEST_SOURCES))
BUNDLED := $(sort $(wildcard models/*/*.cfg topologies/*.cfg sim/report/web/*.js sim/report/web/*.css \
	scenarios/lessons/*.cfg scenarios/*.cfg scenarios/traces/*/*))
ALL_C := $(SOURCES) $(TEST_SOURCES) $(wildcard sim/*/*.h sim/*/*/*.h tests/*.h tests/validate/*.c* tests/bench/*.c* \
	tests/instrumented/*.c)
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all demo picture test test-slurm lint validate format clean help product programs \
	lint-steps lint-cppcheck lint-text
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

all: ## Build out/bin/wirelag
	@scripts/setup.sh build
	+@$(SUBMAKE) product

demo: all ## Replay a bundled trace on three networks, idle and loaded, and plot it
	$(WIRELAG) replay scenarios/traces/lammps-melt.wlt --on gige,ib-edr,ib-hdr --load idle,cpu \
		--ppn 1 --set node.cpu.speed=1 -o $(OUT)/demo

picture: demo ## Copy the demo's plot to docs/demo.svg, which the README shows
	cp $(OUT)/demo/cpu.svg docs/demo.svg

# None of the tests that CI picks with ONLY needs the library, whose link takes a minute.
test: ## Run the tests; ONLY='memory limits' or EXCEPT=... picks command tests by words in their names
	@scripts/setup.sh build test
	+@$(SUBMAKE) $(if $(ONLY),product $(if $(CI),,library),programs)
	@$(PYTHON) tests/run.py $(OUT)/bin $(ONLY) $(addprefix -,$(EXCEPT))

test-slurm: all ## Submit studies to a private Slurm of one node, on loopback
	@scripts/setup.sh slurm
	@$(PYTHON) -B tests/slurm/submit.py $(WIRELAG)

lint: ## Check formatting, warnings, layers and static analysis
	@scripts/setup.sh build lint
	+@$(SUBMAKE) lint-steps

validate: all ## Check predictions against real runs on this machine, and against published ones
	@scripts/setup.sh validate
	+@$(SUBMAKE) $(OUT)/validate/remote_read $(OUT)/validate/exchange
	@missed=0; \
		$(PYTHON) tests/validate/validate.py $(WIRELAG) $(OUT)/validate/remote_read || missed=1; echo; \
		$(PYTHON) tests/validate/end_to_end.py $(WIRELAG) $(OUT)/validate/exchange \
			$(OUT)/validate/end-to-end || missed=1; echo; \
		$(PYTHON) tests/validate/planted.py $(WIRELAG) || missed=1; echo; \
		$(PYTHON) -B tests/validate/accuracy.py $(WIRELAG) $(OUT)/validate/accuracy || missed=1; \
		exit $$missed

format: ## Format all C
	clang-format -i $(ALL_C) $(RECORD_LINTED) $(MEASURE_SOURCES)

clean: ## Remove everything built
	find $(OUT) -mindepth 1 -maxdepth 1 ! -name .gitignore -exec rm -rf {} +

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

product: $(WIRELAG)
programs: product $(OUT)/bin/unit-tests

$(WIRELAG): $(CLI_OBJECTS) $(CORE_OBJECTS)
$(OUT)/bin/unit-tests: $(TEST_OBJECTS) $(CORE_OBJECTS)
$(WIRELAG) $(OUT)/bin/unit-tests:
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(OUT)/validate/%: tests/validate/%.c Makefile
	@mkdir -p $(@D)
	@echo "compile $<"
	@mpicc.openmpi -std=c11 -D_GNU_SOURCE $(WARNINGS) -O2 -o $@ $< -lm

$(OUT)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

# CI builds three times, and a third of a compile is reading glib.h. A file that asks libc for more
# must do so before any header, and goes without.
ifdef CI
PRECOMPILED := $(OUT)/obj/glib_first.h
QUICKENED := $(patsubst %.c,$(OUT)/obj/%.o,$(shell grep -L 'define _.*_SOURCE' $(SOURCES)))
$(QUICKENED): private COMPILE += -include $(PRECOMPILED)
$(QUICKENED): $(PRECOMPILED).gch
$(PRECOMPILED).gch: Makefile
	@mkdir -p $(@D) && echo '#include <glib.h>' > $(PRECOMPILED)
	@$(COMPILE) -x c-header -c -o $@ $(PRECOMPILED)
endif

# The catalogue is compiled in. The folders are listed so that a removed file is noticed.
$(OUT)/obj/bundle.o: $(BUNDLED) $(sort $(dir $(BUNDLED))) Makefile
	@mkdir -p $(@D)
	@echo "bundle the catalogue"
	@{ echo '<gresources><gresource prefix="/">'; printf '<file>%s</file>\n' $(BUNDLED); \
		echo '</gresource></gresources>'; } > $(@D)/bundle.xml
	@glib-compile-resources --generate-source --internal --c-name wl_bundle \
		--target $(@D)/bundle.c $(@D)/bundle.xml
	@$(COMPILE) -c -o $@ $(@D)/bundle.c

LINTED := $(patsubst %,$(STAMPS)/%.ok,$(SOURCES) $(TEST_SOURCES))
lint-steps: lint-cppcheck lint-text $(LINTED)

lint-cppcheck:
	cppcheck --quiet --error-exitcode=1 --std=c11 --enable=warning,style,performance,portability \
		--inline-suppr --library=gtk --suppressions-list=.cppcheck-suppressions -Isim sim

lint-text:
	@clang-format --dry-run --Werror $(ALL_C)
	$(PYTHON) scripts/check_layers.py sim
	shellcheck .ci/run scripts/*.sh
	NODE_PATH=/usr/share/nodejs eslint --format unix sim/report/web
	flake8 --max-line-length 100 scripts tests
	mypy --strict --cache-dir $(OUT)/lint/mypy scripts tests/run.py tests/bench tests/slurm tests/validate

$(STAMPS)/%.c.ok: %.c .clang-tidy Makefile
	@mkdir -p $(@D)
	@echo "lint $<"
	@$(CC) $(LANGUAGE) $(if $(filter sim/%,$<),$(STRICT_WARNINGS) -fsyntax-only -MMD,-MM) \
		$(LIBRARY_CFLAGS) -MP -MT $@ -MF $@.d $<
	@$(TIDY) $< -- $(LANGUAGE) $(LIBRARY_CFLAGS) 2> $@.log || { cat $@.log; exit 1; }
	@touch $@

-include sim/record/record.mk sim/measure/measure.mk sim/api/api.mk $(wildcard tests/*/*.mk)
-include packaging/packaging.mk
-include $(CLI_OBJECTS:.o=.d) $(CORE_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d) $(LINTED:=.d)
