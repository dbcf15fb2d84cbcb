"""Tokens a second from the mapped arrays to the device, for PyTorch and JAX."""

import timeit
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import click

import coarsen
from coarsen.loaders.batches import BatchOptions

Pass = Callable[[], None]
"""Moves one epoch to the device, and returns when all of it is there."""


def torch_pass(
    dataset: coarsen.Dataset, sampler: coarsen.Sampler, options: BatchOptions, workers: int
) -> tuple[str, Pass]:
    import torch

    from coarsen.torch import Loader

    loader = Loader(dataset, sampler, workers=workers, **options)
    on_gpu = loader.device.type == "cuda"

    def run() -> None:
        for _ in loader:
            pass
        if on_gpu:
            torch.cuda.synchronize()

    return torch.cuda.get_device_name() if on_gpu else "cpu", run


def jax_pass(
    dataset: coarsen.Dataset, sampler: coarsen.Sampler, options: BatchOptions
) -> tuple[str, Pass]:
    import jax

    from coarsen.jax import Loader

    def run() -> None:
        for batch in Loader(dataset, sampler, **options):
            for array in batch.values():
                array.block_until_ready()

    return jax.devices()[0].device_kind, run


def report(library: str, device: str, run: Pass, tokens: int, repeats: int) -> None:
    run()  # The first pass maps the parts, starts the workers and wakes the device.
    fastest = min(timeit.repeat(run, number=1, repeat=repeats))
    click.echo(f"{library:<8}{tokens / fastest:>14,.0f} tokens a second to {device}")


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--batch-size", default=64, show_default=True)
@click.option("--max-utterances", default=32, show_default=True)
@click.option("--max-tokens", default=64, show_default=True)
@click.option("--workers", default=0, show_default=True, help="PyTorch's worker processes.")
@click.option("--repeats", default=3, show_default=True, help="The fastest epoch counts.")
def main(
    folder: Path, batch_size: int, max_utterances: int, max_tokens: int, workers: int, repeats: int
) -> None:
    """Move shuffled, padded epochs of FOLDER's train split to a GPU, or else to the CPU.

    The ids of every stream count as tokens, and padding does not.

    \b
    Example:
      python -m benchmarks.device out/ubuntu
    """
    dataset = coarsen.Dataset(folder)
    sampler = coarsen.Sampler(dataset, batch_size)
    options = BatchOptions(max_utterances=max_utterances, max_tokens=max_tokens)
    batches = (dataset.batch(indices, **options) for indices in sampler)
    tokens = sum(int(b[f"{stream}_lengths"].sum()) for b in batches for stream in dataset.streams)
    # PyTorch goes first, since JAX takes most of a GPU's memory as it starts.
    if find_spec("torch"):
        report("PyTorch", *torch_pass(dataset, sampler, options, workers), tokens, repeats)
    if find_spec("jax"):
        report("JAX", *jax_pass(dataset, sampler, options), tokens, repeats)
    if not (find_spec("torch") or find_spec("jax")):
        raise click.ClickException("Neither library is here. Run: pip install '.[torch,jax]'")


if __name__ == "__main__":
    main()
