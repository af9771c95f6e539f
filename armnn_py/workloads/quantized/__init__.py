"""The forms that operators take when their first input is quantised, and what those share."""
