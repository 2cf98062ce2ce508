"""Small parts that every other package uses."""
