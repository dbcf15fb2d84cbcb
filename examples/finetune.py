"""Fine-tune a pretrained model on the rows that `coarsen pack` wrote, on a GPU if there is one.

python -m examples.finetune out/packed -o out/model --steps 100
"""

import argparse

import torch
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

import coarsen
from coarsen.torch import collate


def finetune(packed, output, *, model=None, steps=100, batch_size=1):
    rows = coarsen.Packed(packed)
    arguments = TrainingArguments(
        output,
        max_steps=steps,
        per_device_train_batch_size=batch_size,
        learning_rate=2e-4,
        warmup_steps=steps // 10,
        logging_steps=max(1, steps // 10),
        save_strategy="no",
        dataloader_pin_memory=torch.cuda.is_available(),
    )
    network = AutoModelForCausalLM.from_pretrained(model or rows.model, dtype=torch.float32)
    # With another collator, the dialogues of a row may see each other.
    trainer = Trainer(network, arguments, data_collator=collate, train_dataset=rows)
    trainer.train()
    network.config.use_cache = True  # Training turned it off, and writing is slow without it.
    trainer.save_model()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packed", help="the folder or URL of the rows")
    parser.add_argument("-o", "--output", required=True, help="a folder for the new model")
    parser.add_argument("--model", help="its folder, if the rows were packed for a local one")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--batch-size", type=int, default=1)
    finetune(**vars(parser.parse_args()))
