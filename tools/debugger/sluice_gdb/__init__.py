"""Sluice's extension of GDB."""
