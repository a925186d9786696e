"""A lender's export in, a version out: guards, the split, and cross-validation."""
