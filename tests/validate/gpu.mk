.PHONY: validate-gpu
SYSTEM ?= dgx-h100

validate-gpu: all ## Time a CUDA GPU's copies and kernels, against those of SYSTEM (needs nvcc)
	@mkdir -p $(OUT)/validate
	nvcc -std=c++17 -O2 -arch=native -o $(OUT)/validate/gpu_costs tests/validate/gpu_costs.cu
	for turn in 1 2 3 4 5; do $(OUT)/validate/gpu_costs > $(OUT)/validate/gpu-$$turn.csv || exit; done
	@$(PYTHON) tests/validate/gpu.py $(WIRELAG) $(SYSTEM) $(OUT)/validate/gpu-?.csv
