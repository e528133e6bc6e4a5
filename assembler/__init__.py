"""Atomic Forge: a package manager for AI-agent tools."""

__version__ = "0.1.0"
