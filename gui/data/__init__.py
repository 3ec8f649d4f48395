"""The Data page: from files to the cohorts of the plan."""
