"""What is computed once for each video, and shared by every protocol and seed."""
