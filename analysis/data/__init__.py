"""Cohorts: layers of measurements, clinical variables, endpoints and the audit log."""
