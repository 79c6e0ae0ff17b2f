"""What identifies the code and libraries behind a result."""
