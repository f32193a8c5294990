# The MPI program behind `wirelag measure`, built for each MPI that the recorder is built for. The
# main Makefile includes this file. By itself it needs only a C compiler and an MPI:
#
#     make -f sim/measure/measure.mk MPICC=mpicc

.PHONY: measurer lint-measurer
measurer:

ifndef RECORD_FOLDER
include sim/record/record.mk
endif

MEASURE_SOURCES := $(sort $(wildcard sim/measure/*.c))
MEASURE_HEADERS := sim/measure/probe.h sim/import/measurement/own_format.h sim/measure/measure.mk
MEASURE_PROGRAMS := $(RECORD_ABIS:%=$(RECORD_FOLDER)/measure-%)

measurer: $(MEASURE_PROGRAMS)
	$(if $(RECORD_ABIS),,$(error no MPI compiler works among "$(MPICC)"; name one with MPICC=))

$(MEASURE_PROGRAMS): $(RECORD_FOLDER)/measure-%: $(MEASURE_SOURCES) $(MEASURE_HEADERS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(call record_mpicc,$*) $(RECORD_LANGUAGE) -Wall -Wextra $(if $(CI),-Werror) $(CPPFLAGS) \
		$(RECORD_CFLAGS) $(LDFLAGS) -o $@ $(MEASURE_SOURCES)

product: $(MEASURE_PROGRAMS)

lint-steps: lint-measurer
lint-measurer: $(MEASURE_SOURCES:%=$(STAMPS)/%.mpi-ok)
	clang-format --dry-run --Werror $(MEASURE_SOURCES)
$(MEASURE_SOURCES:%=$(STAMPS)/%.mpi-ok): $(MEASURE_HEADERS)
