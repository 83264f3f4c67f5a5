"""From what a run recorded to findings: a module for each family of checks."""
