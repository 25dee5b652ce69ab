# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# The front door. Meson builds; the scripts in ci/ set it up.

RUN := build/prefix/bin/mygpu-run
# Where `auto` refuses the machine's GPU, these targets take the simulator.
DEVICE ?= $(shell $(RUN) true 2>/dev/null && echo auto || echo sim)
SANITIZE ?= address
PREFIX ?= /usr/local
OUT ?= build/shader-db.txt

.NOTPARALLEL:
.PHONY: all run test piglit cts bench check-model check-gpu check-gpu-folder lint format \
	clean test-packages sanitize shader-db packaged dist wheel install

all:
	@ci/packages build
	@ci/build

run: all
	@ci/build tools/demo/mygpu-demo
	$(RUN) --device $(DEVICE) build/obj/tools/demo/mygpu-demo build/demo.png

test-packages:
	@ci/packages build test

test: test-packages all
	@ci/test $(TESTS)

sanitize: test-packages all
	@ci/sanitize $(SANITIZE) $(if $(TESTS),'$(TESTS)')

piglit: test-packages all
	xvfb-run -a $(RUN) --device $(DEVICE) tools/piglit/run.py build/piglit \
		--x11 --known-failures tests/piglit-lists/known-failures.txt \
		$(if $(TESTS),--match '$(TESTS)') $(if $(LIST),--list $(LIST)) \
		$(if $(REFERENCE),--reference $(REFERENCE)) $(if $(RESUME),--resume)

cts: all
	$(RUN) --device $(DEVICE) tools/cts/run.py '$(patsubst ~/%,$(HOME)/%,$(GLCTS))' build/cts \
		$(if $(TESTS),--match '$(TESTS)') $(if $(EVERY),--every $(EVERY)) \
		$(if $(RESUME),--resume)

bench: test-packages all
	@ci/build bench-programs
	bench/bench.py --device $(DEVICE) $(if $(TESTS),--match '$(TESTS)') \
		$(if $(MODEL),--model '$(patsubst ~/%,$(HOME)/%,$(MODEL))') $(OPTIONS)

check-model: test-packages all
	@ci/build bench-programs model-programs
	bench/check_model.py $(if $(TESTS),--match '$(TESTS)')

shader-db: all
	@tools/shader-db/run '$(DIR)' '$(OUT)'
	@$(if $(BEFORE),tools/shader-db/compare.py '$(BEFORE)' '$(OUT)')

# Packages run on glibc 2.28. With PORTABLE=0 they hold the ordinary build.
packaged dist wheel: export PORTABLE ?= 1

packaged:
	@ci/packages build $(if $(filter 1,$(PORTABLE)),portable)
	@ci/build

dist: packaged
	@ci/package dist

wheel: packaged
	@name=$$(ci/package wheel build) && echo "mygpu: made build/$$name"

install: all
	@ci/package install '$(abspath $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX)))'

check-gpu-folder: test-packages all
	@tools/check-gpu/pack

check-gpu: DEVICE = auto
check-gpu: check-gpu-folder
	build/check-gpu/run $(DEVICE) $(OPTIONS)

lint: all
	@ci/packages lint
	@ci/lint

format:
	@ci/lint --fix

# Keeps what was downloaded.
clean:
	rm -rf build/aco build/mesa build/tools build/obj build/prefix build/check-gpu \
		build/dist build/obj-* build/prefix-*
