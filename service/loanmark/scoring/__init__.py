"""A frozen version: rows in; predictions, reasons and decisions out."""
