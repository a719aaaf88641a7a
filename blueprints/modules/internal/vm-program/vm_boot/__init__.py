"""What every VM runs at boot. Python 3.6 and its standard library only."""
