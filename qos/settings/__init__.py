"""The settings schema, and reading and writing it as YAML."""
