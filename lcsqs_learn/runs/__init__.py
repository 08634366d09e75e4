"""The files of a learning run. This package does not import torch."""
