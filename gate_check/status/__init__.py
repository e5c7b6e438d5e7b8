"""The answer to "is it done?", with all that stands in the way."""
