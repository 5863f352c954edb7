"""Measures of speaking proficiency, in the eight subcategories of the ETS study."""
