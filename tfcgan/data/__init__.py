"""Sources of images, read into one `Dataset`, and its batches."""
