"""The machine and its files: the target, limits, storage and the hub."""
