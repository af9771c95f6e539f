"""Resizing, in every convention."""
