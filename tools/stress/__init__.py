"""The long checks: random graphs, damaged files, recorded vectors, and whole models on NEON."""
