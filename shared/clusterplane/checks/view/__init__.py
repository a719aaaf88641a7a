"""What a blueprint will create, worked out from its settings the way our modules do."""
