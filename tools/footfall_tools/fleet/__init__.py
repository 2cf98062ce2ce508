"""Provisions devices, watches them, collects their counts and sends them updates."""
