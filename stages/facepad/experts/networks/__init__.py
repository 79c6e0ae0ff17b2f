"""The experts' networks. Planning a run never imports these, because PyTorch takes seconds to load."""
