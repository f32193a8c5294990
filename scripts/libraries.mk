# Finds the libraries. The main Makefile includes this file, and builds in a second make that reads
# it again once scripts/setup.sh has installed what was missing.
#
# OTF2, hwloc and MPI are left out where they are not found, or with WITHOUT='otf2 hwloc mpi'.

export WITHOUT APT
$(if $(filter-out otf2 hwloc mpi,$(WITHOUT)),$(error WITHOUT takes otf2, hwloc and mpi))

# conda's pkg-config would look for the libraries under our PREFIX.
PKG_CONFIG ?= env -u PREFIX pkg-config

optional = $(if $(filter $(1),$(WITHOUT)),,\
	$(shell $(PKG_CONFIG) --cflags '$(1) >= $(2)' > /dev/null 2>&1 && echo $(1)))
LIBRARIES := $(strip gio-unix-2.0 libconfig jansson $(call optional,otf2,3.0) libzstd \
	$(call optional,hwloc,2.1) cminpack libxxhash)
ABSENT := $(filter-out $(LIBRARIES),otf2 hwloc)
LEFT_OUT := $(if $(filter otf2,$(ABSENT)),sim/workload/otf2_%)
ifneq ($(filter mpi,$(WITHOUT)),)
MPICC :=
endif

# A library outside the system's folders is found again at run time, with no LD_LIBRARY_PATH.
comma := ,
compile_flags = $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,$(shell $(PKG_CONFIG) --cflags $(1) 2> /dev/null)))
link_flags = $(shell $(PKG_CONFIG) --libs $(1)) $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,\
	$(filter-out -L/usr/lib% -L/lib%,$(sort $(shell $(PKG_CONFIG) --libs-only-L $(1) $(2)))))

# Pango and cairo are not linked: see sim/report/plot/graphics.h.
LIBRARY_CFLAGS := $(call compile_flags,gio-unix-2.0 libconfig pangocairo cairo-svg $(LIBRARIES))
LIBRARY_LIBS = -Wl,--as-needed $(call link_flags,$(LIBRARIES),pangocairo) -lm -ldl
RECORD_CPPFLAGS := $(call compile_flags,libzstd)
RECORD_LIBS = $(call link_flags,libzstd)

# Only these objects know what is absent, and they are built again when that changes.
ABSENT_STAMP := $(OUT)/obj/absent-$(subst $() ,-,$(ABSENT))
ABSENT_OBJECTS := $(addprefix $(OUT)/obj/sim/,workload/otf2.o import/machine/this_machine.o)
$(ABSENT_OBJECTS): LIBRARY_CFLAGS += $(subst otf2,-DWL_WITHOUT_OTF2,$(subst hwloc,-DWL_WITHOUT_HWLOC,$(ABSENT)))
$(ABSENT_OBJECTS): $(ABSENT_STAMP)
$(ABSENT_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/absent-* && touch $@

LACKS = $(strip $(ABSENT) $(if $(RECORD_ABIS),,mpi))
product:
	$(if $(LACKS),@echo "note: built without $(LACKS); docs/installing.md says what that leaves out")
