"""One line at a time, between text and values. References stay words here; `numbering` resolves them."""
