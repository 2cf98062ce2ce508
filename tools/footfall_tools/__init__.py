"""The workstation: training and evaluation."""
