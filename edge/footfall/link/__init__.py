"""The MQTT messages, and the connection that takes them to the broker."""
