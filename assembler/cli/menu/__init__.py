"""The interactive menu."""
