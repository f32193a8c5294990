# make fuzz [FUZZ='goal simgrid'] [FUZZ_SECONDS=600] [FUZZ_JOBS=N]

.PHONY: fuzz

FUZZ_SECONDS ?= 600
FUZZ_JOBS ?= $(shell nproc)
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -gline-tables-only -Wno-missing-field-initializers \
	-fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_CONFINED := open fopen g_file_test g_dir_open g_file_get_contents
FUZZ_OBJECTS := $(addprefix $(OUT)/obj/tests/fuzz/,main.o targets.o)

fuzz: ## Fuzz each parser for ten CPU minutes; FUZZ=NAME and FUZZ_SECONDS=N choose
	@scripts/setup.sh build fuzz
	+@$(SUBMAKE) $(OUT)/fuzz/bin/fuzzer OUT=$(OUT)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)'
	@$(PYTHON) -B tests/fuzz/run.py $(OUT)/fuzz $(FUZZ_SECONDS) $(FUZZ_JOBS) $(FUZZ)

$(OUT)/obj/tests/fuzz/main.o: COMPILE += -fvisibility=default

$(OUT)/bin/fuzzer: $(FUZZ_OBJECTS) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(addprefix -Wl$(comma)--wrap=,$(FUZZ_CONFINED)) \
		$(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

# The unit tests replay what was found.
$(OUT)/bin/unit-tests: $(OUT)/obj/tests/fuzz/targets.o

ALL_C += $(wildcard tests/fuzz/*.[ch])
-include $(FUZZ_OBJECTS:.o=.d)
