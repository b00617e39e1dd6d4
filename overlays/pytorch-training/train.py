"""Fits a small model to made-up data on every card. Put your own model and data in their place."""

import os

import torch
import torch.distributed as dist
import torch_npu  # Adds the device "npu" and the backend "hccl".

device = torch.device("npu", int(os.environ["LOCAL_RANK"]))
torch.npu.set_device(device)
dist.init_process_group("hccl")

model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(16, 1).to(device))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)

torch.manual_seed(dist.get_rank())  # Each process sees its own data.
for step in range(101):
    inputs = torch.randn(64, 16).to(device)
    loss = torch.nn.functional.mse_loss(model(inputs), inputs.sum(dim=1, keepdim=True))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 20 == 0 and dist.get_rank() == 0:
        print(f"step {step}: loss {loss.item():.4f} on {dist.get_world_size()} cards", flush=True)

dist.destroy_process_group()
