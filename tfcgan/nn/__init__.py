"""Keras and TensorFlow parts that every method uses."""
