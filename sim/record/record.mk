# The recorder. The main Makefile includes this file. By itself it needs only a C compiler, an MPI
# and zstd, so a cluster can build the recorder without the simulator:
#
#     make -f sim/record/record.mk MPICC=mpicc
#
# RECORD_CFLAGS stands for CFLAGS here, since it is loaded into programs that were built without ours.

OUT ?= out
MPICC ?= mpicc mpicc.openmpi mpicc.mpich
RECORD_CFLAGS ?= -O2 -g
RECORD_LIBS ?= -lzstd
RECORD_FOLDER := $(OUT)/lib/wirelag

RECORD_LANGUAGE := -std=c11 -D_GNU_SOURCE -Isim
RECORD_FLAGS := $(RECORD_LANGUAGE) -fPIC -fvisibility=hidden -pthread -Wall -Wextra \
	$(if $(CI),-Werror) $(CPPFLAGS) $(RECORD_CPPFLAGS) $(RECORD_CFLAGS)
RECORD_HEADERS := $(wildcard sim/record/*.h) sim/workload/recording_format.h sim/record/record.mk
RECORD_SOURCES := $(filter-out sim/record/preload.c,$(sort $(wildcard sim/record/*.c)))
RECORD_SIZED := $(addprefix sim/record/,collectives.c messages.c neighbours.c one_sided.c)

# Each compiler that exists, as ABI:MPI_VERSION:COMMAND. The first for an ABI is the one used.
RECORD_COMPILERS := $(foreach compiler,$(MPICC),$(shell \
	$(compiler) -E -dM -include mpi.h -x c /dev/null 2> /dev/null | awk \
	'$$2 == "OPEN_MPI" { abi = "openmpi" } $$2 == "MPI_VERSION" { version = $$3 } \
	END { if (version) print (abi ? abi : "mpich") ":" version ":$(compiler)" }'))
RECORD_ABIS := $(sort $(foreach found,$(RECORD_COMPILERS),$(firstword $(subst :, ,$(found)))))
record_field = $(word $(2),$(subst :, ,$(firstword $(filter $(1):%,$(RECORD_COMPILERS)))))
record_mpicc = $(call record_field,$(1),3)
record_objects = $(patsubst sim/record/%.c,$(OUT)/obj/record-$(1)/%.o,$(RECORD_SOURCES)) \
	$(if $(filter-out 1 2 3,$(call record_field,$(1),2)),\
	$(patsubst sim/record/%.c,$(OUT)/obj/record-$(1)/%.large.o,$(RECORD_SIZED)))
RECORD_LIBRARIES := $(if $(RECORD_ABIS),$(RECORD_FOLDER)/libwirelag-record.so) \
	$(RECORD_ABIS:%=$(RECORD_FOLDER)/recorder-%.so)

.PHONY: recorder lint-recorder
recorder: $(RECORD_LIBRARIES)
	$(if $(RECORD_ABIS),,$(error no MPI compiler works among "$(MPICC)"; name one with MPICC=))

$(RECORD_FOLDER)/libwirelag-record.so: sim/record/preload.c $(RECORD_HEADERS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(RECORD_FLAGS) $(LDFLAGS) -shared -o $@ $< -ldl

# No MPI is linked: the recorder uses the one that the program has loaded.
define record_rules
$(OUT)/obj/record-$(1)/%.o: sim/record/%.c $(RECORD_HEADERS)
	@mkdir -p $$(@D)
	@echo "compile $$< for $(1)"
	@$(call record_mpicc,$(1)) $(RECORD_FLAGS) -c -o $$@ $$<

$(OUT)/obj/record-$(1)/%.large.o: sim/record/%.c $(RECORD_HEADERS)
	@mkdir -p $$(@D)
	@$(call record_mpicc,$(1)) $(RECORD_FLAGS) -DWL_LARGE_COUNTS -c -o $$@ $$<

$(RECORD_FOLDER)/recorder-$(1).so: $(call record_objects,$(1))
	@mkdir -p $$(@D)
	@echo "link $$@"
	@$(CC) $(RECORD_FLAGS) $$(LDFLAGS) -shared -o $$@ $$^ $$(RECORD_LIBS) -ldl
endef
$(foreach abi,$(RECORD_ABIS),$(eval $(call record_rules,$(abi))))

product: $(RECORD_LIBRARIES)

RECORD_LINTED := $(wildcard sim/record/*.c tests/programs/*.c)
record_includes = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(call record_mpicc,$(1)) -show)))

lint-steps: lint-recorder
lint-recorder: $(RECORD_LINTED:%=$(STAMPS)/%.mpi-ok)
	clang-format --dry-run --Werror $(RECORD_LINTED)

$(STAMPS)/%.c.mpi-ok: %.c $(RECORD_HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@echo "lint $<"
	@$(foreach abi,$(RECORD_ABIS),$(CC) $(RECORD_LANGUAGE) $(STRICT_WARNINGS) \
		$(call record_includes,$(abi)) -fsyntax-only $< &&) true
	@$(if $(filter sim/%,$<),$(TIDY) $< -- $(RECORD_LANGUAGE) \
		$(call record_includes,$(lastword $(RECORD_ABIS))) 2> $@.log || { cat $@.log; exit 1; })
	@touch $@
