# Short ways to drive CMake. `make help` lists them.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
SET ?= mnist
PYTHON ?= python3
# Compiling each module as one file halves the time of a first build.
CMAKE_FLAGS ?= -DCMAKE_UNITY_BUILD=ON
export CMAKE_GENERATOR ?= Ninja

.PHONY: all run test data bench sweep packages configure clean help

all: configure ## install missing packages and build the commands into build/bin
	cmake --build $(BUILD) --parallel $(JOBS) --target convnet_commands

run: all ## the same, then train the reference network; ARGS="--seed 2" adds options
	$(BUILD)/bin/convnet-train --arch experiments/fcn.cfg $(ARGS)

test: configure ## install missing packages, build and run the tests
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

data: ## download MNIST into data/; SET=fashion-mnist or cifar10 for those; MIRROR=URL says where from
	@tools/scripts/install-packages.sh curl ca-certificates
	tools/scripts/download-data.sh $(SET) data/$(SET)

bench: all ## measure convnet beside PyTorch, which PYTHON must have; ARGS=--help lists the tables
	$(PYTHON) tools/scripts/compare_speed.py --bench $(BUILD)/bin/convnet-bench $(ARGS)

sweep: all ## run the shipped sweeps into runs/
	CONVNET_BIN=$(BUILD)/bin tools/scripts/run-sweeps.sh $(ARGS)

packages: ## install the missing Debian packages, and nothing else
	@tools/scripts/install-packages.sh $$(cat tools/scripts/debian-packages.txt)

configure: packages
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)

clean: ## remove the build folder
	rm -rf $(BUILD)

help: ## show this list
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-8s %s\n", $$1, $$2 }' Makefile
