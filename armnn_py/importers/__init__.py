"""One package per model format. Each turns a file into a `Network`."""
