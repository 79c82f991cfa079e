"""Damaging labels for an experiment, and inferring better ones."""
