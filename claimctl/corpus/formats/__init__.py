"""One reader per format: a file's content in, whole patents or a table's rows out."""
