"""Serving and calling models. It knows them only by their exported signatures."""
