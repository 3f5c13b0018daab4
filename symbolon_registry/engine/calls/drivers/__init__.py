"""The ways to call an implementation: one file each, behind the interface in `driver`."""
