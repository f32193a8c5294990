# Installing and packaging; docs/installing.md is the user's side. The main Makefile includes this.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

ROUTES ?= tarball clone conda

TARBALL := $(OUT)/wirelag-$(VERSION).tar.gz
MAN_PAGE := $(OUT)/wirelag.1

.PHONY: install uninstall dist deb test-install install-files lint-packaging

install: ## Install under PREFIX (/usr/local), staged in DESTDIR if that is set
	@scripts/setup.sh build
	+@$(SUBMAKE) install-files

uninstall: ## Remove what install put there
	@packaging/install.sh remove

dist: ## Pack the source as out/wirelag-VERSION.tar.gz
	@packaging/dist.sh $(TARBALL)

deb: ## Build a Debian package in out/
	@scripts/setup.sh build deb
	+@$(SUBMAKE) install-files DESTDIR=$(OUT)/deb/debian/wirelag PREFIX=/usr INCLUDEDIR=/usr/include \
		LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	@packaging/deb.sh $(OUT) $(VERSION)

test-install: ## Install by each route, or those in ROUTES, and run all scenarios, or SCENARIOS
	@scripts/setup.sh build deb test
	+@$(PYTHON) -B tests/install/routes.py '$(ROUTES)' $(SCENARIOS)

# The scripts get these through the environment, so that a path may hold any character.
install-files uninstall: export PREFIX := $(PREFIX)
install-files uninstall: export DESTDIR := $(DESTDIR)
install-files: export LIBDIR := $(LIBDIR)
install-files: export INCLUDEDIR := $(INCLUDEDIR)
install-files: product $(LIBWIRELAG_FILES) $(MAN_PAGE)
	@VERSION=$(VERSION) packaging/install.sh add $(WIRELAG) $(MAN_PAGE) \
		$(OUT)/lib/$(LIBWIRELAG_SONAME) $(RECORD_LIBRARIES) $(MEASURE_PROGRAMS)

$(MAN_PAGE): $(WIRELAG)
	@rm -f $@ && $(WIRELAG) help --man > $@

# After `make`, `sudo make install` then only links, and leaves no folder of root's in out/.
product: $(API_OBJECTS) | $(OUT)/lib
$(OUT)/lib:
	@mkdir -p $@

lint-steps: lint-packaging
lint-packaging:
	shellcheck packaging/*.sh packaging/wirelag.bash
	mypy --strict --cache-dir $(OUT)/lint/mypy-install tests/install
