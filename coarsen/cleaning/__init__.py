"""Take messages, and give those that stay: masks, filters and copies."""
