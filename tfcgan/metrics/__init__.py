"""Figures that judge a trained model. Nothing here feeds back into training."""
