"""Intervals, tests, designs and corrections, on arrays alone."""
