"""Ways to emit steps that several operators share. They know slots and specs, and no descriptor."""
