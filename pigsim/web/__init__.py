"""The local web application: one guarded server, for the review page and the live page."""
