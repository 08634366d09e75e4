"""The `lcsqs` command: one module for each solving subcommand."""
