"""An LSTM over a small CNN's features of each frame (Xu et al., 2015)."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from facepad.experts.networks.network import Network

if TYPE_CHECKING:
    from facepad.experts.lstm_cnn import LstmCnn


class Recurrent(Network):
    def __init__(self, method: "LstmCnn") -> None:
        super().__init__()
        self.convolutions, channels = nn.Sequential(), 3
        for filters in (method.filters, 2 * method.filters):
            # Without batch norm, a short training never leaves chance.
            layers = [nn.Conv2d(channels, filters, 3, 1, 1, bias=False), nn.BatchNorm2d(filters), nn.ReLU(inplace=True)]
            self.convolutions.extend([*layers, nn.MaxPool2d(method.pool)])
            channels = filters
        self.convolutions.to(memory_format=torch.channels_last)
        side = method.view.size // method.pool // method.pool
        dense = [nn.Linear(channels * side**2, method.dense, bias=False), nn.BatchNorm1d(method.dense), nn.ReLU()]
        self.dense = nn.Sequential(nn.Flatten(), *dense, nn.Dropout(method.dropout))
        self.lstm, self.width = nn.LSTM(method.dense, method.cells, batch_first=True), method.cells
        self.head = nn.Linear(self.width, 2)

    def tokens(self, batch: Tensor) -> Tensor:
        """From (N, T, H, W, 3) uint8."""
        frames = (batch.flatten(0, 1) / 127.5 - 1).permute(0, 3, 1, 2)
        return self.lstm(self.dense(self.convolutions(frames)).unflatten(0, batch.shape[:2]))[0]

    def classify(self, tokens: Tensor) -> Tensor:
        return self.head(tokens[:, -1])
