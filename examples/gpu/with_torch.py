import reference
import torch

import benchyard


@benchyard.benchmark(params=reference.SIZES, devices=["cpu", "gpu"])
def torch_softmax(rows, columns, device):
    host = torch.from_numpy(reference.random_logits(rows, columns))
    logits = torch.empty_like(host, device="cuda" if device.kind == "gpu" else "cpu")
    out = torch.empty_like(logits)
    return benchyard.Work(
        lambda: torch.softmax(logits, dim=1, out=out),
        upload=lambda: logits.copy_(host),
        download=out.cpu,
        outputs=[out],
        expect=lambda: reference.softmax(host.numpy()),
        refresh=host.normal_,
        bytes=2 * host.nbytes,
    )
