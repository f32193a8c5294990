.PHONY: reference
reference: all ## Write docs/settings-reference.md from the settings' tables
	$(PYTHON) scripts/settings_reference.py $(WIRELAG) > $(OUT)/settings-reference.md
	mv $(OUT)/settings-reference.md docs/settings-reference.md
