"""Auditing a data set: statistics, the report, and the review of its rows."""
