"""The stages that need PyTorch. Arguments: the number of cards and, for a pair of nodes, the file that names this one's place."""

import datetime
import os
import sys
import time
import traceback

PATIENCE = datetime.timedelta(minutes=5)
MEETING_PORT, GROUP_PORT = 29400, 29500
NODES = 2

stage = ""


def begin(name):
    global stage
    stage = name
    print("npu-test: stage", name, flush=True)


def load():
    import torch
    import torch_npu  # noqa: F401 (It adds torch.npu.)

    return torch


def use(card):
    torch = load()
    torch.npu.set_device(card)
    # The 310P would otherwise compile each operator first.
    torch.npu.set_compile_mode(jit_compile=False)
    return torch


def multiply(card):
    torch = use(card)
    # No sum passes 1024, so half precision holds each one exactly.
    left, right = torch.randint(-2, 3, (2, 256, 256)).float()
    product = torch.matmul(left.half().npu(), right.half().npu())
    if not torch.equal(product.cpu().float(), torch.matmul(left, right)):
        raise RuntimeError(f"the container's card {card} has multiplied two matrices wrongly")


def all_reduce(card, cards, place):
    torch = use(card)
    rank, ranks = place * cards + card, NODES * cards
    torch.distributed.init_process_group("hccl", rank=rank, world_size=ranks, timeout=PATIENCE)
    values = torch.full((1 << 20,), rank + 1.0).npu()
    torch.distributed.all_reduce(values)
    if not values.cpu().eq(ranks * (ranks + 1) / 2).all():
        raise RuntimeError(f"the container's card {card} has received a wrong sum")
    torch.distributed.destroy_process_group()


def await_place(path):
    """Returns this node's place in the pair and the first one's address, which kubectl npu writes once both run."""
    while True:
        with open(path) as file:
            words = file.read().split()
        if words:
            return int(words[0]), words[1]
        time.sleep(1)


def main(cards, place_file=None):
    begin("torch")
    torch = load()
    if torch.npu.device_count() != cards:
        raise RuntimeError(f"torch_npu sees {torch.npu.device_count()} cards, and the container has {cards}")

    begin("compute")
    torch.multiprocessing.spawn(multiply, nprocs=cards)
    if place_file is None:
        return

    # Meeting first tells a fault of the pods' network from one of the cards'. The store must outlive the other node's call.
    begin("rendezvous")
    place, leader = await_place(place_file)
    store = torch.distributed.TCPStore(leader, MEETING_PORT, NODES, place == 0, PATIENCE)

    begin("all-reduce")
    os.environ.update(MASTER_ADDR=leader, MASTER_PORT=str(GROUP_PORT))
    torch.multiprocessing.spawn(all_reduce, args=(cards, place), nprocs=cards)
    del store


def cause(error):
    """Returns an error in one line. One from a card's process holds a traceback, whose indented lines are left out."""
    lines = str(error).splitlines()
    frames = [i for i, line in enumerate(lines) if line.startswith('  File "')]
    if frames:
        lines = [line for line in lines[frames[-1] :] if not line.startswith("  ")]
    return " ".join(lines).strip() or type(error).__name__


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), *sys.argv[2:])
    except Exception as error:
        # The cause comes last, since the pod's status keeps only the end of the log.
        traceback.print_exc()
        print(f"npu-test: failed at {stage}: {cause(error):.600}", flush=True)
        sys.exit(1)
