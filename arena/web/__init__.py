"""The report and the contest site, which share their templates."""
