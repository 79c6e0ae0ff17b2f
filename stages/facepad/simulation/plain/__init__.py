"""The plain style: four fixed cameras, and attacks that always show. The demo's methods learn it in seconds."""
