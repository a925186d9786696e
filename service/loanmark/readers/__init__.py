"""Files and frames in, as blocks of rows and then as input values; and files out."""
