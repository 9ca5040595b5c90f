"""A load, from the entry file to the scene."""
