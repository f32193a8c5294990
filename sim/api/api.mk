# libwirelag: the program's own objects, and the files of this folder. The main Makefile includes
# this file.

# Raised only if wirelag.h changes other than by additions, which it promises not to.
LIBWIRELAG_SONAME := libwirelag.so.1
LIBWIRELAG_FILES := $(OUT)/lib/$(LIBWIRELAG_SONAME) $(OUT)/lib/libwirelag.so
API_OBJECTS := $(patsubst %.c,$(OUT)/obj/%.o,$(filter sim/api/%,$(SOURCES)))

.PHONY: library
library: $(LIBWIRELAG_FILES) $(OUT)/lib/pkgconfig/wirelag.pc
programs: library

# From an archive, the linker takes only the objects that wirelag.h leads to. GLib cannot be
# unloaded, and so neither can this.
$(OUT)/lib/$(LIBWIRELAG_SONAME): $(API_OBJECTS) $(CORE_OBJECTS) sim/api/exports.map
	@mkdir -p $(@D)
	@echo "link $@"
	@rm -f $(OUT)/obj/core.a && $(AR) rcsT $(OUT)/obj/core.a $(CORE_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ -Wl,-soname,$(@F) -Wl,-z,nodelete -Wl,--gc-sections \
		-Wl,--version-script,sim/api/exports.map $(API_OBJECTS) $(OUT)/obj/bundle.o \
		$(OUT)/obj/core.a $(LIBRARY_LIBS)

$(OUT)/lib/libwirelag.so: $(OUT)/lib/$(LIBWIRELAG_SONAME)
	@ln -sf $(<F) $@

# For programs that are built against the checkout. `make install` fills the same template.
$(OUT)/lib/pkgconfig/wirelag.pc: sim/api/wirelag.pc.in sim/base/version.h
	@mkdir -p $(@D)
	@sed -e 's|@PREFIX@|$(abspath $(OUT))|; s|@LIBDIR@|$(abspath $(OUT))/lib|' \
		-e 's|@INCLUDEDIR@|$(CURDIR)/sim/api|; s|@VERSION@|$(VERSION)|' $< > $@

-include $(API_OBJECTS:.o=.d)

EXAMPLES := $(wildcard examples/*.c tests/library/*.c)
lint-steps: lint-examples
.PHONY: lint-examples
lint-examples:
	clang-format --dry-run --Werror $(EXAMPLES)
	flake8 --max-line-length 100 examples
	mypy --strict --cache-dir $(OUT)/lint/mypy-examples examples
