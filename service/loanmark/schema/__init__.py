"""What a table's columns and labels are, and what the lender decides about them."""
