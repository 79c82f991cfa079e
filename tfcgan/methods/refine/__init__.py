"""Pseudo-label refinement (Aagnes and Vendrow): a cGAN and a classifier teach each other."""
