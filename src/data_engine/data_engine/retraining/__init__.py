"""A better lane model from labelled clips, promoted only if the tests agree."""
