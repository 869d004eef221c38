"""What a model rests on."""
