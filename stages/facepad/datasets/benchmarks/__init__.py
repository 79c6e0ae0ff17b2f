"""An adapter for each licensed benchmark, which reads its videos' facts from their names."""
