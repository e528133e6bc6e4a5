"""Flags, prompts and rendering."""
