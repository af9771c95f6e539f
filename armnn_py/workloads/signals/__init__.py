"""Operators that make and analyse signals: random numbers and Fourier transforms."""
