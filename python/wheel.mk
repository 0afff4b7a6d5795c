# dist/mien-VERSION-….whl: the Python module, with the program and its libraries in it. See docs/python.md.

.PHONY: wheel

wheel: build
	rm -rf dist/wheel dist/mien-*.whl
	go run ./internal/bundle dist/wheel
	go run ./internal/wheel dist/wheel dist
	rm -r dist/wheel
