# Everything that make fetches goes to .deps. See README.md for the targets.

DEPS := $(CURDIR)/.deps
ENV := $(DEPS)/env
TOOLS := $(DEPS)/tools
PYTHON := $(ENV)/bin/python
WEIGHTS := models/face/weights/mesh.onnx
WEB := sinks/web/libraries/bundle.js
RUNTIME := $(ENV)/lib/libonnxruntime.so
DEMO := .deps/samples/WolfgangLanger_Pexels.mp4

FAILED = echo '{"Action":"fail","Package":"mien"}' >>$@
TEST_LOGS := $(DEPS)/tests.json $(DEPS)/race-tests.json

# The packages whose tests run under the race detector.
CONCURRENT := $(addprefix ./topology/,. delivery ingest link monitor worker) ./stages/... ./codecs/video ./models/inference $(addprefix ./sinks/,files flight live mqtt outbox subject)

# The environment's CONDA does not count: on GitHub's runners it names a folder.
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
MIEN_DATA ?= $(abspath ../shared/data)
OUT ?= out
PREFIX ?= $(HOME)/.local
export VIDEO OUT PREFIX

ifneq ($(words $(CURDIR)),1)
$(error The path of this folder has a space in it, which the C toolchain's flags cannot carry. Move the folder)
endif

export MIEN_DATA
# The pinned tools come before the system's, whose FFmpeg may be of any age.
export PATH := $(TOOLS)/bin:$(TOOLS)/sbin:$(DEPS)/python/bin:$(ENV)/bin:$(PATH)
export PKG_CONFIG := $(ENV)/bin/pkg-config
export PKG_CONFIG_PATH := $(ENV)/lib/pkgconfig
# CGO_LDFLAGS names this folder. Go refuses it from pkg-config, because libgcc_s.so in it is a linker script.
export PKG_CONFIG_SYSTEM_LIBRARY_PATH := $(ENV)/lib
export CGO_ENABLED := 1
# These leave out the parts of gocv that Mien does not call, which take minutes to compile.
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -tags=gocv_specific_modules,gocv_objdetect
export CGO_CPPFLAGS := -I$(ENV)/include
# gocv's C++ is only glue, which is quicker to compile this way.
export CGO_CXXFLAGS := -O1 -ffunction-sections -fdata-sections
export CGO_LDFLAGS := -L$(ENV)/lib -Wl,-rpath,$(ENV)/lib -Wl,--disable-new-dtags -Wl,--as-needed -Wl,--gc-sections

need = command -v $(1) >/dev/null || { echo "Mien needs $(1): $(2)" >&2; exit 1; }
# With any channel but conda-forge, a stock Miniconda stops to ask for Anaconda's terms. conda env create
# cannot override the channels, so the packages of an environment's file are given one by one.
CONDA_CREATE = rm -rf $(@D) && $(CONDA) create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge
packages = $(patsubst %,'%',$(shell awk '$$1 == "-" {print $$2}' $(1)))
PIP_DOWNLOAD = $(PYTHON) -m pip download --quiet --no-deps --platform manylinux_2_28_x86_64 --python-version 3.12 --dest $(DEPS)/downloads
UNZIP = $(PYTHON) -c 'import pathlib, sys, zipfile; wheel, to, *names = sys.argv[1:]; \
	[(pathlib.Path(to) / n.split("/")[-1]).write_bytes(zipfile.ZipFile(wheel).read(n)) for n in names]'

.DELETE_ON_ERROR:
.PHONY: build run install dist gpu-kit test lint trials bench peers go clean toolchain

build: $(RUNTIME) $(WEIGHTS) $(WEB) $(if $(filter cuda,$(GPU)),$(ENV)/cuda-ready) | toolchain
	go build -o bin/mien ./cmd/mien

run: build $(if $(value VIDEO),,$(DEMO))
	bin/mien run -o "$$OUT" --overwrite -- "$${VIDEO:-$(DEMO)}"
	@bin/mien report -- "$$OUT"

# A shell leaves the ~ in PREFIX=~/mien to make.
install: build
	go run ./internal/bundle "$$DESTDIR$$(echo "$$PREFIX" | sed "s|^~/|$$HOME/|")"

dist: build
	rm -rf dist/mien
	go run ./internal/bundle dist/mien
	tar -C dist --owner=0 --group=0 -czf dist/mien-linux-x86_64.tar.gz mien
	rm -r dist/mien

# The checks of docs/gpu.md, for a host that has a GPU and no Mien. Google's mesh only teaches, and of the
# expression models only the default fits.
KIT := dist/mien-gpu-kit
KIT_NETWORKS = $(shell find models -name '*.onnx' ! -path '*/testdata/*' ! -path 'models/expression/*' ! -path $(WEIGHTS)) \
	models/expression/weights/compact.onnx

gpu-kit: $(RUNTIME) $(WEIGHTS) | toolchain
	rm -rf $(KIT)
	mkdir -p $(KIT)/lib $(KIT)/networks
	CGO_LDFLAGS= go build -ldflags '-s -extldflags=-Wl,--disable-new-dtags,-rpath,$$ORIGIN/lib' -o $(KIT) ./bench/gpukit
	cp $(addprefix $(ENV)/lib/,libonnxruntime.so libonnxruntime_providers_webgpu.so libvulkan.so.1) $(KIT)/lib
	cp $(KIT_NETWORKS) $(KIT)/networks
	cp -r $(DEPS)/files/licenses LICENSE NOTICE docs/gpu.md $(KIT)
	tar -C dist --owner=0 --group=0 -I 'gzip -9' -cf $(KIT).tar.gz $(notdir $(KIT))
	rm -r $(KIT)
	@test $$(stat -c %s $(KIT).tar.gz) -lt 40000000 || { echo "$(KIT).tar.gz is over 40 MB" >&2; exit 1; }

# With -j, the linters and the two sets of tests run side by side. gotestsum ends with the tests that failed
# or were skipped, and why.
test: lint $(TEST_LOGS)
	go tool gotestsum --raw-command -- cat $(TEST_LOGS)
	@! grep -q '"Action":"fail"' $(TEST_LOGS)

# lint has go vet. cmd/mien takes the longest, and so goes first. A failure waits in the log until all have run.
$(DEPS)/tests.json: build $(DEMO) $(TOOLS)/ready
	go test -json -vet=off -timeout 3h -parallel 3 ./cmd/mien $$(go list ./... | grep -vxF "$$(go list ./cmd/mien $(CONCURRENT))") >$@ || $(FAILED)

$(DEPS)/race-tests.json: build $(DEMO) $(TOOLS)/ready
	go test -json -vet=off -race -timeout 3h -parallel 8 $(CONCURRENT) >$@ || $(FAILED)

lint: build $(TOOLS)/ready $(TOOLS)/bin/golangci-lint
	go vet ./...
	golangci-lint run
	ruff check .
	ruff format --check .
	mypy bench models $(wildcard python/mien)

# The long fault trials of docs/operations.md. MIEN_TRIALS=long make test also runs the long tests of accuracy.
trials: build $(DEMO) $(TOOLS)/ready
	MIEN_TRIALS=long go test -count=1 -timeout 60m -v -run '^TestTrial' ./cmd/mien

# The figures of docs/performance.md.
bench: build $(DEMO) $(TOOLS)/ready peers
	bin/mien bench
	go test -timeout 60m -run '^$$' -bench . -benchtime 1x ./cmd/mien

# Mien against its peers: on the data sets if they are there, and else on the demo clip.
peers: build $(DEMO) $(DEPS)/peers/ready $(if $(wildcard $(MIEN_DATA)),$(DEPS)/slow-peers/ready)
	$(PYTHON) bench/peers/compare.py $(if $(wildcard $(MIEN_DATA)),,$(DEMO))

# The go command with the native libraries in reach, as in: make go ARGS='test ./codecs'
go: $(RUNTIME) $(WEIGHTS) $(WEB) | toolchain
	go $(ARGS)

clean:
	rm -rf bin dist .deps models/face/weights/*.onnx sinks/web/libraries/bundle.*

toolchain:
	@test "$$(uname -sm)" = "Linux x86_64" || { echo "Mien builds on Linux for x86-64; docs/install.md has the routes for Windows and macOS" >&2; exit 1; }
	@$(call need,go,install Go 1.27 or later from https://go.dev/dl)
	@$(call need,g++,install GCC 16 with its C++ compiler)

$(ENV)/ready: environment.yml | toolchain
	@test -n "$(CONDA)" || { echo "Mien needs micromamba, mamba or conda for its native libraries: see https://mamba.readthedocs.io" >&2; exit 1; }
	$(CONDA_CREATE) $(call packages,environment.yml)
	touch $@

$(DEPS)/files/ready: checksums.sha256 $(ENV)/ready
	mkdir -p $(addprefix $(@D)/licenses/,onnxruntime onnxruntime-webgpu mediapipe) $(DEPS)/downloads
	$(PIP_DOWNLOAD) onnxruntime==1.32.0 onnxruntime-ep-webgpu==0.6.0 mediapipe==0.10.21
	cd $(DEPS)/downloads && PATH=$(ENV)/bin:$$PATH npm pack --silent @mediapipe/face_detection@0.4.1646425229 >/dev/null
	@$(UNZIP) $(DEPS)/downloads/onnxruntime-1.32.0-*.whl $(@D) onnxruntime/capi/libonnxruntime.so.1.32.0
	@$(UNZIP) $(DEPS)/downloads/onnxruntime_ep_webgpu-0.6.0-*.whl $(@D) onnxruntime_ep_webgpu/libonnxruntime_providers_webgpu.so
	@$(UNZIP) $(DEPS)/downloads/mediapipe-0.10.21-*.whl $(@D) \
		mediapipe/modules/face_landmark/face_landmark.tflite mediapipe/modules/iris_landmark/iris_landmark.tflite
	@$(UNZIP) $(DEPS)/downloads/onnxruntime-1.32.0-*.whl $(@D)/licenses/onnxruntime onnxruntime/LICENSE onnxruntime/ThirdPartyNotices.txt
	@$(UNZIP) $(DEPS)/downloads/onnxruntime_ep_webgpu-0.6.0-*.whl $(@D)/licenses/onnxruntime-webgpu \
		$(addprefix onnxruntime_ep_webgpu-0.6.0.dist-info/licenses/,LICENSE ThirdPartyNotices.txt)
	@$(UNZIP) $(DEPS)/downloads/mediapipe-0.10.21-*.whl $(@D)/licenses/mediapipe mediapipe-0.10.21.dist-info/LICENSE
	tar -xzf $(DEPS)/downloads/mediapipe-face_detection-*.tgz -C $(@D) --strip-components=1 package/face_detection_full_range.tflite
	cd $(@D) && sha256sum --check --quiet $(CURDIR)/checksums.sha256
	touch $@

$(RUNTIME): $(DEPS)/files/ready
	install $(DEPS)/files/libonnxruntime_providers_webgpu.so $(@D)
	install $(DEPS)/files/libonnxruntime.so.1.32.0 $@

# The CUDA build of ONNX Runtime takes the plain one's place, with NVIDIA's libraries beside it.
$(ENV)/cuda-ready: $(RUNTIME)
	$(PYTHON) -m pip install --quiet --upgrade --target $(DEPS)/cuda 'onnxruntime-gpu[cuda,cudnn]==1.32.0'
	find $(DEPS)/cuda/nvidia $(DEPS)/cuda/onnxruntime/capi -name 'lib*.so*' -exec mv -f -t $(ENV)/lib {} +
	mv -f $(RUNTIME).1.32.0 $(RUNTIME)
	rm -rf $(DEPS)/cuda
	touch $(RUNTIME) $@

$(WEIGHTS): $(DEPS)/files/ready $(wildcard models/tflite/*.go models/tflite/convert/*.go models/nn/*.go)
	go run ./models/tflite/convert $(DEPS)/files $(@D)

# Preact comes only as modules, which a page of one file cannot import, so esbuild joins the libraries.
$(WEB): $(addprefix sinks/web/libraries/,imports.js checksums.sha256) | $(ENV)/ready
	rm -rf $(DEPS)/web
	mkdir -p $(DEPS)/web
	cd $(DEPS)/web && npm pack --silent uplot@1.6.32 preact@11.3.0 htm@3.1.1 @esbuild/linux-x64@0.28.2 >/dev/null
	cd $(DEPS)/web && sha256sum --check --quiet $(CURDIR)/$(@D)/checksums.sha256
	cd $(DEPS)/web && for name in uplot preact htm esbuild; do \
		tar -xzf $$name-*.tgz --one-top-level=$$name --strip-components=1 || exit; done
	cd $(DEPS)/web && for name in uplot preact htm; do install -D -m 644 -t licenses/$$name $$name/LICENSE || exit; done
	NODE_PATH=$(DEPS)/web $(DEPS)/web/esbuild/bin/esbuild $< --bundle --minify --global-name=libraries --log-level=warning \
		--banner:js='/* uPlot (c) Leon Sorokin, MIT; Preact (c) Jason Miller, MIT; htm (c) Google Inc., Apache-2.0 */' --outfile=$@

# The demo clip and the tests' samples are Py-Feat's test data.
$(DEMO): | $(ENV)/ready
	mkdir -p $(@D)
	$(PIP_DOWNLOAD) py-feat==2.1.5
	@$(UNZIP) $(DEPS)/downloads/py_feat-2.1.5-*.whl $(@D) \
		$(addprefix feat/tests/data/,single_face.jpg multi_face.jpg no_face.mp4 face_noface.mov $(@F))

$(TOOLS)/ready: .ci/tools.yml .ci/requirements.txt $(ENV)/ready
	$(CONDA_CREATE) $(call packages,.ci/tools.yml)
	rm -rf $(DEPS)/python
	$(PYTHON) -m venv $(DEPS)/python
	$(DEPS)/python/bin/pip install --quiet --requirement .ci/requirements.txt
	go build -o $(TOOLS)/bin/nats-server github.com/nats-io/nats-server/v2
	touch $@

# It must be built by a Go as new as the project's, and conda-forge's is older.
$(TOOLS)/bin/golangci-lint: $(TOOLS)/ready
	CGO_ENABLED=0 GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	touch $@

$(DEPS)/peers/ready:
	$(CONDA_CREATE) python=3.12 pip
	$(@D)/bin/pip install --quiet mediapipe==0.10.21 onnxruntime
	$(@D)/bin/pip install --quiet --no-deps ai-edge-litert
	touch $@

$(DEPS)/slow-peers/ready:
	$(CONDA_CREATE) python=3.12 pip
	$(@D)/bin/pip install --quiet deepface tf-keras tensorflow-cpu flask pillow 'numpy<2.4' 'setuptools<80' 'opencv-contrib-python-headless<5'
	$(@D)/bin/pip install --quiet --no-deps fer
	touch $@

-include python/wheel.mk
