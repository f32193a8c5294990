# The tests again, on programs that watch themselves. Each build has a folder of its own under out/.

.PHONY: sanitize sanitize-threads coverage

INSTRUMENTED := $(CURDIR)/tests/instrumented
GLIB_LOCKS := g_mutex_lock g_mutex_unlock g_cond_wait_until g_once_impl g_once_init_enter \
	g_once_init_leave

# Undefined behaviour traps, which is quicker to build and to run than UBSan's messages. ASan then
# reports it, as an ILL with its file and line. hwloc goes without its plugins: one leaks, and is
# unloaded before a suppression could name it.
sanitize: ## Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
	+@G_SLICE=always-malloc ASAN_OPTIONS=handle_sigill=1:handle_sigtrap=1 HWLOC_PLUGINS_PATH=/none \
		LSAN_OPTIONS=suppressions=$(INSTRUMENTED)/leaks.supp:print_suppressions=0 \
		$(SUBMAKE) test OUT=$(OUT)/sanitize \
		CFLAGS='-O1 -g1 -fsanitize=address,undefined -fsanitize-undefined-trap-on-error'

sanitize-threads: ## Run the tests of threads under ThreadSanitizer
	@scripts/setup.sh build test
	+@$(SUBMAKE) $(OUT)/threads/bin/wirelag library OUT=$(OUT)/threads \
		CFLAGS='-O0 -g1 -fsanitize=thread' \
		LDFLAGS='$(addprefix -Wl$(comma)--wrap=,$(GLIB_LOCKS))'
	@G_SLICE=always-malloc TSAN_OPTIONS=halt_on_error=1:suppressions=$(INSTRUMENTED)/races.supp \
		$(PYTHON) tests/run.py $(OUT)/threads/bin test_threads

coverage: ## Count the lines of sim/ that the tests run, into out/coverage; fail under 90%
	@scripts/setup.sh coverage
	@[ ! -d $(OUT)/coverage ] || find $(OUT)/coverage -name '*.gcda' -delete
	+@$(SUBMAKE) test OUT=$(OUT)/coverage CFLAGS='-O1 --coverage'
	@gcovr --root . --filter sim/ -j $$(nproc) --print-summary --fail-under-line 90 \
		--html-details $(OUT)/coverage/index.html $(OUT)/coverage

ifneq ($(findstring sanitize=thread,$(CFLAGS)),)
$(WIRELAG) $(OUT)/lib/$(LIBWIRELAG_SONAME): $(OUT)/obj/tests/instrumented/glib_locks.o
API_OBJECTS += $(OUT)/obj/tests/instrumented/glib_locks.o
endif
