"""Labels footage with a neural detector, in place of labelling by hand."""
