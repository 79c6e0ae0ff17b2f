"""A user's own `torch.nn.Module` or `LightningModule`, as a method."""
