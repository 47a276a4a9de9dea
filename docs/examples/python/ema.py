"""A moving average of a model's weights, in one launch a step."""

import cuvarargs as cv
import torch

weights = [torch.randn(n, 7, device="cuda", dtype=torch.bfloat16) for n in range(300)]
averages = [torch.zeros_like(each, dtype=torch.float32) for each in weights]

ema = cv.elementwise("float& mean, const float& x, float rate", "mean += rate * (x - mean);")
ema(averages, weights, 0.5)  # any number of tensors, one launch

step = ema.bind(averages, weights)  # the table stays on the device
step(0.1)

for average, weight in zip(averages, weights, strict=True):
    torch.testing.assert_close(average, (0.5 * weight.float()).lerp(weight.float(), 0.1))
