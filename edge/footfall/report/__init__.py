"""The parts of an HTML report, for one recording or for a fleet."""
