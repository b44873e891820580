"""The measurements behind `crib bench`."""
