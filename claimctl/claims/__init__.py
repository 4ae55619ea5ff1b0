"""Claims, their spans, references and faults: text in, values out."""
