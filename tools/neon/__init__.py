"""Simulates the cycles of the real aarch64 builds on Arm cores. docs/performance.md has the method and its limits."""
