"""The training and experiment subcommands, which `lcsqs.cli` finds through entry points."""
