"""Writes Open Rails installations: the example, and a route as large as real ones."""
