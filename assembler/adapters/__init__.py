"""The disk, the network and other programs."""
