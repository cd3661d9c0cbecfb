"""The parts of `released_api.py`."""
