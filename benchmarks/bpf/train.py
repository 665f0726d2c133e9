"""Trains a small transformer. Each line of input is a number of steps, whose time it prints."""
import sys
import time

import torch  # type: ignore[import]

torch.set_num_threads(1)
torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(64, 4, 128, batch_first=True)
model = torch.nn.Sequential(torch.nn.Embedding(100, 64), torch.nn.TransformerEncoder(layer, 2),
                            torch.nn.Linear(64, 100))
optimizer = torch.optim.AdamW(model.parameters())
tokens = torch.randint(100, (8, 33))


def train(steps: int) -> None:
    for _ in range(steps):
        optimizer.zero_grad()
        scores = model(tokens[:, :-1])
        torch.nn.functional.cross_entropy(scores.transpose(1, 2), tokens[:, 1:]).backward()
        optimizer.step()


def waited_for_processor() -> float:
    with open("/proc/thread-self/schedstat") as file:
        return int(file.read().split()[1]) / 1e9


train(10)
print("ready", flush=True)
for line in sys.stdin:
    start = time.monotonic() - waited_for_processor()
    train(int(line))
    print(time.monotonic() - waited_for_processor() - start, flush=True)
