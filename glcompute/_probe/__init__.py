"""Recording the IDs of a dispatch, checking them against the formulas, and drawing them."""
