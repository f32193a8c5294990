# Speed and memory. docs/speed.md says what is measured.

.PHONY: bench instructions store-instructions

bench: all ## Measure speed and memory, beside SimGrid, ns-3 and LogGOPSim; PARTS=... picks some
	@scripts/setup.sh bench
	+@$(SUBMAKE) $(OUT)/bench/ns3_leaves $(OUT)/bench/queue
	@$(PYTHON) -B tests/bench/bench.py $(WIRELAG) $(OUT)/bench $(PARTS)

instructions: all ## Fail if a message takes over 10% more instructions than the stored count
store-instructions: all ## Store those counts anew
instructions store-instructions:
	@scripts/setup.sh instructions
	@$(PYTHON) -B tests/bench/instructions.py $(WIRELAG) $(OUT)/bench $(if $(filter store-%,$@),--store)

$(OUT)/bench/queue: $(OUT)/obj/tests/bench/queue.o $(CORE_OBJECTS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARY_LIBS)

$(OUT)/bench/ns3_leaves: tests/bench/ns3_leaves.cc Makefile
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) -std=c++17 -O2 -o $@ $< \
		$(addprefix -lns3-,applications internet point-to-point traffic-control network core)

lint-steps: $(STAMPS)/tests/bench/queue.c.ok
