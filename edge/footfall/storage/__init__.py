"""What a device keeps in its state folder."""
