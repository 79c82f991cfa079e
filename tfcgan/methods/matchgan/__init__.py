"""MatchGAN (Sun, Bhattarai and Kim): attribute editing from few labels."""
