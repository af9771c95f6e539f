"""From an optimised graph to recipes, one for each set of sizes, and running the right one."""
