"""What needs the whole scene: names, joins, references and trains."""
