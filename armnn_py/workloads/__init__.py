"""The operators, by family. `core` is the contract that they all follow, and `catalog` imports them all."""
